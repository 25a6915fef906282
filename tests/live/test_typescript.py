"""The real compiler, on real packages and on small ones in unusual places."""

import json
import shutil
import subprocess

import pytest

from tests.support.files import write
from tests.support.ollama import call

pytestmark = [pytest.mark.live, pytest.mark.xdist_group("typescript")]
KIT = {
    "package.json": '{"version": "2.0.0", "exports": {".": "./a.js", "./extra": "./extra.js"}}',
    "a.d.ts": "export declare function open(options?: { mode?: string }): { read(): string };\n"
    "/** @deprecated Use `open` instead. */\n"
    "export declare function start(options?: { mode?: string }): { read(): string };\n",
    "a.js": "exports.open = exports.start = exports.untyped = () => ({ read() {} });",
    "extra.d.ts": "export declare const moved: 1;",
}


@pytest.fixture
def check(agent, project):
    """The package is linked, as pnpm does it."""
    write(real := project / "node_modules/.pnpm/kit@2/node_modules/kit", KIT)
    (project / "node_modules/kit").symlink_to(real)

    def run(name, code, *flags):
        write(project, {name: code})
        found = agent("check", "--yes", "--json", *flags, name).json
        return [(each["severity"], each["name"].rpartition(".")[2]) for each in found["findings"]]

    return run


def test_a_module_that_is_no_function_cannot_be_called(check):
    code = "const kit = require('kit')\nkit()\nrequire('kit')()\nkit.open()"
    assert check("a.js", code) == [("warning", "kit")] * 2


def test_only_the_use_of_libraries_is_reported(check):
    code = "/* 😀 */ import { open, nope } from 'kit'; import 'kit/a.js';\n"
    code += "open({ mod: '' }).write(); const n: number = ''; ({ a: 1 }).b; [].none();"
    assert check("a.ts", code) == [("error", name) for name in ("nope", "js", "mod", "write")]


def test_javascript_is_not_held_to_the_types(check):
    code = "const kit = require('kit'); kit.untyped(); kit.nope(); kit.open().data;\n"
    code += "if (kit.later) {} const file = kit.open(); file.own = () => {}; file.own();"
    assert check("a.cjs", code) == [("warning", "untyped"), ("error", "nope")]


def test_an_alias_in_tsconfig_is_no_package(check, project):
    options = {"baseUrl": "src", "paths": {"@app/*": ["parts/*"]}, "moduleResolution": "node"}
    write(project, {"tsconfig.json": json.dumps({"compilerOptions": options})})
    write(project, {"src/parts/b.ts": "export { open } from 'kit';", "src/c.ts": "export {};"})
    code = "import { open } from '@app/b'; import 'c'; open().write();"
    assert check("src/a.ts", code) == [("error", "write")]


def test_an_alias_of_a_bundler_is_no_package(check, project):
    alias = "{ '@parts': './lib/parts', 'kit/shim': './lib/shim.js', constants: './lib/sizes' }"
    write(project, {"vite.config.js": f"export default {{ resolve: {{ alias: {alias} }} }};"})
    code = "import a from '@parts/a'; import b from 'kit/shim'; import c from 'kit/c';"
    code += "import { WIDTH } from 'constants'; import * as sizes from 'constants'; sizes.HEIGHT;"
    assert check("src/a.js", code) == [("error", "kit/c")]


def test_an_advised_export_is_fixed_and_a_namesake_only_suggested(check, agent, project):
    code = "import { start, moved } from 'kit';\nstart({ mode: `${moved}` });\n"
    assert check("a.ts", code, "--fix", "--unsafe-fixes") == [("error", "moved")]
    assert (project / "a.ts").read_text() == code.replace("start", "open")
    assert "Import it from kit/extra." in agent("check", "a.ts").out


def test_another_version_and_its_history_come_from_the_registry(agent, project):
    write(project, {"a.ts": "import { enableES5 } from 'immer';"})
    assert agent("check", "--yes", "--with", "immer==9.0.21", "a.ts").code == 0
    assert "it left after 9.0.21" in agent("check", "--with", "immer@10", "a.ts").out
    write(project, {"package.json": '{"dependencies": {"immer": "9.0.21"}}'})
    assert agent("upgrade", "--json", "immer==10.1.1").json["findings"][0]["line"] == 1
    [entry, *_] = agent("docs", "--json", "--package", "immer==10.1.1", "Immer.createDraft").json
    assert entry["signature"].startswith("createDraft<")


def test_a_file_that_does_not_parse_is_not_checked(check, agent, project):
    write(project, {"README.md": "```ts\nlet sketch = (;\n```", "a.ts": "let a = (;"})
    assert check("tool", "#!/usr/bin/env node\nrequire('kit').nope()") == [("error", "nope")]
    assert agent("check", "--exclude", "tool", ".").code == 3
    assert agent("check", "README.md").code == 0


def test_an_upgrade_minds_peers(agent, project):
    manifest = {"dependencies": {"preact": "10.0.0", "preact-render-to-string": "5.1.0"}}
    write(project, {"package.json": json.dumps(manifest)})
    run = agent("upgrade", "--json", "--fix", "preact==8.5.3")
    assert [each["kind"] for each in run.json["findings"]] == ["package-conflict"]
    assert not run.json["edits"]


