"""`agent fix` in a project of Node's. The compiler is not needed for these."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcli.check.components import scripts_of
from agentcli.project.sandbox.tally import tally_of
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
