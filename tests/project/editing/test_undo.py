import json
import shutil
from pathlib import Path

import pytest

from agentcli.base.paths import project_key
from tests.support.files import write
from tests.support.ollama import call
from tests.support.trees import snapshot

SLIP = "print(json.dumps(1))\n"


@pytest.fixture
def edit(agent, ollama):
    def run(*calls, flags=()):
        ollama.will(*calls, "That is all.")
        return agent("ask", "--edit", "--yes", *flags, "Go on.")

    return run


def test_an_ignored_file_comes_back_though_nothing_was_saved(agent, edit, project):
    write(project, {".gitignore": "notes.txt", "notes.txt": b"The only copy.\xff\0"})
    before = snapshot(project)
    run = edit(call("delete_file", path="notes.txt"), flags=["--no-save"])
    assert "Deleted notes.txt. `agent undo`" in run.err and not (project / "notes.txt").exists()
    assert "Restored notes.txt" in agent("undo").err and snapshot(project) == before
    assert agent("undo").code == 2


def test_it_goes_back_one_change_at_a_time_through_fixes_too(agent, edit, project, site):
    write(project, {"a.py": SLIP, "b.py": SLIP})
    first = snapshot(project)
    agent("check", "--fix", "--unsafe-fixes", ".")
    second = snapshot(project)
    edit(call("move_file", path="a.py", to="new/folder/"))
    assert first != second and (project / "new/folder/a.py").exists()
    for state in (second, first):
        assert agent("undo").code == 0 and snapshot(project) == state


def test_one_file_comes_back_though_another_has_changed_since(agent, edit, project):
    write(project, {"a.txt": "one\n", "b.txt": "one\n"})
    edit(call("delete_file", path="a.txt"), call("edit_file", path="b.txt", old="one", new="two"))
    write(project, {"b.txt": "mine\n"})
    assert "b.txt has changed since" in agent("undo").err and not (project / "a.txt").exists()
    assert agent("undo", "a.txt").code == 0
    assert [(project / name).read_text() for name in ("a.txt", "b.txt")] == ["one\n", "mine\n"]


def test_naming_either_end_of_a_move_takes_it_back(agent, edit, project):
    write(project, {"a.txt": "one\n"})
    before, identity = snapshot(project), (project / "a.txt").stat().st_ino
    for name in ("a.txt", "b.txt"):
        edit(call("move_file", path="a.txt", to="b.txt"))
        assert agent("undo", name).code == 0 and snapshot(project) == before
    assert (project / "a.txt").stat().st_ino == identity  # So it kept its owner and attributes.


@pytest.mark.parametrize("names", [[], ["a.txt"]])
def test_it_goes_on_past_what_is_already_back(agent, edit, project, names):
    write(project, {"a.txt": "1\n"})
    for number in (1, 2, 3):
        edit(call("edit_file", path="a.txt", old=f"{number}", new=f"{number + 1}"))
    write(project, {"a.txt": "3\n"})
    for number in (2, 1):
        assert agent("undo", *names).code == 0 and (project / "a.txt").read_text() == f"{number}\n"


def test_a_link_is_moved_or_deleted_and_its_target_stays(edit, project):
    write(project, {"a.txt": "one\n"})
    for name in "bc":
        (project / name).symlink_to("a.txt")
    edit(call("delete_file", path="b"), call("move_file", path="c", to="d"))
    assert {name: it[1] for name, it in snapshot(project).items()} == {
        "a.txt": b"one\n",
        "d": "a.txt",
    }


def test_with_nowhere_to_keep_the_old_text_nothing_is_written(agent, project, site, tmp_path):
    write(tmp_path, {"home/data/undo": "in the way"})
    write(project, {"a.py": SLIP})
    run = agent("check", "--fix", "--unsafe-fixes", "a.py")
    assert run.code and "AGENTCLI_HOME" in run.err and (project / "a.py").read_text() == SLIP


def test_deleting_a_conversation_deletes_its_old_lines(agent, edit, project, tmp_path):
    write(project, {"a.txt": "private\n"})
    edit(call("delete_file", path="a.txt"))
    agent("sessions", "delete", "--all", "--yes")
    assert not any("private" in it.read_text() for it in (tmp_path / "home").rglob("*.json"))


def test_format_1_is_still_undone(agent, ollama, project, tmp_path):
    """Never rewrite these files: they stand for what users have on their disks."""
    stored = tmp_path / "home/data/sessions" / project_key(project) / "f1f1f1f1"
    shutil.copytree(Path(__file__).with_name("format_1"), stored)
    for file in stored.rglob("*.json"):
        file.write_text(file.read_text().replace("/project", json.dumps(str(project))[1:-1]))
    write(project, {"a.txt": "café\r\ntwo\r\nend\r\n", "b.txt": "new\n"})
    assert "-one\n+two" in agent("chat", "-c", stdin=b"/diff\n/undo").out
    assert {name: it[1] for name, it in snapshot(project).items()} == {
        "a.txt": "café\r\none\r\nend\r\n".encode(),
        "run.sh": b"#!/bin/sh\necho hi\n",
    }
    assert snapshot(project)["run.sh"][0] == "-rwxr-xr-x"