@pytest.mark.parametrize("name", ["A.vue", "A.svelte"])
def test_a_components_script_is_checked_and_its_template_keeps_its_names(check, project, name):
    page = '<p>{start}</p>\n<script lang="ts">import { %s } from "kit"; start()</script>\n'
    assert check(name, page % "nope") == [("error", "nope")]
    check(name, page % "start", "--fix", "--unsafe-fixes")
    assert (project / name).read_text() == page % "open as start"


@pytest.mark.skipif(not shutil.which("bwrap"), reason="It needs the sandbox.")
def test_an_upgrade_in_a_workspace_is_mended_and_proven_by_its_tests(agent, project):
    files = {
        "package.json": '{"workspaces": ["web"]}',
        "web/package.json": '{"name": "web", "dependencies": {"jwt-decode": "3.1.2"}}',
        "web/a.js": "const decode = require('jwt-decode')\ndecode('e30.e30.a')\n",
    }
    write(project, files)
    subprocess.run(["npm", "install", "--ignore-scripts", "--no-audit"], check=True)
    run = agent("upgrade", "jwt-decode==4.0.0", "--fix", "--yes", "--test", "node web/a.js")
    assert run.code == 0 and "require('jwt-decode').jwtDecode" in (project / "web/a.js").read_text()
    assert "4.0.0" in (project / "web/package.json").read_text()
    assert '"3.1.2"' in (project / "node_modules/jwt-decode/package.json").read_text()


def test_a_method_that_a_subclass_overrides_keeps_its_name(check, project):
    types = "export class User { dump(): string;\n"
    types += "/** @deprecated Renamed to `dump`. */ dict(): string; }"
    write(project / "node_modules/kit", {"a.d.ts": types})
    code = "import { User } from 'kit'; export const show = (user: User) => user.dict();"
    write(project, {"b.ts": "import * as k from 'kit'; class Shy extends k.User { dict() {} }"})
    assert check("a.ts", code, "--fix", "--unsafe-fixes") == [("warning", "dict")]
    write(project, {"b.ts": "import { show } from './a'; show;"})
    assert check("a.ts", code, "--fix") == []


def test_working_code_is_left_alone(check, project):
    """It inherits from Node, guards a name, uses a workspace, and has no equal successor."""
    types = "import { EventEmitter } from 'events'; export class Bus extends EventEmitter {}\n"
    types += "/** @deprecated Use {@link map}. */ export function pluck(key: string): void;\n"
    types += "export function map(change: () => void): void;"
    write(project / "node_modules/kit", {"a.d.ts": types})
    write(project, {"package.json": '{"workspaces": ["w"]}', "w/package.json": '{"name": "@me/w"}'})
    code = "import * as kit from 'kit'; import '@me/w'; new kit.Bus().emit('a'); kit.pluck('a');"
    code += "const bus = new kit.Bus(); if (bus.later) bus.later();"
    assert check("a.mjs", code, "--fix", "--unsafe-fixes") == [("warning", "pluck")]


def test_an_answer_gets_its_forgotten_import_and_is_run(check, agent, ollama, project):
    check("a.ts", "")
    write(project, {"package.json": '{"dependencies": {"kit": "2"}}'})
    ollama.will("```ts\nconst file: object = start();\nconsole.log(4711);\n```", *["Done."] * 3)
    flags = ["--run"] if shutil.which("node") and shutil.which("bwrap") else []
    found = agent("ask", "-m", "tiny:1b", "--json", *flags, "Show me kit at work.").json
    assert 'import { open } from "kit";' in found["answer"]  # The deprecated name is mended too.
    assert not flags or (found["run"]["status"], found["run"]["output"].strip()) == ("ran", "4711")


@pytest.mark.parametrize(
    ("code", "name", "is_flagged"),
    [
        ("var kit = { chunk() {} }; module.exports = kit;", "a.mjs", True),
        ("var kit = { chunk() {} }; module.exports = kit;", "a.ts", False),
        ("exports.chunk = () => {};", "a.mjs", False),
        ("module.exports = require('./other');", "a.mjs", False),
    ],
)
def test_node_takes_no_names_from_commonjs_that_lists_none(check, project, code, name, is_flagged):
    files = {"package.json": '{"version": "1.0.0"}', "index.js": code}
    write(project / "node_modules/old", files | {"index.d.ts": "export function chunk(): void;"})
    found = check(name, "import { chunk } from 'old'; chunk();")
    assert found == [("warning", "chunk")] * is_flagged


