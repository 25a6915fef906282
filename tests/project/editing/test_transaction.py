"""Whatever cuts a write or an undo short, the project is wholly as before or wholly as after.

To be quick, the ways of cutting take turns, and the change of 500 files is cut at a sample of its
steps. With `EVERY_STEP=1`, that is cut at each step, and the small changes in each way at each.
"""

import errno
import itertools
import os
import shutil
import sys
from contextlib import closing, suppress
from pathlib import Path
from random import Random

import pytest

from agentcli.frontends.cli.undo import recover_writes
from agentcli.frontends.ui.screen import Screen
from agentcli.project.editing.saved import SavedFile
from agentcli.project.editing.undo import UndoRecord
from agentcli.project.project import Project
from agentcli.project.sandbox.shared_copy import SharedCopy
from tests.support.files import write
from tests.support.trees import change_at_random, random_bytes, snapshot

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="They fork, and use odd file names."),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]
WRITES = {f"os.{name}" for name in "rename remove rmdir mkdir chmod symlink fsync".split()}
IS_THOROUGH = bool(os.environ.get("EVERY_STEP"))
WAYS = ("kill", "signal", "two signals", "full disk")


def cut_short(action, step, way):
    """Run the action in a child, and strike at its nth write. Return whether it got that far."""
    if child := os.fork():
        return os.waitpid(child, 0)[1] != 0
    count = 0

    def strike(event, arguments):
        nonlocal count
        is_creation = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if event in WRITES or is_creation:
            count += 1
            if count == step and way == "kill":
                os._exit(1)
            if count in {"signal": [step], "two signals": [step, step + 3]}.get(way, []):
                raise KeyboardInterrupt
            if count >= step and way == "full disk" and event not in ("os.remove", "os.rmdir"):
                raise OSError(errno.ENOSPC, "No space left on device")

    sys.addaudithook(strike)
    with suppress(BaseException):
        action()
    os._exit(count >= step)


def drafts_of(project, command):
    opened = Project.open(project).with_drafts((), project.parent / "settings.toml")
    with closing(SharedCopy(opened, Screen())) as shared:
        shared.update({}, [], needs_links=False)
        command(shared.scratch / "project")
        shared.draft_changes(has_failed=False)
    return opened.drafts.edits


def try_every_step(project, command, stride=1):
    """Cut the write and the undo of a command's changes short, at each step and in each way."""
    shutil.copytree(project, twin := project.with_name("twin"), symlinks=True)
    command(twin)
    before, after, edits = snapshot(project), snapshot(twin), drafts_of(project, command)
    record, screen = UndoRecord.named(project), Screen()

    def write_it():
        record.write(edits, screen)

    def undo_it():
        record.undo(record.reverse_edits(), screen)

    assert before != after
    for action, back, goal in ((write_it, undo_it, after), (undo_it, write_it, before)):
        ways = itertools.cycle(WAYS)
        for step in itertools.count(1, stride):
            struck = False
            for way in WAYS if IS_THOROUGH and len(edits) < 100 else [next(ways)]:
                struck |= cut_short(action, step, way)
                recover_writes()
                state = snapshot(project)
                assert state == (after if record.file.exists() else before), (step, way)
                if state == goal:
                    back()
            if not struck:
                break
        assert step > len(edits)
        action()
        assert snapshot(project) == goal


@pytest.mark.parametrize("seed", range(3))
def test_random_changes_are_whole_at_every_step(project, seed):
    change_at_random(project, Random(seed), 12)
    try_every_step(project, lambda root: change_at_random(root, Random(seed + 100), 6))


def test_so_are_those_of_500_files(project):
    random = Random(0)
    write(project, {f"d{at % 7}/f{at}": random_bytes(random) for at in range(500)})

    def command(root):
        for at, path in enumerate(sorted(root.glob("d*/f*"))):
            path.rename(root / path.name) if at % 9 == 0 else path.write_bytes(b"%d\0" % at)
        change_at_random(root, Random(1), 10)

    try_every_step(project, command, stride=1 if IS_THOROUGH else 997)


def test_so_is_a_file_with_two_names_which_is_written_in_place(project):
    write(project, {"a": "a long first text\n", os.fsdecode(b"caf\xe9"): "x"})
    os.link(project / "a", project.parent / "other name")
    try_every_step(project, lambda root: write(root, {"a": "short\n", os.fsdecode(b"caf\xe9"): ""}))
    assert (project / "a").stat().st_nlink == 2


@pytest.mark.parametrize("seed", range(25))
def test_a_commands_changes_arrive_byte_for_byte_and_can_be_undone(project, seed):
    change_at_random(project, Random(seed), 15)
    shutil.copytree(project, twin := project.with_name("twin"), symlinks=True)
    change_at_random(twin, Random(seed + 100), 15)
    before, record = snapshot(project), UndoRecord.named(project)
    record.write(
        drafts_of(project, lambda root: change_at_random(root, Random(seed + 100), 15)), Screen()
    )
    assert snapshot(project) == snapshot(twin)
    record.undo(record.reverse_edits(), Screen())
    assert snapshot(project) == before


@pytest.fixture
def half_written(project):
    """Three files, of which a kill has left two changed."""
    for step in itertools.count(1):
        recover_writes()
        write(project, dict.fromkeys("abc", "old text\n"))
        edits = [SavedFile.read(project / name, name).edited("new\n") for name in "abc"]
        cut_short(
            lambda edits=edits: UndoRecord.named(project).write(edits, Screen()), step, "kill"
        )
        if (project / "b").read_text() == "new\n":
            return


def test_any_next_command_takes_a_killed_write_back(agent, project, half_written):
    assert "was cut short, and is now taken back" in agent("sessions").err
    assert [path.read_text() for path in project.glob("[a-z]*")] == ["old text\n"] * 3


def test_undo_stops_there(agent, project, half_written):
    assert agent("undo").code == 0 and (project / "a").read_text() == "old text\n"


def test_so_is_a_write_in_place_that_stopped_in_the_middle(agent, project, half_written):
    write(project, {"c": "ned text\n"})
    agent("sessions")
    assert (project / "c").read_text() == "old text\n"


def test_work_done_after_the_kill_is_kept_and_so_is_the_old_text(agent, project, half_written):
    write(project, {"b": "mine\n"})
    folder = agent("sessions").err.partition("old contents are in ")[2].partition(".\n")[0]
    assert [(project / name).read_text() for name in "ab"] == ["old text\n", "mine\n"]
    assert [path.read_text() for path in Path(folder).rglob("b")] == ["old text\n"]
