import hashlib
import io
import tarfile

from hypothesis import given
from hypothesis import strategies as st

from agentcli.languages.typescript.compiler.install import VERSION
from agentcli.languages.typescript.docs.declarations import declarations
from tests.support.files import write
from tests.support.server import Reply

TYPES = """\
/**
 * Makes a router.
 * @deprecated Use App.
 */
export declare function router(
    options?: Options,
): Router;
export interface Options {
    /** Whether case matters. */
    strict?: boolean;
    nested: {
        inner: string;
    };
}
"""
KIT = {
    "package.json": '{"version": "1.2.0"}',
    "README.md": "# kit\nSmall.\n## Serving files\n```sh\n# no heading\n```\nUse static folders.",
    "index.d.ts": TYPES,
}
CRATE = """\
//! Parses widgets.
/// A parser.
#[derive(Debug)]
pub struct Parser {
    depth: u8,
}
impl<'a> Parser {
    /// Reads one widget from text.
    pub fn from_str(text: &str) -> Result<Self> {
        fn helper() {}
    }
    fn private(&self) {}
}
"""


def test_an_installed_npm_package(docs, project):
    write(project / "node_modules/kit", KIT)
    write(project, {"package.json": '{"dependencies": {"kit": "^1"}}'})
    entry = docs("-l", "typescript", "kit.router")[0]
    assert entry["signature"] == "export declare function router(options?: Options): Router"
    assert (entry["version"], entry["deprecated"]) == ("1.2.0", "Use App.")
    assert docs("-l", "js", "does case matter")[0]["name"] == "kit.Options.strict"
    assert docs("-l", "js", "serve static files")[0]["name"] == "kit > Serving files"


def test_another_version_comes_from_its_tarball(docs, registry):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as tarball:
        member = tarfile.TarInfo("package/index.d.ts")
        member.size = len(TYPES)
        tarball.addfile(member, io.BytesIO(TYPES.encode()))
    registry.routes["/kit.tgz"] = Reply(data.getvalue())
    dist = {
        "tarball": f"{registry.url}/kit.tgz",
        "shasum": hashlib.sha1(data.getvalue()).hexdigest(),
    }
    registry.add_npm("kit", "0.9.0", "2.0.0", dist=dist)
    entry = docs("-l", "js", "--package", "kit==0.9.0", "router")[0]
    assert (entry["version"], entry["location"]) == ("0.9.0", "kit.tgz/index.d.ts:5")


def test_the_locked_version_of_a_crate(docs, project, tmp_path):
    for version in ("1.0.0", "1.1.0"):
        write(tmp_path / f"user/.cargo/registry/src/i/wid-get-{version}", {"src/lib.rs": CRATE})
    write(project, {"Cargo.lock": '[[package]]\nname = "wid-get"\nversion = "1.0.0"'})
    entry = docs("-l", "rust", "wid_get::Parser::from_str")[0]
    assert entry["signature"] == "pub fn from_str(text: &str) -> Result<Self>"
    assert (entry["version"], entry["text"]) == ("1.0.0", "Reads one widget from text.")


def test_with_nothing_to_look_in_the_outcome_is_unknown(agent, site):
    assert agent("docs", "-l", "rust", "parse widgets").code == 3


@given(st.lists(st.sampled_from((TYPES + CRATE).split("\n"))))
def test_a_declaration_is_on_or_after_the_line_that_it_gives(lines):
    for found in declarations("a.d.ts", "\n".join(lines)):
        assert found.path[-1] in "\n".join(lines[found.line - 1 :])


def test_without_the_compiler_a_check_is_incomplete(agent, project, ollama):
    write(project, {"a.py": "import json", "b.js": "require('kit')", "film.ts": b"\0\xff" * 99})
    whole = agent("check", "--json", ".")
    assert (whole.code, whole.json["complete"]) == (3, False) and "check --yes" in whole.err
    assert agent("check", "b.js").code == 3
    ollama.will("```js\nrequire('node:fs').readFileSync('a');\n```")
    answered = agent("ask", "--strict", "Go on.")
    assert answered.code == 3 and "✓" not in answered.err


def test_a_compiler_with_another_hash_is_refused(agent, project, registry):
    registry.routes["/tsc.tgz"] = Reply(b"other")
    dist = {"tarball": f"{registry.url}/tsc.tgz", "shasum": hashlib.sha1(b"other").hexdigest()}
    for machine in ("linux-x64", "linux-arm64", "darwin-arm64", "darwin-x64", "win32-x64"):
        registry.add_npm(f"@typescript/typescript-{machine}", VERSION, dist=dist)
    write(project, {"a.ts": "export {}"})
    run = agent("check", "--yes", "a.ts")
    assert run.code == 3 and "does not match the hash" in run.err
