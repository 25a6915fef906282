"""Syntax that is newer than the Python which runs the check."""

import ast
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcli.languages.python.newer_syntax import NewerSource
from agentcli.languages.python.syntax import MAX_NEWER_SYNTAX_SIZE, compile_error, parse, source_of
from tests.support.environments import install, make_venv

# Each uses `a.b` in or after the newer syntax.
NEWER = [
    ((3, 12), "def f[T](x: T): return a.b"),
    ((3, 12), "@d(f'{x}')\nasync def f[T: a.b, *Ts, **P,](x): pass"),
    ((3, 12), "class Ç[\n  É: (int, 'é'),  # one ]\n\n  U,\n](a.b): pass"),
    ((3, 12), "type X = a.b"),
    ((3, 12), "if x: type \\\n  X[T] = list[T]; type type = a.b"),
    ((3, 12), 'f"é{x["é"]} {a.b}"'),
    ((3, 12), "f'{f'{f'{a.b!r:>{width}}'}'}'"),
    ((3, 12), "f'{'\\n'.join(a.b)}'"),
    ((3, 12), "f'{x  # it's }\n\n + a.b = }'"),
    ((3, 12), "('one'  # and\n rf'\\{x['}']}{{' f'\\N{DOLLAR SIGN}{a.b:%H:%M}')"),
    ((3, 12), "f'{x != y, [z for z in x['k']], (lambda: a.b)}'"),
    ((3, 13), "class C[T = a.b, *Ts = *tuple[int], **P = [int]]: pass"),
    ((3, 14), "try: pass\nexcept KeyError, a.b: pass"),
    ((3, 14), "try: pass\nexcept* KeyError, \\\n  OSError,: a.b"),
    ((3, 14), "t'{a.b!r:>3}' rt'''\n{x}'''"),
    ((3, 15), "if x:\n    lazy import a\n    lazy from . import c\n    a.b"),
    ((3, 15), "[*a.b for a in x]"),
    ((3, 15), "sum(*a.b for a in x)"),
    ((3, 15), "{**a.b for a in x}"),
]


def nodes(node):
    """Walk a tree with its type parameters, which Python 3.11 does not know as fields."""
    yield node
    for value in vars(node).values():
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST):
                yield from nodes(child)


@pytest.mark.parametrize(("version", "source"), NEWER)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_names_keep_their_places(version, source, line_end):
    source = f"é = 'é'\n{source}\nlast.one\n"
    tree = parse(source.replace("\n", line_end), version)
    found = [node for node in nodes(tree) if isinstance(node, ast.Name | ast.Attribute)]
    segments = [ast.get_source_segment(source, node) for node in found]
    assert {"a.b", "last.one"} <= set(segments)
    for node, segment in zip(found, segments, strict=True):
        assert segment.endswith(node.id if isinstance(node, ast.Name) else f".{node.attr}")


@pytest.mark.parametrize(("version", "source"), NEWER)
def test_it_is_a_fault_only_before_its_version(version, source):
    assert isinstance(parse(source), ast.Module)
    assert compile_error(source, "a.py") is None
    if version > sys.version_info:
        fault = parse(f"\n\n{source}", (3, version[1] - 1))
        assert f"needs Python 3.{version[1]}, not 3.{version[1] - 1}" in fault.msg
        assert fault.lineno >= 3


@pytest.mark.parametrize(("version", "source"), NEWER)
def test_a_real_fault_after_it_is_the_one_reported(version, source):
    line = source.count("\n") + 2
    for fault in ("x = = 1", "x = (1", "x = 'open", "print 'old'"):
        assert parse(f"{source}\n{fault}\n", version).lineno == line
    assert compile_error(f"{source}\nreturn\n", "a.py").lineno == line


@pytest.mark.parametrize(
    "source",
    [
        "def f[](): pass",
        "def f[T U](): pass",
        "def f[1](): pass",
        "def f[T,,](): pass",
        "def f[*T: int](): pass",
        "def f[T = ](): pass",
        "class C[T: a b]: pass",
        "type X = Y = Z",
        "x: type X = Y",
        "type if = 1",
        "f'{}'",
        "f'{a b}'",
        "f'{a!z}'",
        "f'{a'",
        "f'a}'",
        "f'\\N{NO SUCH NAME}{a}'",
        "b'a' f'{a['b']}'",
        "t'a' 'b'",
        "try: pass\nexcept A, B as error: pass",
        "[**a for a in b]",
        "lazy import",
    ],
)
def test_what_no_version_accepts_stays_a_fault(source):
    assert isinstance(parse(source), SyntaxError)


