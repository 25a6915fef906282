import errno
import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from agentcli.agent.prompts import STOPPED
from tests.support.files import write
from tests.support.ollama import call, say

ASK = [sys.executable, "-m", "agentcli", "ask"]
PIPES = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


@pytest.fixture
def store(tmp_path):
    return tmp_path / "home" / "data" / "sessions"


@pytest.fixture
def ask(agent, ollama):
    """Asks a question whose answer is its upper case, and gives the session's id."""

    def run(question, *flags):
        ollama.will(question.upper())
        return agent("ask", "--json", *flags, question).json["session"]

    return run


def said(ollama):
    return [message["content"] for message in ollama.chats[-1]["messages"][1:]]


def questions(agent, *session):
    return [
        turn["question"] for turn in agent("sessions", "show", "--json", *session).json["turns"]
    ]


def test_continue_takes_the_last_of_this_project_and_session_any(ask, ollama, project, monkeypatch):
    first, second = ask("a"), ask("b")
    assert ask("c", "-c") == second
    assert said(ollama) == ["b", "B", "c"]
    write(project, {"other/.git/HEAD": "", "src/x.py": ""})
    monkeypatch.chdir(project / "other")
    assert ask("d") not in (first, second)
    assert ask("e", "--session", first[:7].upper()) == first
    monkeypatch.chdir(project / "src")
    ask("f", "--continue")
    assert said(ollama) == ["a", "A", "e", "E", "f"]


@pytest.mark.parametrize(
    "flags", [["-c"], ["--session", "abc"], ["--session", "../x"], ["--session", ""]]
)
def test_what_is_not_there_cannot_be_continued(agent, ollama, flags):
    run = agent("ask", *flags, "Go")
    assert (run.code, "agent sessions" in run.err, ollama.requests) == (2, True, [])


def test_an_id_that_fits_two_conversations_is_refused(agent, ask, store):
    for name in ("aaaa01", "aaaa02"):
        folder = next(store.glob(f"*/{ask('q')}"))
        folder.rename(folder.with_name(name))
    assert "Several" in agent("sessions", "delete", "aaaa").err
    assert "too short" in agent("sessions", "delete", "a").err
    assert len(agent("sessions", "--json").json) == 2


def test_list_show_export_and_delete(agent, ask, ollama, project, store):
    old = ask("first")
    ollama.will(call("calculate", expression="6*7"), "It is \x1b[31m42.\n```text\nopen")
    new = agent("ask", "--json", "[bold]second").json["session"]
    listed = agent("sessions", "--json").json
    assert [(it["id"], it["title"], it["turns"]) for it in listed] == [
        (new, "[bold]second", 1),
        (old, "first", 1),
    ]
    assert agent("sessions").out.split()[0] == new
    page = agent("sessions", "show").out
    assert all(it in page for it in ("[bold]second", 'calculate("6*7")', "It is 42.", "open\n```"))
    assert agent("sessions", "export", new, "-o", "out.md").code == 0
    assert (project / "out.md").read_text(encoding="utf-8") == page
    assert agent("sessions", "export", old, "-o", "out.md").code == 2
    assert (project / "out.md").read_text(encoding="utf-8") == page
    assert agent("sessions", "delete", new, "ffffffff0").code == 2
    assert agent("sessions", "delete", "--json", new).json == {"deleted": [new]}
    assert agent("sessions", "delete", "--all").code == 2
    assert questions(agent) == ["first"]
    assert agent("sessions", "delete", "--all", "--yes").code == 0
    assert not list(store.rglob("*.json"))


def test_an_export_says_which_code_is_wrong(agent, ollama, site):
    ollama.will("```python\nimport os\nos.getcwd(1)\n```", "import os\nos.getcwd(1)\n```")
    agent("ask", "Go")
    page = agent("sessions", "export").out
    assert "This answer is wrong" in page and "Line 3: error" in page


@pytest.mark.skipif(os.name == "nt", reason="POSIX modes")
def test_only_the_user_can_read_them(ask, store):
    ask("q")
    assert {path.stat().st_mode & 0o077 for path in (store, *store.rglob("*"))} == {0}


@pytest.mark.parametrize("word", ["placeholder", "lm-studio", "sk-no-key-required", "1234"])
def test_a_placeholder_key_is_ordinary_text(agent, ask, monkeypatch, word):
    monkeypatch.setenv("OPENAI_API_KEY", word)
    ask(word)
    assert questions(agent) == [word]


def test_a_key_is_never_saved(agent, ollama, store, project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "SK-0123456789")
    ollama.will("No idea.")
    agent("chat", stdin=b"Why is SK-0123456789 refused?\n/save out.md")
    for path in (next(store.rglob("*.json")), project / "out.md"):
        assert "0123456789" not in path.read_text() and "[OPENAI_API_KEY]" in path.read_text()


