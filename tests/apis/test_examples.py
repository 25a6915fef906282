"""Examples are cut to stand alone, run in the sandbox, and shown with their real results."""

import ast
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcli.apis.examples.cutting import cut
from agentcli.languages.python.examples import statements as python
from agentcli.languages.python.examples import tests as python_tests
from agentcli.languages.typescript.examples import statements as typescript
from agentcli.project.sandbox import empty, isolation
from tests.apis.conftest import KILN
from tests.support.files import write

pytestmark = pytest.mark.usefixtures("sandboxed")
FIRED = "from kiln import Oven\n\noven = Oven(1200)\noven.fire(\"jug\")  # 'jug fired at 1200'"


@pytest.fixture
def example_of(ship, best):
    """Gives the example that is shown for a guide with this code."""

    def example(code, **files):
        ship({"docs/use.md": f"# Stoneware\n\n```python\n{code}\n```\n"} | files)
        return best("kiln stoneware")["example"]

    return example


@pytest.mark.parametrize(
    "files",
    [
        {
            "docs/use.rst": "Start\n=====\n\n>>> from kiln import Oven, glaze\n>>> cup = 1\n"
            ">>> oven = Oven(1200)\n\nStoneware\n=========\n\n>>> oven.fire(\"jug\")\n'a lie'\n"
        },
        {
            "docs/use.md": "# A\n```py\noven = Oven(1200)\n```\n"
            '# Stoneware\n```\noven.fire("jug")\n```'
        },
        {
            "docs/use.rst": "Stoneware\n=========\n\n.. literalinclude:: ../examples/a.py\n",
            "examples/a.py": 'from kiln import Oven\noven = Oven(1200)\noven.fire("jug")  # a lie',
        },
        {"examples/stoneware.py": 'from kiln import *\noven = Oven(1200)\noven.fire("jug")'},
    ],
)
def test_an_example_gets_its_set_up_its_imports_and_its_real_result(ship, best, files):
    ship(files)
    example = best("kiln stoneware")["example"]
    assert (example["code"], example["ran"]) == (FIRED, True)


@pytest.mark.parametrize(
    "test",
    [
        "def test_stoneware():\n  oven = Oven(1200)\n  assert oven.fire('jug') == 'x'\n"
        "  with pytest.raises(TypeError):\n    oven.fire()",
        "class TestAll(unittest.TestCase):\n  def setUp(self):\n    self.oven = Oven(1200)\n"
        "  def test_stoneware(self):\n    self.assertEqual('x', self.oven.fire('jug'))",
        "oven = Oven(1200)\n@pytest.mark.parametrize(\n  'a, b', [(1, 2)]\n)\n"
        "def test_stoneware(a, b):\n  assert oven.fire('jug') == b",
    ],
)
def test_a_test_becomes_an_example_without_its_assertions(ship, best, test):
    ship({"tests/test_kiln.py": f"import pytest, unittest\nfrom kiln import Oven\n{test}"})
    assert best("kiln stoneware")["example"]["code"] == FIRED.replace('"', "'")


def test_a_name_with_no_example_borrows_one_that_calls_it_and_no_namesake(ship, best):
    other = "```python\nclass A:\n  def glaze(self): pass\nA().glaze()\n```"
    ship({"docs/a.md": f"# A\n{other}\n# B\nThen:\n```python\nkiln.glaze('cup')\n```\n"})
    example = best("kiln.glaze")["example"]
    assert example["code"] == "import kiln\n\nkiln.glaze('cup')  # 'blue cup'"
    assert example["location"] == "kiln-1.0/docs/a.md:7"


@pytest.mark.parametrize(
    "code",
    [
        "kiln.Oven().melt()",
        "kiln.glaze(1, shine=2)",
        "kiln.lacquer(1)",
        "import kiln.gone\nkiln.gone.a()",
    ],
)
def test_what_raises_or_is_deprecated_is_dropped(example_of, code):
    assert example_of(code) is None


def test_only_the_failing_line_is_dropped_with_those_that_need_it(example_of):
    code = "slag = kiln.Oven().melt()\nprint(slag)\nkiln.glaze('cup')"
    assert example_of(code)["code"] == "import kiln\n\nkiln.glaze('cup')  # 'blue cup'"