@pytest.mark.parametrize(
    ("use", "is_written"),
    [
        ("load()[0].name", False),
        ("let k: keyof ReturnType<typeof load>[0] = 'name'", False),
        ("load() && new Error().name", True),
    ],
)
def test_a_renamed_field_is_followed_by_its_type(agent, project, ollama, use, is_written):
    write(
        project,
        {
            "types.ts": "export interface User { name: string }",
            "store.ts": "import { User } from './types'; export declare function load(): User[];",
            "main.ts": f"import {{ load }} from './store';\n{use};",
        },
    )
    ollama.will(call("edit_file", path="types.ts", old="name", new="title"), *["Done."] * 4)
    done = agent("ask", "--edit", "--yes", "--json", "-m", "tiny:1b", "Go on.").json
    assert done["edits"][0]["written"] == is_written
    assert [(it["path"], it["line"]) for it in done["findings"]] == [("main.ts", 2)] * (
        not is_written
    )


@pytest.fixture
def trial(check, agent, ollama, project):
    """The model answers with this code, and tries it with this call."""
    if not (shutil.which("node") and shutil.which("bwrap")):
        pytest.skip("It needs Node and the sandbox.")
    check("a.ts", "")
    write(project, {"package.json": '{"dependencies": {"kit": "2"}}'})

    def run(code, call, *flags):
        ollama.will(*[f"```ts\n{code}\n```"] * 2)
        ollama.calls = [call]
        return agent("ask", "-m", "tiny:1b", "--json", "--effort=quick", *flags, "Go on.").json

    return run


@pytest.mark.parametrize(
    ("body", "call", "status", "output"),
    [
        ("return [x, '😀', typeof open];", "1", "ran", "[ 1, '😀', 'function' ]"),
        ("return x;", "1;\nf(x);\nconst x = 2", "ran", "1"),
        ("return (open() as any).write(x);", "1", "failed", "line 5: return (open() as any)"),
        ("try { (open() as any).write(); } catch { return 0; }", "1", "failed", "not a function"),
        ("return Missing.of(x);", "1", "unfinished", "your own Missing"),
        ("return x.trim();", "1", "raised", "x.trim is not a function"),
        ("throw 'no';", "1", "raised", "no"),
        ("return x;", "new Missing()", "loaded", "Missing is not defined"),
        ("return fetch(x);", "'http://127.0.0.1:9999'", "unfinished", "the network"),
        ("return process.env.TOKEN!.trim();", "1", "unfinished", "the variable TOKEN"),
    ],
)
def test_whose_fault_an_error_is(trial, body, call, status, output):
    head = "import { open } from 'kit';\nenum Mode { On }\nasync function f(x: any) {"
    run = trial(f"{head}\n{body}\n}}", f" {call};\nconsole.log(f(x));")["run"]
    assert run["status"] == status and output in run["output"]


def test_what_a_bundler_adds_to_import_meta_is_no_error(check, project):
    typings = {"package.json": '{"version": "1.0.0"}', "index.d.ts": "interface ImportMeta {a: 1}"}
    write(project / "node_modules/@types/node", typings)
    assert (
        check("a.ts", '/// <reference types="node" />\nexport const a = import.meta.env.A;') == []
    )


def test_code_that_is_not_run_has_its_types_checked(trial):
    code = "async function load() { return 'a'; }\nfunction f() { return load().trim(); }"
    found = trial(code, "", "--no-run")["findings"]
    assert [(each["kind"], each["line"]) for each in found] == [("type", 3)]


@pytest.mark.parametrize(
    ("head", "body", "is_added"),
    [
        ("", "return Kit.open(x);", True),
        ("#!/usr/bin/env node\n", "return Kit.open(x);", True),
        ("", "const Kit = { open: String }; return Kit.open(x);", False),
        ("const { id, ...Kit } = Object();\n", "return Kit.mode;", False),
        ("", "/* It does without Kit. */ return String(x);", False),
    ],
)
def test_a_default_import_of_the_examples_is_added(
    trial, agent, ollama, project, head, body, is_added
):
    usage = "# Open a thing\n```js\nimport Kit from 'kit';\nKit.open({ mode: 'r' });\n```\n"
    write(project / "node_modules/kit", {"README.md": usage})
    ollama.will(f"```typescript\n{head}function load(x) {{ {body} }}\n```")
    flags = "-m", "tiny:1b", "-x", "--effort=quick", "--no-run"
    answer = agent("ask", *flags, "Write load(x), which opens a thing with `kit`.").out
    assert answer.startswith(head + ("import Kit from" if is_added else "function"))


def test_where_file_names_ignore_case_a_search_still_finds_exports(
    agent, check, project, monkeypatch
):
    check("a.ts", "")
    start = subprocess.Popen

    def as_on_macos(command, **options):
        return start(
            [*command, *["--useCaseSensitiveFileNames=false"] * ("--api" in command)], **options
        )

    monkeypatch.setattr(subprocess, "Popen", as_on_macos)
    files = {"package.json": '{"version": "1.0.0", "types": "Lib/Main.d.ts"}'}
    files["Lib/Main.d.ts"] = "/** Bakes a pot in the oven. */\nexport function bake(): void;"
    write(project / "node_modules/kiln", files)
    write(project, {"package.json": '{"dependencies": {"kiln": "1"}}'})
    found = agent("docs", "--json", "--offline", "-l", "ts", "kiln: put a pot in the oven").json
    assert (found[0]["name"], found[0]["location"][-15:]) == ("kiln.bake", "Lib/Main.d.ts:2")
