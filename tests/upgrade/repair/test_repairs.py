"""Each kind of evidence leads `agent fix` to a change, with no model and no old version given."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcli.apis.guides.advice import notes_on, snippets_in
from tests.support.environments import publish
from tests.support.files import write
from tests.upgrade.conftest import release
from tests.upgrade.repair.conftest import publish_source

TABLE = "def f(): return g(kit.Table([1]))\ndef g(t):"  # The check does not know its type.


@pytest.mark.parametrize(
    ("code", "old", "new", "expected", "quote"),
    [
        (f"{TABLE} return t.pairs()", "pairs", "items", [1], "in favour of kit.Table.items"),
        (f"{TABLE} return t.as_list()", "as_list()", "values", [1], "values"),
        (f"{TABLE}\n  t.put(0, 2)\n  return t.rows", "t.put(0, 2)", "t[0] = 2", [2], "The error"),
        (f"{TABLE} return t.glue(t).rows", "t.glue(t)", "kit.join([t, t])", [1, 1], "kit.join"),
        ("def f(): return kit.to_cell(1)", "to_cell", "cell_of", 2, "docs/upgrading.md:5"),
        ("from kit.tools import helper as f", "tools", "extras", 5, "has the same names"),
        ("def f(): return bool(kit.Writer())", "Writer", "NewWriter", True, "Use NewWriter"),
        ("def f(): return kit.every('H')", "'H'", "'h'", "'h'", "use 'h'"),
        ("def f(): return kit.load('') is kit.Full", "''", "'', reader=kit.Full", True, "kit 1.0"),
        ("c = [kit.connect]\ndef f(): return kit.connect('a', 9)", "9", "port=9", 9, ""),
    ],
)
def test_the_library_says_what_to_write(fix, code, old, new, expected, quote):
    run = fix(code, expected, "--json")
    [change] = run.json["changes"]
    assert (run.text, run.code, change["basis"]) == (code.replace(old, new), 0, "library")
    assert quote in change["evidence"] and run.json["runs"] <= 4


@pytest.mark.parametrize(
    ("code", "old", "new", "expected"),
    [
        ("def f(): return kit.get_raw_token()", "get_raw_token", "get_token", 7),
        ("def f(): return kit.train(0, size=4)", "size", "vector_size", 4),
        ("def f(): return kit.train(0, **{'size': 4})", "size", "vector_size", 4),
        ("def f(): return kit.mean([2, 'a'])", "'a']", "'a'], lenient=True", 2),
        ("def f(): return kit.sign(1).decode()", ".decode()", "", "'1'"),
        ("def g(x): return x\ndef f(): return kit.call(g)", "g(x)", "g(x, **kwargs)", 1),
        ("def f(): return len(range(4 / 2))", "4 / 2", "int(4 / 2)", 2),
        (
            "import asyncio\nasync def g():\n  with kit.Timer(): return 1\n"
            "def f(): return asyncio.run(g())",
            "with",
            "async with",
            1,
        ),
    ],
)
def test_a_guess_is_called_one_and_needs_the_tests(fix, code, old, new, expected):
    assert fix(code, "'something else'").text == code
    run = fix(code, expected)
    assert (run.text, run.code) == (code.replace(old, new), 0) and "Only your tests" in run.out


def test_an_error_that_the_code_swallows_is_still_seen(fix):
    code = "def f():\n  try: return kit.to_cell(1)\n  except Exception: return None"
    assert fix(code, 2).text == code.replace("to_cell", "cell_of")


def test_one_failure_hides_the_next_and_each_cause_is_shown_apart(fix):
    run = fix("from kit.tools import helper\ndef f(): return kit.to_cell(helper())", 6)
    assert run.code == 0 and "2 causes mended" in run.err
    first, second = run.out.split("\n2. Replace kit.to_cell with kit.cell_of.")
    assert "+from kit.extras" in first and "+def f(): return kit.cell_of" in second


def test_places_that_no_test_reaches_get_the_same_change(fix, project):
    other = "from kit import to_cell\ndef g(t): return to_cell(t.pairs())\n"
    write(project, {"other.py": other})
    assert fix(f"{TABLE} return kit.to_cell(len(t.pairs()))", 2).code == 0
    changed = other.replace("to_cell", "cell_of").replace("pairs", "items")
    assert (project / "other.py").read_text() == changed


def test_a_member_that_may_be_another_classs_stays(fix, project):
    other = "class Own:\n  def pairs(self): ...\ndef g(own): return own.pairs()\n"
    write(project, {"other.py": other})
    assert fix(f"{TABLE} return t.pairs()", [1]).code == 0
    assert (project / "other.py").read_text() == other


def test_the_codemod_that_the_guide_names_is_run_with_consent(fix, registry, tmp_path):
    tool = "import sys\ndef main():\n  for name in sys.argv[1:]:\n    text = open(name).read()\n"
    tool += "    open(name, 'w').write(text.replace('.sort()', '.items()'))"
    files = release("kit_upgrade", "1.0", tool)
    files["kit_upgrade-1.0.dist-info/entry_points.txt"] = "[console_scripts]\nk = kit_upgrade:main"
    publish(registry, "kit-upgrade", {"1.0": files})
    code = f"{TABLE} return t.sort()"
    assert fix(code, [1], "--yes").text == code  # A new package may only have taken the name.
    publish_source(registry, "# Upgrading\n\nRun `pip install kit-upgrade` first.\n")
    shutil.rmtree(tmp_path / "home/cache")
    run = fix(code, [1])
    assert (run.text, run.code) == (code, 1) and "kit-upgrade was not tried" in run.err
    assert fix(code, [2], "--yes").text == code
    assert fix(code, [1], "--yes").text == code.replace("sort", "items")


@pytest.mark.parametrize(
    "text",
    [
        "- `old_name` was renamed to `new_name`.",
        "* Removed :func:`~lib.old_name`.\n  Use :func:`~lib.new_name` instead.",
        "| `old_name` | `new_name` |",
        "``old_name``      ``new_name``",
        "- old_name() -> new_name",
    ],
)
def test_each_form_of_a_rename_is_read(text):
    [note] = notes_on("old_name", "lib", {"docs/migrating.rst": f"Title\n\n{text}\n"}, "lib 2")
    assert snippets_in(note.text, "old_name")[0] == ("new_name", True, True)


@given(st.text("ab_.()[]`'\"|= \n->", max_size=80))
def test_a_snippet_is_always_a_part_of_its_text(text):
    assert all(each.code in text.replace("``", "`") for each in snippets_in(text, "a"))


@pytest.mark.parametrize(
    ("tested", "other", "expected"),
    [
        ("kit.mean([2, 'a'])", "kit.mean([2])", 2),  # a guessed setting
        ("kit.pick([1, 2])", "kit.pick([1], 0)", 2),  # other arguments
        ("kit.smooth(1, fast=True)", "kit.smooth(2, fast=True)", 1),  # a keyword that is left out
        ("kit.Table([1]).glue(kit.Table()).rows", "kit.Table().glue([t, t])", [1]),  # unknown items
        ("kit.Table([1]).items_list()", "kit.Table().items_list()", [1]),  # only a like spelling
    ],
)
def test_a_change_goes_no_further_than_it_is_known_to_fit(fix, tested, other, expected):
    run = fix(f"def f(): return {tested}\ndef g(t): return {other}", expected, "--json")
    assert run.code == 0 and run.text.endswith(f"return {other}")
    assert [each["line"] for each in run.json["findings"]] == [3]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("kit.error(4, squared=False)", "kit.root_error(4)", 2),
        ("kit.Table([1, 2]).take(end='first')", "kit.Table([1, 2]).first()", 1),
        ("kit.Table([1, 1]).take(end='last')", "kit.Table([1, 1]).last()", 1),  # Both would pass.
        ("kit.Table([1, 2]).take(end=-1)", "kit.Table([1, 2]).last()", 2),
        ("kit.read(stop_at_bad=False)", 'kit.read(at_bad="skip")', "'skip'"),
    ],
)
def test_a_flag_is_followed_to_its_successor(fix, old, new, expected):
    assert fix(f"def f(): return {old}", expected).text == f"def f(): return {new}"
