"""What `agent fix` promises: honest exits, untouched assertions, and no harm."""

import json

import pytest

from agentcli.project.sandbox.isolation import NoSandboxError
from tests.support.files import write
from tests.support.ollama import call
from tests.upgrade.repair.conftest import SUITE, UNITTEST

BROKEN = "def f(): return kit.to_cell(1)"
MENDED = BROKEN.replace("to_cell", "cell_of")
HARD = "def f():\n    return kit.Table([1]).sort()"


@pytest.mark.parametrize(
    "test",
    [
        "python -m pytest -q",
        f"PYTHONPATH=. {UNITTEST}",
        f"{UNITTEST} 2>&1 | tail -n 30",
        "python -c 'import app; assert app.f() == 2'",
        "env -u AGENTCLI_LOG python -m unittest",  # Then only its output tells.
    ],
)
def test_any_runner_will_do(fix, test):
    if "pytest" in test:
        fix.add_pytest()
    run = fix(BROKEN, 2, test=test)
    assert (run.text, run.code) == (MENDED, 0)


def test_passing_tests_leave_all_as_it_is(fix):
    run = fix(code := f"{MENDED}\ndef g(): kit.to_cell(1)", 2, "--json")
    assert (run.text, run.code, run.json["runs"]) == (code, 0, 1)


def test_diff_writes_nothing_and_undo_takes_a_change_back(fix, agent, project):
    run = fix(BROKEN, 2, "--diff", "--json")
    assert (run.text, run.code, run.json["run"]["status"]) == (BROKEN, 1, "passed")
    assert fix(BROKEN, 2).text == MENDED and agent("undo", "--yes").code == 0
    assert BROKEN in (project / "app.py").read_text()


def test_a_file_keeps_its_mark_and_its_line_ends(fix, project):
    saved = "\ufeffimport kit\r\ndef f(): return ('é', kit.to_cell(1))[1]\r\n".encode()
    (project / "other.py").write_bytes(saved)
    assert fix("from other import f", 2).code == 0
    assert (project / "other.py").read_bytes() == saved.replace(b"to_cell", b"cell_of")


@pytest.mark.parametrize(
    ("test", "code", "words"),
    [
        ("no-such-runner", 2, "cannot start"),
        ("python -m pytest", 2, "No module named pytest"),
        ("python missing.py", 2, "cannot start"),
        ("python -c 'import time; time.sleep(60)'", 3, "took more than 1 s"),
        ("python 'x", 2, "cannot start"),
        (" ", 2, "needs your tests"),
    ],
)
def test_tests_that_do_not_start_or_end_get_a_message(fix, settings, test, code, words):
    settings("[run]\ntest_timeout = 1")
    run = fix(BROKEN, 2, test=test)
    assert (run.text, run.code) == (BROKEN, code) and words in run.err


def test_a_change_after_which_the_tests_hang_is_not_kept(fix, settings):
    settings("[run]\ntest_timeout = 2")
    run = fix(code := "import time\ndef f(): time.sleep(60 * kit.to_cell(1))")
    assert (run.text, run.code) == (code, 1) and "took more than 2 s" in run.err


def test_a_flaky_test_stops_everything(fix):
    """Of forty tests that toss a coin, some will differ."""
    toss = "import random\nfor n in range(40):\n"
    toss += "  setattr(T, f'test_{{n}}', lambda self: self.assertLess(random.random(), 0.5))"
    run = fix(BROKEN, 2, suite=SUITE + toss)
    assert (run.text, run.code) == (BROKEN, 3) and "flaky: test_app.T.test_" in run.err


def test_skipped_tests_are_no_success(fix):
    assert fix(BROKEN, 2, suite=f"{SUITE}T = unittest.skip('')(T)").code == 3


def test_an_assertion_is_never_changed(fix, project):
    suite = SUITE.replace("pass", "self.assertEqual(kit.to_cell(1), 2)") + "import kit"
    run = fix(BROKEN, 2, suite=suite)
    assert (run.text, run.code) == (MENDED, 1) and "It lies in an assertion" in run.out
    assert (project / "test_app.py").read_text() == suite.format(2)


