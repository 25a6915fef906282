"""Merging an edit with the user's changes, and telling the two apart again."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcli.project.editing.content import Content
from agentcli.project.editing.patches import ConflictError, Patch
from agentcli.project.editing.saved import SavedFile
from agentcli.project.git.authorship import OwnLines

LINES = 12
changes = st.dictionaries(st.integers(0, LINES - 1), st.sampled_from(["drop", "swap", "add"]))


def file(data):
    return SavedFile(Path("a"), "a", Content("file", data))


def text(ours=None, theirs=None):
    def line(number):
        who = "ours" if number in (ours or {}) else "theirs"
        old, new = f"line {number}\n", f"{who} {number}\n"
        how = ((theirs or {}) | (ours or {})).get(number)
        return {"drop": "", "swap": new, "add": old + new, None: old}[how]

    return "".join(map(line, range(LINES))).encode()


@given(st.binary(), st.binary())
def test_a_patch_makes_its_edit_of_any_bytes(old, new):
    patch = Patch.of(file(old).replaced(Content("file", new)))
    assert patch.applied_to(file(old)).data == new


@given(changes, changes)
def test_changes_that_lie_apart_are_merged_and_can_be_parted_again(ours, theirs):
    theirs = {n: how for n, how in theirs.items() if all(abs(n - it) > 1 for it in ours)}
    patch = Patch.of(file(text()).replaced(Content("file", text(ours))))
    assert patch.applied_to(file(text(theirs=theirs))).data == text(ours, theirs)
    own = OwnLines().after(text(theirs=theirs), text(ours, theirs))
    assert own.applied_to(text(), text(ours, theirs)) == text(ours)
    own = OwnLines().after(text(), text(ours))
    assert own.applied_to(text(), text(ours, theirs)) == text(ours)
    assert own.applied_to(text(ours), text(ours, theirs)) == text(ours)


@pytest.mark.parametrize(
    ("mine", "both", "ours"),
    [
        ("f hi a g b", "f hi a g hi b", "f a g hi b"),
        (
            "f a g b _ mine if no 1",
            "f a g b _ mine if no 1 _ ours x if no 2",
            "f a g b _ ours x if no 2",
        ),
        ("f A g b", "f AA g b", None),
    ],
)
def test_lines_that_both_have_written_are_told_apart_by_their_place(mine, both, ours):
    def lines(words):
        return words and "".join(f"{word}\n" for word in words.split()).encode()

    own = OwnLines().after(lines(mine), lines(both))
    assert own.applied_to(lines("f a g b"), lines(both)) == lines(ours)


@given(st.integers(0, LINES - 1), st.sampled_from(["drop", "swap", "add"]))
def test_two_changes_of_one_line_are_a_conflict(number, how):
    patch = Patch.of(file(text()).replaced(Content("file", text({number: "swap"}))))
    with pytest.raises(ConflictError):
        patch.applied_to(file(text(theirs={number: how})))


@given(st.text("ab\n", min_size=1), st.text("ab\n", min_size=1))
def test_all_hunks_give_the_edit_and_none_gives_nothing(old, new):
    edit = file(old.encode()).edited(new)
    assert edit.with_only(range(len(edit.hunks))).data == new.encode()
    assert edit.with_only(()).data == old.encode()
