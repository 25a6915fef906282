"""Against real bubblewrap, on files and loopback servers that each test makes."""

import shlex
import shutil
import signal
import subprocess
import sys
import time
import uuid

import psutil
import pytest

from agentcli.project.sandbox.watch import windows_command_line
from tests.support.files import write
from tests.support.ollama import call
from tests.support.terminal import Terminal


def python(code):
    return f"python -c {shlex.quote(code)}"


def is_running(mark):
    return any(mark in (it.info["cmdline"] or ()) for it in psutil.process_iter(["cmdline"]))


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_it_runs_in_the_users_environment_on_the_projects_files(shell, project, monkeypatch):
    write(project, {".gitignore": "_built.py", "pkg/a.txt": "café", "pkg/_built.py": "x = 7"})
    monkeypatch.chdir(project / "pkg")
    step = shell("cat a.txt;" + python("import httpx, _built, sys; print(_built.x, sys.prefix)"))
    assert (step["ok"], step["result"]) == (True, f"café7 {sys.prefix}")


def test_there_is_no_network(shell, server):
    step = shell(python(f"import socket; socket.create_connection(('127.0.0.1', {server.port}))"))
    assert "ConnectionRefusedError" in step["result"]


def test_no_secret_is_in_reach(shell, project, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "hush")
    secrets = "user/notes.txt user/.ssh/id_rsa home/data/x outside.txt".split()
    secrets += [f"{project.name}/{it}" for it in (".env", "deep/a.pem", ".git/config")]
    write(tmp_path, dict.fromkeys(secrets, "hush") | {f"{project.name}/open.txt": "visible"})
    (project / "link.txt").symlink_to(tmp_path / "outside.txt")
    (project / "node_modules").symlink_to(tmp_path / "user")
    paths = shlex.join(str(tmp_path / it) for it in secrets)
    result = shell(f"cat {paths} *.txt node_modules/* /proc/*/environ 2>/dev/null; env")["result"]
    assert "visible" in result and "hush" not in result


def test_an_environment_in_the_project_opens_nothing_else(shell, project, tmp_path, monkeypatch):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], check=True)
    monkeypatch.delenv("VIRTUAL_ENV")
    write(tmp_path, {"private/a": "hush", f"{project.name}/.venv/pip.conf": "hush"})
    (project / ".venv/share").symlink_to(tmp_path / "private")
    result = shell("cat .venv/share/a .venv/pip.conf; touch .venv/bin/x; python -V")["result"]
    assert "Python 3" in result and "Read-only" in result and "hush" not in result


def test_the_user_can_make_a_folder_readable_but_a_project_cannot(agent, shell, project, settings):
    write(project.parent, {"tools/a.txt": "visible"})
    settings(f"[run]\nreadable = ['{project.parent}/tools']")
    assert shell("cat ../tools/a.txt")["result"] == "visible"
    write(project, {".agent.toml": "[run]\nreadable = ['..']"})
    assert "may not set run.readable" in agent("ask", "--run", "Go").err


def test_writes_go_only_to_scratch_space(shell, project):
    write(project, {"a.txt": "mine"})
    step = shell(f"rm a.txt && touch b.txt ~/c && echo wrote; touch /x /dev/x {sys.prefix}/lib/x")
    assert step["result"].startswith("wrote") and step["result"].count("Read-only") == 3
    assert sorted(it.name for it in project.iterdir()) == [".git", "a.txt"]
    assert shell("ls")["result"] == "a.txt"


@pytest.mark.parametrize(
    ("setting", "command", "reason"),
    [
        ("timeout = 0.3", "sleep 60", "more than 0.3 s"),
        ("memory_mb = 50", python("import time; x = b'x' * 10**8; time.sleep(60)"), "of memory"),
        ("", "head -c 11000000 /dev/zero | tr '\\0' x; sleep 60", "printed more than 10 MB"),
        ("", "for n in $(seq 300); do sleep 60 & done; wait", "more than 256 processes"),
    ],
    ids=["time", "memory", "output", "processes"],
)
def test_limits(shell, settings, setting, command, reason):
    settings(f"[run]\n{setting}")
    step = shell(command)
    assert not step["ok"] and reason in step["result"]


@pytest.mark.parametrize("ending", ["exit", signal.SIGINT, signal.SIGKILL])
def test_no_process_is_left_behind(ollama, ending):
    mark = f"60.{uuid.uuid4().int}"
    rest = "sleep 0.3" if ending == "exit" else "sleep 60"
    ollama.will(call("run_command", command=f"setsid sleep {mark} & {rest}"), "Done.")
    process = subprocess.Popen(
        [sys.executable, "-m", "agentcli", "ask", "--run", "Go"],
        stdin=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    if ending != "exit":
        wait_until(lambda: is_running(mark))
        process.send_signal(ending)
    process.wait()
    wait_until(lambda: not is_running(mark))


SYSTEM_BUBBLEWRAP = shutil.which("bwrap")


@pytest.fixture
def no_sandbox(monkeypatch, project):
    """But for one that a cloned project brings along."""
    write(project, {"bin/bwrap": "#!/bin/sh\n"})
    (project / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(project / "bin"))


def test_with_no_sandbox_yes_runs_nothing(agent, ollama, no_sandbox, tmp_path):
    ollama.will(f"```python\nopen({str(tmp_path / 'ran')!r}, 'w')\n```")
    run = agent("ask", "--run", "--yes", "--json", "Go")
    assert "There is no sandbox" in run.err and run.json["run"]["status"] == "not-run"
    assert not (tmp_path / "ran").exists()


def test_bubblewrap_is_installed_only_with_consent(agent, ollama, no_sandbox, monkeypatch):
    def install(program):
        (program.prefix / "bin").mkdir(parents=True)
        (program.prefix / "bin/bwrap").symlink_to(SYSTEM_BUBBLEWRAP)

    monkeypatch.setattr("agentcli.base.conda.Program._install", install)
    ollama.will(*["```python\nprint(1)\n```"] * 3)
    tries = (agent("ask", "--run", "--json", *flags, "Go") for flags in ([], ["--yes"], []))
    assert [run.json["run"]["status"] == "not-run" for run in tries] == [True, False, False]


def test_doctor_says_that_there_is_no_sandbox(agent, ollama, no_sandbox):
    statuses = {
        line["name"]: line["status"] for line in agent("doctor", "--json", "--offline").json
    }
    assert statuses["Sandbox"] == "warning"


def test_with_no_sandbox_it_asks_each_time(ollama, no_sandbox, tmp_path):
    ollama.will(*(call("run_command", command=f": > {tmp_path}/{it}") for it in "ab"), "Done.")
    terminal = Terminal("ask", "--run", "Go", columns=200)
    terminal.type("", until="Install conda-forge's build")
    terminal.type("n\r", until="all your rights? [y/N]")
    assert f": > {tmp_path}/a" in terminal.text
    terminal.type("y\r", until="all your rights? [y/N]")
    terminal.type("\r", until="Done.")
    terminal.leave()
    assert (tmp_path / "a").exists() and not (tmp_path / "b").exists()


def test_on_windows_a_quoted_command_reaches_cmd_as_typed():
    typed = 'pytest -k "not slow" "my tests"'
    assert windows_command_line(["cmd", "/c", typed]) == f'cmd /d /s /c "{typed}"'
