"""Tests are judged against those that failed before the edits. These run real pytest."""

import pytest

from agentcli.project.sandbox.tally import failed_tests
from tests.support.files import write
from tests.support.ollama import call

TESTS = """
import shop
def test_old():
    assert "ancient" == "trouble"
def test_price():
    assert shop.PRICE == 1
"""
HARMLESS = {"path": "shop.py", "old": "NAME = 1", "new": "NAME = 2"}


@pytest.fixture
def ask(agent, capable, project):
    def run(edit, command="python -m pytest -q -p no:cacheprovider", goal="leave"):
        write(project, {"shop.py": "PRICE = 1\nNAME = 1\n", "test_shop.py": TESTS})
        capable.goal = goal
        capable.will(call("edit_file", **edit), "Done.", "I give up.")
        return agent("ask", "--edit", "--yes", "--json", "--effort=quick", "--test", command, "Go")

    return run


def test_an_old_failure_stops_no_other_task(ask, capable):
    run = ask(HARMLESS)
    assert run.code == 0 and run.json["edits"][0]["written"] and len(capable.chats) == 2
    assert run.json["run"]["status"] == "no-worse" and "test_shop.py::test_old" in run.err


@pytest.mark.parametrize(
    "how", [{"goal": "mend"}, {"command": "python -m pytest -qx -p no:cacheprovider"}]
)
def test_it_counts_if_it_was_the_task_or_hides_other_tests(ask, how):
    run = ask(HARMLESS, **how)
    assert run.code == 1 and not run.json["edits"][0]["written"]


@pytest.mark.parametrize(
    ("new", "cause"),
    [
        ("PRICE = 2", "assert 2 == 1"),
        ("PRICE = __import__('nowhere')", "No module named 'nowhere'"),
    ],
)
def test_the_model_is_told_only_what_it_has_broken(ask, capable, new, cause):
    run = ask({"path": "shop.py", "old": "PRICE = 1", "new": new})
    told = capable.chats[2]["messages"][-1]["content"]
    assert run.code == 1 and cause in told
    assert not any(noise in told for noise in ("ancient", "importlib", "whole function", "[100%]"))


def test_the_names_of_failed_tests_are_read_from_each_runner():
    output = """FAILED a.py::T::test_x[a - b] - assert [1] == 2
ERROR b.py
ERROR    root:a.py:3 a logged line
FAIL: test_y (c.T.test_y)
  ● cart > adds
 FAIL  a.test.ts > cart > adds
not ok 3 - adds
test cart::adds ... FAILED
"""
    assert failed_tests(output) == [
        *("a.py::T::test_x[a - b]", "b.py", "test_y (c.T.test_y)", "cart > adds"),
        *("a.test.ts > cart > adds", "adds", "cart::adds"),
    ]
