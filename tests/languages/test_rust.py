import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcli.base.grammars import captures, syntax_tree
from agentcli.languages.rust.uses import uses_in
from tests.support.files import write

BOATS = {
    "Cargo.toml": '[package]\nname = "boats"\nversion = "1.2.0"',
    "src/lib.rs": "mod hull;\npub mod made;\npub use self::hull::{Boat as Ship, Rig::*};\n"
    'pub use absent::Oar;\n#[deprecated(note = "Use Ship.")]\npub fn raft() {}\n',
    "src/hull/mod.rs": "pub struct Boat;\npub enum Rig { Sloop }\n"
    "impl Default for Boat {\n    /// A small one.\n    fn default() -> Self { Boat }\n}\n"
    "#[macro_export]\nmacro_rules! sail { () => {} }\n",
    "src/made.rs": "other::generate!();\ncfg_net! { pub fn radio() {} }\n",
}


@pytest.fixture(autouse=True)
def _crate(project):
    write(project / "vendor/boats", BOATS)
    manifest = (
        '[package]\nname = "app"\n[dependencies]\nships = { package = "boats", version = "1" }'
    )
    write(
        project, {"Cargo.toml": manifest, ".cargo/config.toml": "[source.a]\ndirectory = 'vendor'"}
    )


@pytest.mark.parametrize(
    ("code", "findings", "is_checked"),
    [
        ("use ships::{self, Ship, Sloop, Oar, sail, made::radio};", [], True),
        ("use ships::{Ship, Boat};", [("missing-name", "ships::Boat")], True),
        ("fn f() { use ships::hul::*; }", [("missing-name", "ships::hul")], True),
        ("use ships::raft as r;", [("deprecated", "ships::raft")], True),
        ("use ships::made::Anything;", [], False),
        ("#[cfg(old)]\nuse ships::Boat;", [], False),
        ("mod ships {}\nuse ships::Boat;", [], True),
    ],
)
def test_use_paths_are_followed(agent, project, code, findings, is_checked):
    write(project, {"src/main.rs": code})
    found = agent("check", "--json", "src").json
    assert [(each["kind"], each["name"]) for each in found["findings"]] == findings
    assert (not found["unchecked"][1:]) == is_checked


def test_docs_follow_re_exports_to_a_trait_s_method(docs):
    assert docs("ships::Ship::default")[0]["text"] == "A small one."


def paths(tree):
    if isinstance(tree, str):
        return tree, [(tree,)]
    parts = list(map(paths, tree))
    text = "m::{" + ", ".join(text for text, _ in parts) + "}"
    return text, [("m", *path) for _, own in parts for path in own]


@given(st.recursive(st.sampled_from("abc"), lambda inner: st.lists(inner, max_size=3)))
def test_any_tree_of_uses_gives_its_paths(tree):
    text, expected = paths(tree)
    root = syntax_tree("a.rs", f"use {text};".encode())
    [node] = captures("a.rs", "(use_declaration argument: (_) @it)", root)
    assert [use.path for use in uses_in(node)] == expected