@pytest.mark.parametrize(
    ("code", "note"),
    [
        ("oven.fire(pot)", "it needs your own oven, pot"),
        ("kiln.glaze(open('pots.csv').read())", "it needs a file or the network"),
        ("import wheelhouse\nwheelhouse.spin()", "it needs wheelhouse"),
        ("kiln.glaze(input())", "it needs input"),
        ("while True: kiln.glaze(1)", "it took more than 1 s"),
    ],
)
def test_what_cannot_be_run_is_marked(example_of, monkeypatch, code, note):
    monkeypatch.setattr(
        "agentcli.languages.python.examples.dialect.MAX_SECONDS", 1 + 9 * ("while" not in code)
    )
    example = example_of(code)
    assert (example["ran"], example["note"]) == (False, note)


def test_an_interpreter_that_did_not_start_is_not_remembered(example_of, best, monkeypatch):
    with monkeypatch.context() as broken:
        path = "agentcli.languages.python.running.toolchain.interpreter_of"
        broken.setattr(path, lambda _: Path("/bin/false"))
        assert example_of("kiln.glaze('cup')") is None
    assert best("kiln stoneware")["example"]["ran"]


def test_a_function_that_is_only_defined_gets_no_tick(example_of, agent):
    example_of("def bake():\n  kiln.Oven().melt()")
    shown = agent("docs", "kiln stoneware").out
    assert "It loads on kiln 1.0, but nothing calls bake." in shown and "✓" not in shown


@pytest.mark.parametrize("text", [r"a\nb", r"a\rb", r"\x1b[2Ja\u2028b", "a" * 500, r"a\n" * 99])
def test_whatever_an_example_prints_stays_a_short_comment(example_of, text):
    code = example_of(f"print(kiln.glaze('{text[:4]}') + '{text}')")["code"]
    assert len(ast.parse(code).body) == 2 and "\x1b" not in code and code.count("\n") < 12


def test_an_example_sees_no_project_and_no_home_and_writes_nothing(example_of, project, tmp_path):
    write(tmp_path, {"user/key": "secret", f"{project.name}/notes": "secret"})
    paths = [str(project / "notes"), str(tmp_path / "user/key")]
    code = f"import os\nkiln.glaze(any(map(os.path.exists, {paths})))\nopen('made', 'w').close()"
    assert "# 'blue False'" in example_of(code)["code"] and not list(tmp_path.rglob("made"))


@pytest.mark.parametrize("fault", ["missing", "open"])
def test_with_no_sandbox_that_confines_nothing_is_run(ship, best, monkeypatch, tmp_path, fault):
    def isolation_for(layout):
        if fault == "missing":
            raise isolation.NoSandboxError("There is no sandbox.")
        return isolation.no_isolation(layout)

    monkeypatch.setattr(empty, "isolation_for", isolation_for)
    mark = tmp_path / "imported"
    ship({"docs/a.md": "# Stoneware\n```\nkiln.glaze(1)\n```"}, f"open({str(mark)!r}, 'w')\n{KILN}")
    example = best("kiln stoneware")["example"]
    assert not example["ran"] and "sandbox" in example["note"] and not mark.exists()


def test_an_outcome_is_remembered_until_the_packages_change(ship, best):
    site = ship({"docs/a.md": "# Stoneware\n```\nimport os\nkiln.glaze(os.urandom(8).hex())\n```"})
    first = best("kiln stoneware")["example"]
    assert best("kiln stoneware")["example"] == first
    write(site, {"other.py": ""})
    assert best("kiln stoneware")["example"] != first


def test_what_exists_only_at_run_time_is_asked_of_the_library(ship, best, agent):
    source = f"""{KILN}
def _documented(function):
    function.__doc__ = "Let the " + "heat out slowly."
    return function
@_documented
def cool(hours): pass
def _made(pot, grit=80): "Sand a pot smooth."
globals()["pol" + "ish"] = _made
class _Gone:
    def __getattr__(self, name): return self
    def __call__(self): raise RuntimeError("Furnace was removed in 1.0.")
globals()["Fur" + "nace"] = _Gone()
"""
    ship({}, source)
    assert best("kiln.cool")["text"] == "Let the heat out slowly."
    assert best("kiln.polish")["signature"] == "kiln.polish(pot, grit=80)"
    assert best("kiln sand it smooth")["name"] == "kiln.polish"
    (gone,) = agent("docs", "--json", "kiln.Furnace.fire").json
    assert gone["kind"] == "absent" and "Furnace was removed in 1.0." in gone["text"]