def test_type_parameters_and_aliases_are_declared():
    function, alias = parse("def f[T: int = bool, *Ts, **P](): pass\ntype X[K] = list[K]").body
    kinds = [(type(node).__name__, node.name) for node in function.type_params]
    assert kinds == [("TypeVar", "T"), ("TypeVarTuple", "Ts"), ("ParamSpec", "P")]
    assert (function.type_params[0].bound.id, function.type_params[0].default_value.id) == (
        "int",
        "bool",
    )
    assert (type(alias).__name__, alias.name.id, alias.type_params[0].name) == (
        "TypeAlias",
        "X",
        "K",
    )
    assert source_of(alias.value) == "list[K]"


def test_soft_keywords_and_text_that_look_newer_are_left_alone():
    old = "type = lazy = 1\ntype[x] = type(x)\ns = 'def f[T](): f\"{'  # type X = (\nf(*a, b)\n"
    assert list(map(ast.dump, parse(f"{old}type X = 1").body[:-1])) == list(
        map(ast.dump, ast.parse(old).body)
    )


def test_bytes_follow_their_declared_encoding():
    source = "# coding: latin-1\ntype Café = int\n"
    for data in (source.encode("latin-1"), source.partition("\n")[2].encode("utf-8-sig")):
        assert parse(data).body[0].name.id == "Café"


def test_limits_give_a_fault_and_no_exception():
    assert isinstance(parse("x = " + "f'{" * 5000), SyntaxError)
    assert isinstance(parse("type X = " + "[" * 5000), SyntaxError)
    if sys.version_info < (3, 12):
        assert isinstance(parse("type X = int\n" + "#" * MAX_NEWER_SYNTAX_SIZE), SyntaxError)


def test_a_plain_fault_does_not_load_the_slow_path():
    program = (
        "import sys; from agentcli.languages.python.syntax import parse; parse('print \"a\"'); "
        "sys.exit(any('newer_syntax' in name or 'libcst' in name for name in sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


STRING_PIECES = ["a", "é", " ", "{{", "}}", "\\n", "\\\\", "\\x41", "#", ":", '"', "{a}", "{a.b!r}"]
STRING_PIECES += ["{a = }", "{a:>{b}}", '{a["}"]}', "{a != b}", "{a, b}", "{(a := 1)}", "{a=:3}"]


@given(st.sampled_from(["f", "rf", "Fr"]), st.lists(st.sampled_from(STRING_PIECES), max_size=8))
def test_f_strings_mean_what_they_mean_to_python(prefix, pieces):
    source = f"x = 'a' {prefix}'{''.join(pieces)}'"
    assert ast.dump(NewerSource(source).tree()) == ast.dump(ast.parse(source))


FRAGMENTS = "def class type lazy import except for in as f' t' ' \" { } [ ] ( ) * ** , : = ! # é X"


@given(st.sampled_from(NEWER), st.data())
def test_damaged_source_gives_a_tree_or_a_fault(sample, data):
    source = sample[1]
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(source)))
        added = data.draw(st.sampled_from([*FRAGMENTS.split(), "", " ", "\n", "\\"]))
        source = source[:start] + added + source[start + data.draw(st.integers(0, 3)) :]
    parsed = parse(source)
    assert isinstance(parsed, ast.Module) or "nested too deeply" not in parsed.msg


LIBRARY = """\
type Key = str | int
class Box[T = int]:
    def label(self) -> str: return t"{self}".strings[0]
def pack[T](item: T) -> Box[T]: ...
"""
PROGRAM = """\
import boxes
type Pair[K] = tuple[K, boxes.Key, Later]
class Later[T]: ...
def show[T](item: T, é: dict) -> T:
    try:
        print(f"{é["é"]} {boxes.invented_one}", t"{item}".interpolations)
    except KeyError, OSError:
        boxes.pack(item, invented_two=1)
    return [*part for part in item], {**part for part in item}, Pair
"""


def test_a_program_and_its_library_are_checked(agent, project, tmp_path):
    install(make_venv(tmp_path / "new", "3.15"), "boxes", "1.0", {"boxes.py": LIBRARY})
    (project / "show.py").write_text(PROGRAM, encoding="utf-8")
    run = agent("check", "--json", "--offline", "--python", tmp_path / "new", "show.py")
    lines = PROGRAM.splitlines()
    marked = [
        lines[finding["line"] - 1][finding["column"] - 1 : finding["end_column"] - 1]
        for finding in run.json["findings"]
    ]
    assert (marked, run.code) == (["invented_one", "invented_two"], 1)
