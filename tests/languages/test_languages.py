import hashlib
import io
import tarfile

from hypothesis import given
from hypothesis import strategies as st

from agentcli.languages.declarations.reader import RUST, TYPESCRIPT, declarations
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
    assert docs("-l", "js", "serve static files")[0]["name"] == "Serving files"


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


def test_only_public_declarations_are_listed():
    assert [it.path for it in declarations(CRATE, RUST)] == [("Parser",), ("Parser", "from_str")]
    assert [it.path[-1] for it in declarations(TYPES, TYPESCRIPT)][2:] == ["strict", "nested"]


@given(st.lists(st.sampled_from((TYPES + CRATE).split("\n"))), st.sampled_from([RUST, TYPESCRIPT]))
def test_a_declaration_is_on_the_line_that_it_gives(lines, grammar):
    for found in declarations("\n".join(lines), grammar):
        assert found.path[-1] in lines[found.line - 1]
