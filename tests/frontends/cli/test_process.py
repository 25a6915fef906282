"""What only a real process shows: signals, pipes, encodings and imports."""

import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial

import pytest

from agentcli.frontends.cli import stdin
from agentcli.frontends.cli.main import main
from tests.support.server import Reply

AGENT = [sys.executable, "-m", "agentcli"]
PIPES = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def output_and_imports(*arguments):
    run = subprocess.run([sys.executable, "-X", "importtime", *AGENT[1:], *arguments], **PIPES)
    return run.stdout, {line.rpartition(b"|")[2].strip() for line in run.stderr.splitlines()}


def test_help_has_examples_and_loads_nothing_heavy(monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "socks5h://127.0.0.1:1")
    shown, loaded = output_and_imports("--help")
    assert b"Examples:\n" in shown
    assert b"typer" in loaded
    assert not loaded & {b"httpx", b"rich", b"msgspec", b"pydantic"}


def test_a_plain_question_loads_only_what_it_needs(ollama):
    ollama.will("Ok")
    shown, loaded = output_and_imports("ask", "Go")
    assert (shown.strip(), b"httpx" in loaded) == (b"Ok", True)
    assert not loaded & {b"rich", b"pathspec", b"numpy", b"agentcli.project.sandbox"}


def test_an_encoding_is_detected_once_for_the_same_bytes(project, site, settings):
    settings("[packages]\nadvisories = false")
    code = "# Größe für Straßen\nimport json\njson.größe\n"
    loads = []
    for encoding in ("utf-8", "utf-8", "utf-16", "utf-16", "utf-8"):
        (project / "a.py").write_text(code, encoding)
        shown, loaded = output_and_imports("check", "--offline", "a.py")
        assert "json.größe" in shown.decode()
        loads.append(b"chardet" in loaded)
    assert loads == [True, False, True, False, False]
    [saved] = settings.path.parent.glob("cache/encodings-*/*")
    saved.write_bytes(saved.read_bytes().replace(b"utf-8", b"utf-9"))
    assert "json.größe" in output_and_imports("check", "--offline", "a.py")[0].decode()


def test_shell_completion(monkeypatch):
    monkeypatch.setenv("_AGENT_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", "agent doc")
    monkeypatch.setenv("COMP_CWORD", "1")
    assert b"doctor" in subprocess.run(AGENT, **PIPES).stdout.split()


def test_a_narrow_encoding_never_crashes(ollama, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    ollama.will("Done ✓")
    run = subprocess.run([*AGENT, "ask", "Go"], input=b"say \xe2\x80\x9d\xff", capture_output=True)
    assert (run.returncode, run.stdout.decode().strip()) == (0, "Done ✓")


@pytest.mark.skipif(os.name == "nt", reason="POSIX signals")
def test_ctrl_c_is_exit_130_without_a_traceback(ollama):
    asked, finished = threading.Event(), threading.Event()
    ollama.will(lambda _: (asked.set(), finished.wait(10), Reply())[-1])
    # A background job inherits an ignored SIGINT.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen([*AGENT, "ask", "Go"], preexec_fn=listen, **PIPES) as process:
        assert asked.wait(10)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=10)
    finished.set()
    assert (process.returncode, out) == (130, b"")
    assert b"Traceback" not in err


@pytest.fixture
def open_pipe(monkeypatch):
    monkeypatch.setattr(stdin, "NOTICE_SECONDS", 0.02)
    monkeypatch.setattr(stdin, "FIRST_BYTE_SECONDS", 0.05)
    read_end, write_end = os.pipe()
    with os.fdopen(read_end) as reader, os.fdopen(write_end, "w") as writer:
        monkeypatch.setattr(sys, "stdin", reader)
        yield writer


def test_a_pipe_that_stays_open_is_given_up_with_a_notice(ollama, open_pipe, capsys):
    ollama.will("Ok")
    assert main(["ask", "Go"]) == 0
    assert "silent" in capsys.readouterr().err


def test_a_dash_waits_for_slow_input(ollama, open_pipe):
    def write_late():
        time.sleep(0.2)
        open_pipe.write("late fact")
        open_pipe.close()

    threading.Thread(target=write_late).start()
    ollama.will("Ok")
    main(["ask", "-f", "-", "Go"])
    assert "late fact" in str(ollama.chats)


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        (["help"], 0, "Commands:"),
        (["help", "check"], 0, "--with"),
        (["What is a set?"], 2, "agent ask"),
        (["what", "is", "a", "set"], 2, "agent ask"),
        (["chek", "a.py", "b.py"], 2, "Did you mean 'check'"),
    ],
)
def test_a_newcomers_first_guess_is_met(agent, words, code, said):
    run = agent(*words)
    assert run.code == code and said in run.out + run.err


@pytest.mark.parametrize("option", ["--config", "--python"])
def test_the_home_of_an_unknown_user_is_a_wrong_path(agent, option):
    run = agent("docs", "--offline", option, "~nobody-here/x", "json")
    assert run.code == 2 and "~nobody-here" in run.err
