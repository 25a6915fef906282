import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcli.languages.python.api.outliner import outline_of
from tests.support.environments import install
from tests.support.files import saved_as, write

CORE = '''\
import sys, warnings
from typing import overload
__all__ = ["Table", "load", "modern", "old_load", "quiet"]

class _Base:
    def fill(self, value=0, *, limit: int | None = None) -> "Table":
        """Fill the gaps.

        >>> table.fill(1)
        [1, 1]
        """

class _Text:
    def upper(self): "Shout."

class _Accessor:
    def __get__(self, instance, owner): ...

class Table(_Base, dict):
    """Rows and columns."""
    text = _Accessor("text", _Text)
    def __init__(self, rows):
        self.rows = rows

@overload
def load(path: str) -> Table: ...
@overload
def load(path: bytes) -> bytes: ...
def load(path):
    """Read a table from a file."""

def old_load(path):
    warnings.warn("old_load is deprecated; use load.", DeprecationWarning)

def quiet(copy=None):
    _check_copy_deprecation(copy)
    if copy is None:
        return
    warnings.warn("copy is deprecated", DeprecationWarning)

if sys.version_info >= (3, 12):
    def modern(new): ...
else:
    def modern(old): ...
'''
ACME = {
    "acme/__init__.py": "raise SystemExit\nfrom ._core import *\nfrom ._fast import speed\n"
    "from .circle import loop\nread = load",
    "acme/_core.py": CORE,
    "acme/circle.py": "from acme import loop\nclass Knot(Knot): ...",
    "acme/_fast.cpython-312-x86_64-linux-gnu.so": b"\x7fELF",
    "acme/_fast.pyi": "from os import getcwd\ndef speed(n: int, /) -> float: ...",
    "acme/broken.py": "def (",
}


@pytest.fixture(autouse=True)
def _acme(site):
    install(site, "acme_kit", "2.0", ACME)


@pytest.mark.parametrize(
    ("name", "signature"),
    [
        ("acme.Table", "acme.Table(rows)"),
        ("acme.Table.fill", "acme.Table.fill(value=0, *, limit: int | None = None) -> 'Table'"),
        ("acme.Table.text.upper", "acme.Table.text.upper()"),
        ("acme.Table.clear", "acme.Table.clear() -> None"),
        ("acme.Table.rows", None),
        (
            "acme.read()",
            "acme.read(path)\nacme.read(path: str) -> Table\nacme.read(path: bytes) -> bytes",
        ),
        ("acme.speed", "acme.speed(n: int, /) -> float"),
        ("acme.modern", "acme.modern(new)"),
        ("acme.loop", None),
        ("acme.circle.Knot", None),
    ],
)
def test_names_as_users_write_them(docs, name, signature):
    [entry] = docs(name)
    assert (entry["package"], entry["version"]) == ("acme-kit", "2.0")
    assert (entry["kind"], entry["signature"]) == ("api", signature)


def test_what_a_person_sees(registry, agent, site):
    run = agent("docs", "acme.Table.fill")
    assert run.code == 0
    assert all(it in run.out for it in ("acme-kit 2.0", ">>> table.fill(1)", "_core.py:6"))
    assert "(VIRTUAL_ENV)" in run.err


def test_only_a_warning_that_always_fires_is_a_deprecation(docs):
    assert docs("acme.old_load")[0]["deprecated"] == "old_load is deprecated; use load."
    assert docs("acme.quiet")[0]["deprecated"] is None


@pytest.mark.parametrize(
    ("decorator", "directive", "is_deprecated"),
    [
        ("@deprecated", None, True),
        ("@copy_docstring_and_deprecators(other)", None, False),
        ("@deprecated_instance_property", None, False),
        ("", "", True),
        ("", "Use other.", True),
        ("", ":func:`.f` is deprecated.", True),
        ("", "This function will go.", True),
        ("", "Passing a list to f is deprecated.", False),
        ("", "The :func:`.f` element now needs one argument.", False),
    ],
)
def test_a_name_that_stays_is_not_deprecated(docs, site, decorator, directive, is_deprecated):
    doc = "" if directive is None else f".. deprecated:: 1.0 {directive}"
    install(site, "old", "1.0", {"old.py": f"{decorator}\ndef f(): {doc!r}"})
    assert bool(docs("old.f")[0]["deprecated"]) == is_deprecated


def test_a_wrapper_has_the_docs_that_it_copies(docs, site):
    text = "class A:\n  def f(self): 'Draw.'\n@copy_docstring(A.f)\ndef f(): ..."
    install(site, "wrap", "1.0", {"wrap.py": text})
    assert docs("wrap.f")[0]["text"] == "Draw."


