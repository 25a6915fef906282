"""Turns a library's test into an example: each assertion becomes the expression that it tests."""

import ast
import re
import textwrap
from collections.abc import Iterable, Iterator

from agentcli.apis.examples.dialect import Statement, Test
from agentcli.languages.python.examples.statements import statements_in, statements_of
from agentcli.languages.python.syntax import callee, parse, source_of, strings

MAX_LENGTH = 2500
_TEST = re.compile(
    r"^( *)(?:@.*\n(?:\1[ )\]].*\n)*+\1){0,5}def test_?(\w*)\(([^()]*)\).*\n(?:\1 +.*\n|\n)*+", re.M
)
_UNFIT = re.compile(r"\b(?:pytest|unittest|mock|hypothesis|assert|del)\b|\.assert|\._[a-z]")
_SET_UP = ("setUp", "setup", "setup_method")


def tests_in(source: str) -> Iterator[Test]:
    """A test that takes a fixture cannot stand alone."""
    line, counted = 1, 0
    for test in _TEST.finditer(f"{source}\n"):
        line, counted = line + source.count("\n", counted, test.start()), test.start()
        decorators = test[0][: test.start(2) - test.start()]
        parameters = set(re.findall(r"(?:^|,)\s*(\w+)", test[3])) - {"self"}
        if len(test[0]) <= MAX_LENGTH and parameters <= set(re.findall(r"\w+", decorators)):
            yield Test(test[2].replace("_", " ").strip(), line, textwrap.dedent(test[0]).rstrip())


def parts_of(test: str, source: str) -> tuple[list[Statement], list[Statement]]:
    """Return the statements of the test's file that may set it up, and its own."""
    module, own = parse(source), parse(test)
    if isinstance(module, SyntaxError) or isinstance(own, SyntaxError):
        return [], []
    function = own.body[0]
    assert isinstance(function, ast.FunctionDef), "It was found by its `def`."
    set_up = [node for node in module.body if not _is_test(node)]
    for owner in (node for node in module.body if isinstance(node, ast.ClassDef)):
        methods = {node.name: node.body for node in owner.body if isinstance(node, ast.FunctionDef)}
        if function.name in methods:
            set_up += (node for name in _SET_UP for node in methods.get(name, ()))
    arguments = statements_in("\n".join(_first_arguments(function))) or []
    return [*_statements(set_up), *arguments], list(_statements(_unasserted(function.body)))


def _is_test(node: ast.stmt) -> bool:
    return getattr(node, "name", "").lower().startswith("test")


def _statements(nodes: Iterable[ast.stmt]) -> Iterator[Statement]:
    """Leave out what only a test would do. An attribute of `self` becomes a variable."""
    for node in nodes:
        text = source_of(node)
        if "self." in text and not re.search(r"\bdef |self\.(?:assert|fail|subTest)", text):
            yield from statements_in(text.replace("self.", "")) or ()
        elif not _UNFIT.search(text):
            yield from statements_of(node, text)


def _unasserted(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        match node:
            case ast.Assert(test):
                yield ast.Expr(_subject(test))
            case ast.Expr(ast.Call(_, [_, *_] as arguments) as call) if ".assert" in callee(call):
                if not re.search("Raises|Warns", callee(call)):
                    yield ast.Expr(_busiest(arguments[:2]))
            case ast.With([item, *_]) if re.search("raises|warns", callee(item.context_expr), re.I):
                pass
            case _:
                yield node


def _subject(test: ast.expr) -> ast.expr:
    match test:
        case ast.Compare(left, [ast.Eq() | ast.Is()], [right]):
            return _busiest([left, right])
        case ast.UnaryOp(ast.Not(), operand):
            return operand
    return test


def _busiest(sides: list[ast.expr]) -> ast.expr:
    """Return the side that is computed, and not the one that is expected."""
    computed = (ast.Call, ast.Attribute, ast.Name)
    return next(
        (it for it in sides if any(isinstance(n, computed) for n in ast.walk(it))), sides[0]
    )


def _first_arguments(function: ast.FunctionDef) -> Iterator[str]:
    """Yield an assignment for each parameter, from the first case of `parametrize`."""
    for decorator in function.decorator_list:
        match decorator:
            case ast.Call(_, [names, ast.List([case, *_]) | ast.Tuple([case, *_]), *_]):
                targets = re.findall(r"\w+", " ".join(strings(names)))
                values = getattr(case, "elts", []) if targets[1:] else [case]
                yield from (f"{a} = {source_of(b)}" for a, b in zip(targets, values, strict=False))