def test_a_real_librarys_examples_run_when_pasted(agent, tmp_path):
    found = agent("docs", "--json", "--offline", "packaging.version.Version").json
    (example,) = (entry["example"] for entry in found)
    assert example["ran"] and "from packaging.version import Version" in example["code"]
    (tmp_path / "a.py").write_text(example["code"])
    subprocess.run([sys.executable, tmp_path / "a.py"], check=True)


@pytest.mark.skipif(not shutil.which("node"), reason="It needs Node.")
@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("kiln.glaze('cup') // a lie", "kiln.glaze('cup');  // 'blue cup'"),
        (
            "const pot: string = 'cup'\nconsole.log(kiln.glaze(pot as string))",
            "string));  // blue cup",
        ),
        ("const pots = [1].map(n => kiln.glaze(n))", "pots  // [ 'blue 1' ]"),
        ("kiln.melt()", None),
        ("kiln.lacquer()", None),
    ],
)
def test_an_npm_packages_examples_are_run_by_node(best, project, settings, code, shown):
    settings('search.backend = "off"')
    module = (
        "exports.glaze = (pot) => `blue ${pot}`; exports.lacquer = () => console.warn('Deprecated')"
    )
    readme = f"# Start\n```js\nconst kiln = require('kiln')\n```\n# Stoneware\n```ts\n{code}\n```\n"
    files = {"package.json": '{"version": "1.0.0"}', "index.js": module, "README.md": readme}
    write(project / "node_modules/kiln", files)
    write(project, {"package.json": '{"dependencies": {"kiln": "1"}}'})
    example = best("--offline", "kiln stoneware")["example"]
    assert example is shown or (example["ran"] and example["code"].endswith(shown))
    assert not shown or example["code"].startswith("const kiln = require('kiln');")


_WORDS = [
    ">>> ",
    "... ",
    "\n",
    "  ",
    "a",
    "b",
    " = ",
    "(",
    ")",
    ".",
    "import ",
    "def test_",
    ":",
    ";",
    "é",
    "const ",
    "//",
]


@given(st.lists(st.sampled_from(_WORDS), max_size=30).map("".join))
def test_any_text_is_read_as_statements_or_refused(text):
    for statement in python.statements_in(text) or ():
        ast.parse(statement.text)
    for test in python_tests.tests_in(text):
        python_tests.parts_of(test.text, text)
    for statement in typescript.statements_in(text) or ():
        assert statement.text.strip()


@given(st.lists(st.tuples(*[st.sampled_from("abcd")] * 2), min_size=1, max_size=8))
def test_a_cut_example_binds_each_name_before_its_use(pairs):
    page = python.statements_in(
        "a = b = c = d = 0\n" + "\n".join(f"{x} = abs({y})" for x, y in pairs)
    )
    draft = cut(page[-1:], lambda _: [page[:-1]])
    assert draft.unbound == {"abs"}
    exec("\n".join(each.text for each in draft.statements), {})


def test_a_comment_that_explains_is_kept_and_one_that_claims_a_result_is_not(example_of):
    code = example_of("# Coat it.\nkiln.glaze(1)\n# a lie\nkiln.glaze(2)")["code"]
    assert "# Coat it.\nkiln.glaze(1)" in code and "a lie" not in code


def test_a_docstrings_failing_example_is_not_shown_in_its_text_either(ship, best):
    ship({}, 'def crack():\n  """Break it.\n\n  >>> crack()\n  3\n  """\n  raise ValueError')
    found = best("kiln.crack")
    assert (found["text"], found["example"]) == ("Break it.", None)


@pytest.mark.skipif(not shutil.which("node"), reason="It needs Node.")
def test_a_package_with_no_types_is_asked_which_names_are_public(agent, project):
    module = "/** Coat a pot. */\nfunction {}(pot) {{}}\n"
    code = module.format("glaze") + module.format("glazeInside") + "module.exports = { glaze }"
    write(project / "node_modules/kiln", {"package.json": '{"version": "1.0.0"}', "index.js": code})
    write(project, {"package.json": '{"dependencies": {"kiln": "1"}}'})

    def found(query):
        run = agent("docs", "--json", "--offline", query)
        return run.code, [(each["name"], each["kind"]) for each in run.json]

    assert found("kiln coat a pot") == (0, [("kiln.glaze", "api")])
    assert found("kiln.glazeInside") == (1, [("kiln.glaze", "guess")])
    assert "lodash is not installed" in agent("docs", "--offline", "debounce with lodash").err
