"""`agent fix` in a project of Node's. The compiler is not needed for these."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcli.check.components import scripts_of
from agentcli.languages.typescript.repair.observing import observed_in
from agentcli.project.sandbox.tally import failed_tests, tally_of
from agentcli.project.sandbox.watch import Finished
from tests.support.files import write

KIT = {
    "package.json": json.dumps(
        {"version": "2.0.0", "exports": {".": "./a.js", "./sync": "./s.js", "./esm": "./e.mjs"}}
    ),
    "a.js": "exports.kit = () => 1; exports.v4 = () => 1; exports.Box = class { n = 1 };\n"
    "exports.make = () => ({ remove: () => 1 }); exports.load = () => 1;\n"
    "exports.safeLoad = () => { throw new Error('safeLoad is removed. Use kit.load instead.') }",
    "s.js": "exports.default = () => 1; exports.__esModule = true",
    "e.mjs": "export const one = () => 1",
    "CHANGELOG.md": "# 2.0.0\n\n- Removed `box.del()`; use `box.remove()`.\n",
}


@pytest.fixture
def fix(agent, project, registry):
    if not (shutil.which("bwrap") and shutil.which("node")):
        pytest.skip("It needs the sandbox and Node.")
    write(project / "node_modules/kit", KIT)

    def run(head, value, *flags, before=""):
        name = "a.mjs" if head.startswith("import") else "a.cjs"
        test = f"{before}import('./{name}').then(() => require('assert').equal(globalThis.n, 1))"
        files = {name: f"{head}\nglobalThis.n = {value}\n", "test.cjs": test, "package.json": "{}"}
        write(project, files)
        code = agent("fix", "--test", "node test.cjs", *flags).code
        return code, (project / name).read_text().replace("globalThis.n = ", "").splitlines()

    return run


@pytest.mark.parametrize(
    ("head", "value", "new_head", "new_value"),
    [
        ("const kit = require('kit')", "kit()", "const { kit } = require('kit')", ""),
        ("const s = require('kit/sync')", "s()", "const s = require('kit/sync').default", ""),
        ("const s = require('kit/lib/sync')", "s.default()", "const s = require('kit/sync')", ""),
        ("const id = require('kit/v4')", "id()", "const id = require('kit').v4", ""),
        ("import e from 'kit/esm'", "e.one()", "import * as e from 'kit/esm'", ""),
        ("import first from 'kit/esm'", "first()", "import { one as first } from 'kit/esm'", ""),
        ("const kit = require('kit')", "kit.safeLoad()", "", "kit.load()"),
        ("const box = require('kit').make()", "box.del()", "", "box.remove()"),
        ("const h = {}; h.kit = require('kit')", "h.kit()", "", "h.kit.kit()"),
        ("const { Box } = require('kit')", "Box().n", "", "new Box().n"),
    ],
)
def test_an_import_or_a_name_follows_the_package(fix, head, value, new_head, new_value):
    assert fix(head, value) == (0, [new_head or head, new_value or value])


def test_a_variable_that_only_has_the_imports_name_is_left(fix):
    others = "const f = (kit) => kit.safeLoad(); function g() { const kit = {}; kit.safeLoad() }"
    head = f"const kit = require('kit'); {others}; const h = () => kit.safeLoad()"
    mended = head.replace("() => kit.safeLoad", "() => kit.load")
    assert fix(head, "kit.safeLoad()") == (0, [mended, "kit.load()"])


def test_a_name_that_only_shares_letters_is_no_guess(fix):
    lines = ["const kit = require('kit')", "kit.lead()"]
    assert fix(*lines) == (1, lines)


def test_a_guess_that_gives_a_wrong_result_is_not_kept(fix):
    lines = ["import first from 'kit/esm'", "first() + 1"]
    assert fix(*lines) == (1, lines)


def test_a_runner_may_keep_a_cache_among_the_packages(fix, project):
    cache = "require('fs').mkdirSync('node_modules/.cache/x', {recursive: true});"
    assert fix("const kit = require('kit')", "kit()", before=cache)[0] == 0
    assert not (project / "node_modules/.cache").exists()


def test_the_model_writes_one_statement_again(fix, ollama):
    ollama.will(*(f"```js\nglobalThis.n = kit.{it}\n```" for it in ("zzz?.() ?? 1", "load()")))
    head = "const kit = require('kit')"
    assert fix(head, "kit.zzz()", "--edit", "--yes") == (0, [head, "kit.load()"])
    assert "Do not hide" in ollama.chats[1]["messages"][-2]["content"]


@pytest.mark.parametrize(
    "output", ["# tests 3\n# pass  2\n# fail  1", "  2 tests passed\n  1 test failed"]
)
def test_the_summaries_of_tape_and_ava_are_counted(output):
    assert tally_of(output) == (2, 1, 0)


@given(
    st.lists(st.sampled_from(["<script>", "</script>", "<!--", "-->", "a", "\n", '<script a=">">']))
)
def test_the_scripts_of_a_component_keep_their_places(parts):
    text = "".join(parts)
    pairs = zip(scripts_of(text), text, strict=True)
    assert all(kept == own or (kept == " " and own != "\n") for kept, own in pairs)


@pytest.mark.parametrize(
    "output",
    [
        "\n  a.js:13\n\n   13: f(g);\n\n  TypeError: bad\n",  # ava, when a file does not load
        "  a.js:13\n  TypeError {\n    message: 'bad',\n  }\n",
        "  error: 'bad'\n  name: 'TypeError'\n  stack: |-\n    f (a.js:13:2)\n",  # node --test
    ],
)
def test_an_error_is_read_with_its_class_and_its_place(output):
    [failure] = observed_in(Finished(1, output), str).failures
    assert failure.key == ("TypeError", "bad", "a.js", 13)


def test_the_name_of_a_failed_test_is_the_same_in_each_run():
    output = "not ok 1 - a.js # time=617.4ms\nnot ok 2 - later # TODO\nnot ok 3 - b # 2"
    assert failed_tests(output) == ["a.js", "b # 2"]


def test_an_error_that_holds_a_time_is_listed_once():
    output = "".join(f"RangeError: bad 179878730{it}\n  at f (a.js:3:1)\n" for it in (1716, 1780))
    assert len(observed_in(Finished(1, output), str).failures) == 1
