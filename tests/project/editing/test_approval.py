import os

import pytest

from tests.support.files import write
from tests.support.ollama import call
from tests.support.terminal import Terminal

in_terminal = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX terminal")
NO_IMPORT = "json.dumps(1)\n"


@pytest.fixture
def note(project):
    write(project, {"a.txt": b"one\r\n"})
    return project / "a.txt"


def change(old, new, path="a.txt"):
    return call("edit_file", path=path, old=old, new=new)


@in_terminal
def test_in_the_repl_each_edit_is_shown_and_asked_about(ollama, note):
    ollama.will(change("one", "two"), "Done.", change("one", "six"), "Done.")
    terminal = Terminal()
    terminal.wait_for_prompt()
    terminal.enter("/edit", until="Editing is on")
    assert "edit" in terminal.status
    terminal.type("Change it\r", until="Write a.txt? [y,")
    assert "-one\n+two" in terminal.text
    terminal.enter("n", until="a.txt was not written")
    assert note.read_bytes() == b"one\r\n"
    terminal.type("Again\r", until="Write a.txt? [y,")
    terminal.enter("y", until="Wrote a.txt")
    terminal.leave()
    assert note.read_bytes() == b"six\r\n" and "?] y" in terminal.text
    assert "declined" in ollama.chats[-2]["messages"][-1]["content"]


def test_undo_restores_the_files(agent, ollama, note, project):
    ollama.will(change("one", "two"), change("", "new", "b.txt"), "Done.")
    run = agent("chat", "--edit", "--yes", stdin=b"Go\n/undo")
    assert "Wrote 2 files" in run.err and "Restored a.txt" in run.err
    assert note.read_bytes() == b"one\r\n" and not (project / "b.txt").exists()


def test_undo_never_destroys_later_work(agent, ollama, note):
    def meanwhile(_):
        note.write_text("the user's")
        return ollama.say("Hello.")

    ollama.will(change("one", "two"), "Done.", meanwhile)
    run = agent("chat", "--edit", "--yes", stdin=b"Go\nHi\n/undo\n/undo")
    assert "has changed since the edit" in run.err and note.read_text() == "the user's"
    assert "has changed since the edit" in agent("chat", "-c", stdin=b"/undo").err


def test_the_switches_change_the_tools(agent, ollama):
    lines = "/tools|/edit on|/test pytest -q|/tools|/run off|/edit|/tools".replace("|", "\n")
    run = agent("chat", stdin=lines.encode())
    assert (run.out.count("edit_file"), run.out.count("run_command")) == (1, 1)
    assert "your tests are: pytest -q" in run.err


def test_check_shows_its_fixes_and_in_a_script_makes_them(agent, project):
    write(project, {"a.py": NO_IMPORT})
    run = agent("check", "--diff", "a.py")
    assert "+import json" in run.err and run.code == 1
    assert (project / "a.py").read_text() == NO_IMPORT
    run = agent("check", "--fix", "a.py")
    assert "+import json" in run.err and run.code == 0


@in_terminal
@pytest.mark.parametrize(("reply", "code"), [("y", 0), ("", 1)])
def test_in_a_terminal_check_asks_first(project, reply, code):
    write(project, {"a.py": NO_IMPORT})
    terminal = Terminal("check", "--fix", "a.py")
    terminal.type("", until="Write a.py? [y/N]")
    terminal.type(f"{reply}\r", until="checked")
    assert terminal.leave() == code
    assert ((project / "a.py").read_text() == NO_IMPORT) == bool(code)