def test_a_dotted_name_that_is_nowhere_gets_only_guesses(registry, agent):
    run = agent("docs", "--json", "zzqqxx.fill")
    assert (run.code, {it["kind"] for it in run.json}) == (1, {"guess"})


@pytest.mark.parametrize("name", ["os.path.join", "time.sleep", "str.split", "itertools.batched"])
def test_the_standard_library(docs, name):
    [entry] = docs(name)
    assert (entry["package"], entry["version"]) == ("python", "3.12")
    assert entry["signature"].startswith(f"{name}(")


def test_a_compiled_function_has_its_docstring(docs):
    assert "Delay" in docs("time.sleep")[0]["text"]


@pytest.mark.parametrize("name", ["collections.Mapping", "acme._fast.getcwd", "acme._Base"])
def test_what_is_only_imported_for_types_or_not_exported_is_absent(docs, name):
    assert docs(name)[0]["kind"] == "absent"


def test_not_knowing_is_not_absence(agent, registry):
    run = agent("docs", "acme.broken.anything")
    assert (run.code, "may provide it at run time" in run.out) == (3, True)


@pytest.mark.parametrize("style", ["pth", "finder"])
def test_an_editable_install_is_always_current(docs, site, tmp_path, style):
    source = tmp_path / "src"
    files = {
        "pth": {"_mine.pth": f"import os; os.abort()\n{source}"},
        "finder": {"__editable___mine_finder.py": f"MAPPING = { {'mine': str(source / 'mine')} }"},
    }
    install(site, "my_app", "0.1", files[style])
    for name in ("first", "second_one"):
        write(source, {"mine/__init__.py": f"def {name}(): 'Peel a banana.'"})
        assert docs(f"mine.{name}")[0]["package"] == "my-app"
        assert docs("peel a banana")[0]["name"] == f"mine.{name}"


def test_namespace_and_stub_packages(docs, site):
    install(site, "corp_a", "1", {"corp/a/__init__.py": "def f(): ..."})
    install(site, "corp_b", "2", {"corp/b/__init__.py": "globals().update(g=print)"})
    install(site, "corp_stubs", "3", {"corp-stubs/b/__init__.pyi": "def g(x: int): ..."})
    assert docs("corp.a.f")[0]["package"] == "corp-a"
    assert (
        docs("corp.b.g")[0].items()
        >= {"package": "corp-b", "signature": "corp.b.g(x: int)"}.items()
    )


@pytest.mark.parametrize("query", ["fill", "table.FILL", "how do I fill gaps in an acme table?"])
def test_partial_names_and_questions(docs, query):
    assert docs(query, "-n", "1")[0]["name"] == "acme.Table.fill"


@saved_as
def test_the_project_s_dependencies_are_the_ones_searched(registry, agent, site, project, save):
    install(site, "other", "1", {"other.py": ""})
    write(project, {"requirements.txt": save("acme-kit\n")})
    assert "Looked in acme-kit 2.0, python 3.12." in agent("docs", "gaps").err


def test_no_match_and_bad_queries(agent):
    assert [agent("docs", it).code for it in ("zzyzx \"' OR *", " ", "x" * 1001)] == [1, 2, 2]


@pytest.mark.parametrize("kept", [0, 0.1, 0.9])
def test_damaged_caches_rebuild_themselves(docs, tmp_path, kept):
    first = docs("read a table from a file")
    for file in (tmp_path / "home" / "cache").glob("*/*"):
        data = file.read_bytes()
        file.write_bytes(data[: int(len(data) * kept)].ljust(len(data), b"\xff"))
    assert docs("read a table from a file") == first


def test_the_model_gets_a_compact_result(registry, use_tool):
    result = use_tool("search_docs", query="fill gaps")["result"]
    assert result.startswith(
        "From acme-kit 2.0:\n\n```\ntable.fill(1)\n```\nacme.Table.fill(value=0"
    )
    assert "\nFill the gaps." in result


@given(st.permutations(CORE.split("\n\n")), st.integers(0, len(CORE)))
def test_any_text_has_an_outline(blocks, cut):
    outline = outline_of("\n\n".join(blocks)[:cut].encode(), "acme", (3, 12))
    assert all(map(str.isidentifier, outline.top.members))


def test_a_class_that_type_checkers_see_as_an_alias_has_its_members(docs, site):
    source = (
        "if TYPE_CHECKING:\n    Size = int\nelse:\n    class Size(int):\n        def kb(self): ..."
    )
    install(site, "sizes", "1.0", {"sizes.py": source})
    assert [docs(f"sizes.Size.{name}")[0]["kind"] for name in ("kb", "bit_length")] == ["api"] * 2
