"""What `agent upgrade` writes: with no model, with one, and after the tests."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcli.check.documents import Document
from agentcli.check.spans import Span, TextEdit
from tests.support.environments import install, publish
from tests.support.files import write
from tests.upgrade.conftest import NEW, OLD, release

CALLER = '''
def twice(x):
    """Kept."""
    # So is this.
    y  =  x
    return acme.gone(y)'''


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("acme.draw(1, 'blue', 2)  # why", "acme.draw(1, colour='blue', width=2)  # why"),
        ("acme.draw((1), ('a' 'b'))", "acme.draw((1), colour=('a' 'b'))"),
        ("acme.smooth([1], window_size=5)", "acme.smooth([1], window=5)"),
        ("acme.load('a', ';', False, False)", "acme.load('a', ';', header=False)"),
        ("acme.load('a', squeeze=False, sep=';')", "acme.load('a', sep=';')"),
        ("acme.load(\n    'a',  # why\n    squeeze=False,\n)", "acme.load(\n    'a',  # why\n)"),
        ("acme.Table().merge(1, 'right')", "acme.Table().merge(1, how='right')"),
        ("x = acme.LOWEST, acme.LOWEST ** 2", "x = -acme.INFINITY, (-acme.INFINITY) ** 2"),
        ("acme.clip(1, squeeze=False)", "acme.clip(1)"),
        ("acme.clip(1, errors='raise')", "acme.clip(1)"),
        ("acme.length(1, weighted=False)", "acme.length(1)"),
        ("acme.later(1)", "acme.stays(1)"),
        ("from acme import gone, stays\nstays(1)", "from acme import stays\nstays(1)"),
    ],
)
def test_the_librarys_evidence_mends_it(upgrade, old, new):
    run = upgrade(old, "--fix")
    assert (run.text, run.code) == (new, 0)


@pytest.mark.parametrize(
    "code",
    [
        "acme.load('a', ';', True)",
        "acme.draw(1, 'a', *[2])",
        "acme.clip(1, squeeze=True)",
        "acme.clip(1, errors=print(1))",
        "def f(a): return acme.scalar(a + 1)",  # Nothing shows that it has `item`.
    ],
)
def test_an_argument_that_matters_is_never_dropped_or_guessed(upgrade, code):
    run = upgrade(code, "--fix", "--unsafe-fixes")
    assert (run.text, run.code) == (code, 1)


@pytest.mark.parametrize("field", ["{acme.LOWEST=}", "{acme.later(1) = !r:>9}"])
def test_a_field_that_prints_its_own_code_gets_no_safe_fix(upgrade, field):
    assert upgrade(f"print(f'{field}')", "--fix").text == f"print(f'{field}')"
    assert upgrade("print(f'{acme.later(1) == 1}')", "--fix").text.count("stays") == 1


def test_a_member_of_an_unknown_type_is_not_fixed(upgrade):
    code = "def f(table): return table.iteritems()"
    assert upgrade(code, "--json").json["findings"][0]["fix"] is None
    assert "[lost-member]" in upgrade(code, "-v").out
    assert upgrade(code, "--fix", "--unsafe-fixes").text == code


def test_check_finds_the_old_signature_by_itself(agent, project):
    write(
        project, {"a.py": "import acme\nacme.Table().merge(1, 'x')\nacme.smooth(1, window_size=5)"}
    )
    assert agent("check", "--fix", "--with", "acme==2.0", "a.py").code == 0
    assert "merge(1, how='x')\nacme.smooth(1, window=5)" in (project / "a.py").read_text()


def test_a_name_follows_the_note_into_another_distribution(upgrade, registry):
    moved = """def __getattr__(name):
        if name == "Table":
            raise ImportError("`Table` has been moved to the `tables2` package.")
        raise AttributeError(name)"""
    publish(registry, "acme", {"1.0": {"acme.py": OLD}, "2.0": {"acme.py": moved}})
    publish(registry, "tables2", {"1.0": release("tables2", "1.0", "class Table: ...")})
    run = upgrade("from acme import Table\nTable()", "--fix")
    assert run.text == "from tables2 import Table\nTable()" and "needs tables2" in run.err


def test_ruff_mends_what_it_has_a_rule_for(agent, project, site, registry):
    install(site, "numpy", "2.0", {"numpy.py": "inf = 1e999"})
    write(project, {"a.py": "import numpy as np\nx = np.NZERO  # é\n"})
    agent("check", "--fix", "a.py")
    assert (project / "a.py").read_text("utf-8").endswith("x = -0.0  # é\n")


def test_diff_writes_nothing_and_the_errors_stand(upgrade):
    run = upgrade("acme.LOWEST", "--diff", "--json")
    assert (run.text, run.code, len(run.json["findings"])) == ("acme.LOWEST", 1, 1)
    assert "+-acme.INFINITY" in run.json["edits"][0]["diff"]


@pytest.mark.parametrize("indent", [1, 2, None])
def test_a_notebook_changes_only_in_its_cells_code(agent, project, indent):
    def notebook(code):
        cells = [
            {"cell_type": "markdown", "source": ["acme.LOWEST"]},
            {"cell_type": "code", "source": "import acme\n%time 1", "outputs": []},
            {"cell_type": "code", "source": [], "metadata": {"source": "x"}},
            {"cell_type": "code", "source": ["# é\n", code], "outputs": [{"value": 1e-07}]},
        ]
        return json.dumps({"cells": cells}, indent=indent, ensure_ascii=indent == 2)

    write(project, {"n.ipynb": notebook("acme.LOWEST")})
    assert agent("upgrade", "acme", "--fix").code == 0
    assert (project / "n.ipynb").read_text("utf-8") == notebook("-acme.INFINITY")


@given(st.lists(st.text('a"\\é\n', min_size=1), min_size=1, max_size=4), st.data())
def test_an_edit_of_a_notebook_reaches_the_line_that_it_names(sources, data):
    cells = [{"cell_type": "code", "source": source.splitlines(True)} for source in sources]
    document = Document("n", json.dumps({"cells": cells}), "notebook")
    line, expected = data.draw(st.integers(1, len(document.lines))), list(document.lines)
    expected[line - 1] = "X" + expected[line - 1]
    assert document.edited([TextEdit(Span(line, 0, line, 0), "X")]).lines == expected


def test_the_model_gets_one_function_and_the_evidence(upgrade, ollama):
    ollama.will("def twice(x):\n    y = x\n    return math.prod([y, 3])")
    run = upgrade(f"def other(): ...{CALLER}", "--edit", "--yes")
    asked = ollama.chats[0]["messages"][-2]["content"]
    assert "it left in 2.0" in asked and "other" not in asked
    assert run.text.endswith(CALLER.replace("acme.gone(y)", "math.prod([y, 3])"))
    assert "import math" in run.text and run.code == 0


def test_a_broken_import_goes_once_all_its_uses_are_rewritten(upgrade, ollama):
    ollama.will("def f(x): return x * 3", "Y = 2 * 3")
    run = upgrade("from acme import gone\ndef f(x): return gone(x)\nY = gone(2)", "--edit", "--yes")
    assert run.text == "def f(x): return x * 3\nY = 2 * 3"


@pytest.mark.parametrize(
    "reply",
    [
        "def twice(x):\n    y = x\n    return acme.invented(y)",
        "def twice(x):\n    try: return acme.gone(x)\n    except AttributeError: return x",
        "def twice(x, more):\n    y = x\n    return y * 3",
        "def twice(x):\n    # ... rest of the code\n    return x * 3",
        "def twice(x:",
    ],
)
def test_a_rewrite_that_hides_or_breaks_is_refused(upgrade, ollama, reply):
    ollama.will(reply, reply)
    run = upgrade(CALLER, "--edit", "--yes")
    assert (run.text, run.code) == (CALLER, 1)
    assert "was refused" in ollama.chats[1]["messages"][-2]["content"]


def test_a_password_is_kept_from_the_model_and_the_diff_but_stays_in_the_file(upgrade, ollama):
    code = "def f(x):\n    print('pg://app:hunter2@db')\n    return acme.gone(x)"
    mended = code.replace("acme.gone(x)", "x * 3")
    ollama.will(*(mended.replace("hunter2", f"HIDDEN_SECRET_{number}_") for number in (2, 1)))
    run = upgrade(code, "--edit", "--yes")
    assert run.text == mended and "app:***@db" in run.out
    assert "hunter2" not in str(ollama.chats) + run.out + run.err


def test_a_models_edit_needs_approval(upgrade, ollama):
    ollama.will("def twice(x):\n    y = x\n    return y * 3")
    run = upgrade(CALLER, "--edit")
    assert (run.text, run.code) == (CALLER, 1) and "needs --yes" in run.err


def test_the_tests_show_a_changed_value_and_its_advice_is_followed(prove):
    code = "acme.every('H')\nacme.every('H')\nprint('H')"
    run = prove(code)
    assert (run.code, run.json["run"]["before"], run.json["run"]["status"]) == (
        1,
        "passed",
        "failed",
    )
    assert [(each["kind"], each["line"]) for each in run.json["findings"]] == [("test-failure", 2)]
    run = prove(code, "--fix")
    assert (run.text, run.code) == (code.replace("every('H')", "every('h')"), 0)


def test_a_warning_that_only_running_shows_is_reported(prove):
    [finding] = prove("getattr(acme, 'later')(1)").json["findings"]
    assert (finding["kind"], finding["line"]) == ("deprecated", 2)


def test_yes_does_not_write_a_models_edit_that_fails_the_tests(prove, ollama):
    ollama.will("def twice(x):\n    y = x\n    return y * 4")
    run = prove(code := f"{CALLER}\nassert 'gone' in twice.__code__.co_names", "--edit")
    assert (run.text, run.code, run.json["edits"][0]["written"]) == (code, 1, False)


def test_the_tests_vouch_for_a_fix_that_is_not_safe(prove):
    run = prove(f"{CALLER}\nassert twice(1) == 3", "--fix")
    assert run.code == 0 and "as it was in acme 1.0" in run.text


def test_the_tests_go_on_where_the_old_version_cannot_be_installed(prove, registry):
    releases = {"0.9": {"acme.py": OLD}, "2.0": release("acme", "2.0", NEW)}  # It has no metadata.
    publish(registry, "acme", releases)
    run = prove("acme.every('H')", "--fix", "--from", "acme==0.9")
    assert (run.text, run.code, run.json["run"]["before"]) == ("acme.every('h')", 0, None)
