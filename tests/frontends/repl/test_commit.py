"""`/commit`, in real repositories."""

import pytest

from tests.support.files import write
from tests.support.ollama import call

OLD = "a\nb\nc\nd\ne\nf\n"
EDIT = {"path": "x.txt", "old": "b", "new": "ours"}


@pytest.fixture
def chat(agent, capable):
    def run(*lines, replies=(), flags=("--edit", "--yes")):
        capable.will(*replies)
        return agent("chat", *flags, stdin="\n".join(lines).encode())

    return run


@pytest.mark.parametrize("is_staged", [False, True])
@pytest.mark.parametrize("own", ["e", "c"], ids=["apart", "beside"])
def test_the_users_own_changes_stay_out_and_stay_as_they_were(git, chat, project, own, is_staged):
    git.commit({"x.txt": OLD, "other.txt": "1\n", "gone.txt": "1\n"})
    write(project, {"x.txt": OLD.replace(own, f"{own}\nmine"), "other.txt": "2\n", "new.txt": ""})
    if is_staged:
        git("add", "--all")
    edits = call("edit_file", **EDIT), call("delete_file", path="gone.txt")
    made = call("write_file", path="sub dir/é.txt", content="new")
    run = chat("Change it", "/commit", replies=[*edits, made, "Done.", '```\n"Say ours"\n```'])
    assert run.code == 0 and git("log", "-1", "--format=%B").strip() == "Say ours"
    assert git("show", "HEAD:x.txt") == OLD.replace("b", "ours")
    assert git("ls-tree", "-rz", "--name-only", "HEAD") == "other.txt\0sub dir/é.txt\0x.txt\0"
    left = git("diff", "--cached" if is_staged else "--no-ext-diff", "-U0")
    assert "+mine" in left and "+2" in left and "ours\n" not in left
    assert "nothing to commit" in chat("/commit", flags=["-c"]).err


def test_it_works_after_a_restart_and_leaves_out_what_was_undone(git, chat, project, agent):
    git("config", "core.autocrlf", "true")
    git.commit({"x.txt": OLD.replace("\n", "\r\n"), "y.txt": "1\r\n"})
    chat("One", replies=[call("edit_file", **EDIT), "Done."])
    chat("Two", flags=["-cy"], replies=[call("edit_file", path="y.txt", old="1", new="2"), "Done."])
    agent("undo")
    assert chat('/commit -m "Mend `b`; $(x)"', flags=["-c"]).code == 0
    assert git("log", "-1", "--name-only", "--format=%s").split("\n\n") == [
        "Mend `b`; $(x)",
        "x.txt\n",
    ]
    assert git("show", "HEAD:x.txt") == OLD.replace("b", "ours") and not git("status", "-s")


def test_a_line_of_the_users_that_we_changed_needs_their_own_yes(git, chat, project):
    git.commit({"x.txt": OLD})
    write(project, {"x.txt": OLD.replace("b", "mine")})
    edit = call("edit_file", path="x.txt", old="mine", new="both")
    run = chat("Change it", "/commit Both", replies=[edit, "Done."])
    assert "cannot be kept apart" in run.err and git("log", "--format=%s") == "Start\n"


def test_a_hook_may_refuse_and_a_first_commit_needs_no_parent(git, chat, project):
    write(project, {".git/hooks/pre-commit": "#!/bin/sh\nexit 1\n"})
    (hook := project / ".git/hooks/pre-commit").chmod(0o755)
    run = chat(
        "Add it", "/commit First", replies=[call("write_file", path="a", content="1"), "Done."]
    )
    assert run.code == 2 and git("status", "-s") == "?? a\n"
    hook.unlink()
    assert chat("/commit First", flags=["-c"]).code == 0 and not git("status", "-s")


def test_what_an_approved_command_changed_is_ours_too(git, chat, project, settings):
    settings('[run]\nallow = ["echo dep >> lock.txt"]')
    git.commit({"lock.txt": "old\n", "mine.txt": "1\n"})
    write(project, {"mine.txt": "2\n"})
    chat(
        "Add it",
        "/commit Add",
        replies=[call("run_outside", command="echo dep >> lock.txt"), "Done."],
    )
    assert git("show", "HEAD:lock.txt") == "old\ndep\n" and git("status", "-s") == " M mine.txt\n"


def test_the_users_line_stays_out_of_a_moved_file_and_through_a_stash(git, chat, project, settings):
    settings('[run]\nallow = ["git stash *"]')
    git.commit({"x.txt": OLD, "y.txt": OLD})
    write(project, {"x.txt": f"{OLD}mine\n", "y.txt": f"{OLD}mine\n"})
    stashes = [call("run_outside", command=f"git stash {verb}") for verb in ("push", "pop")]
    move = call("move_file", path="x.txt", to="z.txt")
    chat("Move it", "/commit Move", replies=[*stashes, move, "Done."])
    assert git("show", "--name-status", "--format=") == "R100\tx.txt\tz.txt\n"
    assert git("status", "-s") == " M y.txt\n M z.txt\n"


def test_a_hook_that_formats_leaves_nothing_staged(git, chat, project):
    git.commit({"x.txt": OLD})
    write(project, {".git/hooks/pre-commit": "#!/bin/sh\necho tidy | tee -a *.txt; git add .\n"})
    (project / ".git/hooks/pre-commit").chmod(0o755)
    chat("Change it", "/commit Ours", replies=[call("edit_file", **EDIT), "Done."])
    assert "tidy" in git("show", "HEAD:x.txt") and not git("status", "-s")


def test_yes_does_not_commit_what_changed_while_a_command_ran(git, start, capable, settings):
    settings('[run]\nallow = ["echo 2 >> mine.txt"]')
    git.commit({"x.txt": OLD, "mine.txt": "1\n"})
    edits = call("run_outside", command="echo 2 >> mine.txt"), call("edit_file", **EDIT)
    capable.will(*edits, "Done.")
    terminal = start("--edit", "--yes")
    terminal.enter("Change it", until="Wrote x.txt")
    terminal.type("/commit Ours\r", until="Commit those too?")
    terminal.enter("n", until="Committed x.txt")
    assert git("status", "-s") == " M mine.txt\n"