@pytest.mark.parametrize("way", ["flag", "setting", "project"])
def test_saving_can_be_turned_off(agent, ask, ollama, settings, project, way):
    ask("kept")
    settings("[sessions]\nsave = false" * (way == "setting"))
    write(project, {".agent.toml": "[sessions]\nsave = false" * (way == "project")})
    flags = ["--no-save"] * (way == "flag")
    assert (ask("a", *flags), ask("b", "-c", *flags)) == (None, None)
    assert said(ollama) == ["kept", "KEPT", "b"]
    assert [it["turns"] for it in agent("sessions", "--json").json] == [1]


def test_a_project_cannot_turn_saving_on(agent, settings, project):
    settings("[sessions]\nsave = false")
    write(project, {".agent.toml": "[sessions]\nsave = true"})
    assert "may not set sessions.save" in agent("ask", "Go").err


def test_an_unusable_home_still_gives_the_answer(agent, ollama, store):
    write(store.parent.parent, {"data": "a file in the way"})
    ollama.will("Ok")
    run = agent("ask", "--json", "Go")
    assert (run.code, run.json["answer"], run.json["session"]) == (0, "Ok", None)
    assert "is not saved" in run.err


def test_turns_that_met_a_full_disk_are_saved_once_there_is_room(agent, ollama, monkeypatch):
    def replace(path, target, real=Path.replace):
        if len(ollama.chats) < 3:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(path, target)

    monkeypatch.setattr(Path, "replace", replace)
    ollama.will("A", "B", "C")
    run = agent("chat", stdin=b"a\nb\nc\n")
    assert (run.out, run.err.count("No space left")) == ("A\nB\nC\n", 1)
    assert questions(agent) == ["a", "b", "c"]


@pytest.mark.parametrize(
    "damage", [b"", b'{"format": 1, "id": "x', b"[]", b'{"format": 1}', b"\xff"]
)
def test_a_damaged_turn_costs_only_itself(agent, ask, ollama, store, damage):
    ask("a"), ask("b", "-c")
    first = min(store.rglob("*.json"))
    first.write_bytes(damage)
    first.with_name("compaction.json").write_bytes(damage)
    assert agent("sessions", "--json").json[0]["title"] == "b"
    ollama.will("C")
    assert "1 unreadable turn" in agent("ask", "-c", "c").err
    assert said(ollama) == ["b", "B", "c"]


def test_a_later_format_asks_for_an_upgrade_and_stays_untouched(agent, ask, store):
    ask("a")
    (path,) = store.rglob("*.json")
    path.write_text(later := json.dumps(json.loads(path.read_text()) | {"format": 2}))
    run = agent("ask", "-c", "b")
    assert (run.code, "Upgrade" in run.err, path.read_text()) == (2, True, later)
    assert agent("sessions").code == 0


def test_format_1_opens_whole(agent, anthropic, store):
    """Never rewrite these files: they stand for what users have on their disks."""
    shutil.copytree(Path(__file__).with_name("format_1"), store / "project" / "f1f1f1f1")
    turns = agent("sessions", "show", "--json", "f1f1").json["turns"]
    assert [turn["question"] for turn in turns] == ["Sum it up", "What is 6*7?", "Show the code"]
    assert turns[1]["steps"] == [
        {"tool": "calculate", "arguments": {"expression": "6*7"}, "result": "42"}
    ]
    assert turns[2]["findings"][0]["name"] == "os.frobnicate"
    anthropic.will("Ok")
    assert agent("ask", "--session", "f1f1", "Go").out == "Ok\n"
    sent = str(anthropic.chats)
    assert "Sum it up" in sent and "os.frobnicate" in sent and "filler" not in sent


def test_runs_at_once_each_add_their_turn(agent, ask, ollama):
    ask("first")
    together = threading.Barrier(3)
    ollama.will(*[lambda _: (together.wait(30), say("Ok"))[1]] * 3)
    runs = [subprocess.Popen([*ASK, "-c", it], **PIPES) for it in "abc"]
    assert [run.communicate()[0].strip() for run in runs] == [b"Ok"] * 3
    assert sorted(questions(agent)) == ["a", "b", "c", "first"]


def test_a_kill_loses_only_the_step_under_way(agent, ask, ollama):
    ask("first")
    ollama.will(call("calculate", expression="1+1"), lambda _: (run.kill(), say("Late"))[1])
    run = subprocess.Popen([*ASK, "-c", "kept"], **PIPES)
    run.communicate()
    ask("next", "-c")
    assert said(ollama) == ["first", "FIRST", "kept", "", "2", STOPPED, "next"]