def test_a_name_that_an_assertion_uses_stays_bound(fix, project):
    suite = SUITE.replace("pass", "assert to_cell(1) == 2") + "from kit import to_cell\n"
    assert fix(MENDED, 2, suite=suite).code == 0
    changed = suite.format(2).replace("import to_cell", "import cell_of as to_cell")
    assert (project / "test_app.py").read_text() == changed


def test_a_change_that_fails_a_passing_test_is_made_only_where_it_helps(fix):
    guarded = "def g():\n  try: return kit.to_cell(1)\n  except AttributeError: return 0"
    suite = SUITE.replace("pass", "import app; assert app.g() == 0")
    run = fix(f"{BROKEN}\n{guarded}", 2, suite=suite)
    assert (run.text, run.code) == (f"{MENDED}\n{guarded}", 0)


def test_what_is_left_is_listed_with_its_reason(fix):
    run = fix(HARD, 1, "--json")
    [left] = run.json["findings"]
    assert (run.code, run.json["passed"], left["path"], left["line"]) == (1, False, "app.py", 3)
    assert "it left in 2.0" in left["reason"]
    assert "::error file=app.py,line=3" in fix(HARD, 1, "--format", "github").out
    assert json.loads(fix(HARD, 1, "--format", "sarif").out)["runs"][0]["results"]


def test_the_model_is_asked_only_about_what_is_left(fix, ollama):
    assert fix(BROKEN, 2, "--edit").code == 0 and not ollama.chats
    wrong, right = (HARD.replace("sort()", name) for name in ("values[0]", "items()"))
    ollama.will(wrong, right)
    run = fix(HARD, [1], "--edit", "--yes")
    assert (run.text, run.code) == (right, 0) and "A model wrote this" in run.out
    assert "has no attribute 'sort'" in ollama.chats[0]["messages"][-2]["content"]


def test_a_model_that_fails_loses_no_other_change(fix, ollama):
    ollama.refuse(500, "out of memory")
    suite = SUITE.replace("pass", "import app; app.g()")
    run = fix(f"{BROKEN}\ndef g(): kit.Table().sort()", 2, "--edit", suite=suite)
    assert run.code == 1 and run.text.startswith(MENDED) and "could not be asked" in run.err


def test_a_models_change_needs_approval(fix, ollama):
    ollama.will(HARD.replace("sort", "items"))
    run = fix(HARD, [1], "--edit")
    assert (run.text, run.code) == (HARD, 1) and "needs --yes" in run.err


@pytest.mark.parametrize(
    ("path", "old", "new", "code"),
    [
        ("app.py", "sort", "items", 0),
        ("test_app.py", "result = app.f()", "result = self.skipTest('')", 1),
        ("test_app.py", "result = app.f()", "result = [1]", 1),
    ],
)
def test_a_capable_model_gets_its_tools_but_not_the_tests(
    fix, ollama, project, path, old, new, code
):
    ollama.add_model("big:70b", size=40 * 10**9, details={"parameter_size": "70B"})
    ollama.will(call("read_file", path=path), call("edit_file", path=path, old=old, new=new))
    ollama.will(*["Done."] * 6)
    assert fix(HARD, [1], "--edit", "--yes", "-m", "big:70b").code == code
    assert (project / "test_app.py").read_text() == SUITE.format([1])


def test_an_excluded_file_is_left(fix, project):
    write(project, {"other.py": (other := f"import kit\n{BROKEN}")})
    assert fix(BROKEN, 2, "--exclude", "other.py").code == 0
    assert (project / "other.py").read_text() == other


@pytest.mark.parametrize("agrees_to_edits", [True, False])
def test_with_no_sandbox_each_run_shows_its_edits_and_needs_a_yes(
    fix, monkeypatch, agrees_to_edits
):
    shown = []

    def refuse(_):
        raise NoSandboxError("There is no sandbox.")

    def approve(_host, _question, command="", edits=()):
        if command == UNITTEST:
            shown.append(b"".join(edit.data for edit in edits).decode())
        return agrees_to_edits or not edits

    monkeypatch.setattr("agentcli.project.sandbox.sandbox.isolation_for", refuse)
    monkeypatch.setattr("agentcli.frontends.ui.host.TerminalHost.approve", approve)
    run = fix(BROKEN, 2)
    assert not shown[0] and MENDED in shown[-1]
    assert (run.text, run.code == 0) == (MENDED if agrees_to_edits else BROKEN, agrees_to_edits)
