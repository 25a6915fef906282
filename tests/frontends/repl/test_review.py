"""The review of a model's edits, in a real terminal."""

import pytest

from tests.support.files import write
from tests.support.ollama import call

OLD = "".join(f"line {number}\r\n" for number in range(30))


def edit(number, path="a.txt"):
    return call("edit_file", path=path, old=f"line {number}", new=f"LINE {number}")


def with_capitals(*numbers):
    return "".join(f"{'LINE' if n in numbers else 'line'} {n}\r\n" for n in range(30)).encode()


@pytest.fixture
def review(start, capable, project):
    def run(*calls, until="?]"):
        write(project, {"a.txt": OLD, "b.txt": OLD})
        terminal = start("--edit", rows=60)
        capable.will(*calls, "Done.")
        terminal.type("Shout\r", until=until)
        return terminal

    return run


def test_hunks_and_files_are_taken_or_left_and_the_model_is_told(review, capable, project):
    terminal = review(edit(1), edit(14), edit(28), call("move_file", path="b.txt", to="c.txt"))
    for unknown in ("?", "", "x"):
        terminal.type(f"{unknown}\r", until="Take or leave each file and hunk")
    for key, question in [("p", "(1/3)"), ("y", "(2/3)"), ("n", "(3/3)"), ("Y", "Move b.txt? [")]:
        terminal.type(f"{key}\r", until=question)
    terminal.enter("n", until="Wrote a.txt")
    assert (project / "a.txt").read_bytes() == with_capitals(1, 28)
    assert (project / "b.txt").exists() and not (project / "c.txt").exists()
    capable.will("I see.")
    terminal.enter("Well?", until="I see.")
    assert "took only in part" in capable.chats[-1]["messages"][-1]["content"]


def test_a_comment_sends_the_model_on_from_its_drafts(review, capable, project):
    terminal = review(edit(1))
    terminal.type("c\r", until="Comment:")
    capable.will(edit(28), "That too.")
    terminal.type("Also the last but one\r", until="?]")
    terminal.enter("y", until="Wrote a.txt")
    assert (project / "a.txt").read_bytes() == with_capitals(1, 28)
    asked = capable.chats[-2]["messages"][-1]["content"]
    assert asked.startswith("Also the last but one") and "edits of a.txt" in asked


def test_the_editor_changes_a_draft_and_the_file_keeps_its_line_ends(review, project, monkeypatch):
    monkeypatch.setenv("VISUAL", "sed -i.old 's/line 20/LINE 20/'")
    terminal = review(edit(1))
    terminal.type("e\r", until="?]")
    terminal.enter("y", until="Wrote a.txt")
    assert (project / "a.txt").read_bytes() == with_capitals(1, 20)


def test_what_the_user_saves_during_the_review_is_merged(review, project):
    terminal = review(edit(1))
    write(project, {"a.txt": with_capitals(9)})
    terminal.enter("y", until="Wrote a.txt")
    assert (project / "a.txt").read_bytes() == with_capitals(1, 9)
    terminal.enter("/undo", until="Restored a.txt")
    assert (project / "a.txt").read_bytes() == with_capitals(9)


def test_a_conflict_writes_nothing_and_keeps_the_other_drafts(review, capable, project):
    terminal = review(edit(1), edit(5, "b.txt"))
    write(project, {"a.txt": (own := OLD.replace("line 1\r", "mine\r"))})
    terminal.enter("y", until="in the same lines")
    capable.will("I will leave that file.")
    terminal.type("Go on\r", until="Write b.txt?")
    terminal.enter("y", until="Wrote b.txt")
    assert (project / "a.txt").read_bytes() == own.encode()
    assert (project / "b.txt").read_bytes() == with_capitals(5)


def test_edits_that_the_check_objects_to_can_still_be_written(review, project):
    edit = call("write_file", path="a.py", content="import os\nos.listdirr()")
    terminal = review(edit, *["It is right."] * 3)
    assert "listdirr" in terminal.text and "breaks a.py" in terminal.text
    terminal.enter("y", until="Wrote a.py")
    assert (project / "a.py").exists()
