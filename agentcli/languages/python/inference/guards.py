"""The failures that a piece of code is ready for. A guarded reference is never an error."""

import ast

from agentcli.base.regex import lazy_regex
from agentcli.languages.python.syntax import callee, dotted

# A guard is one of these words, or `.name` after `hasattr(value, "name")`.
Guards = frozenset[str]

IMPORT, ATTRIBUTE, CALL, NAME, DEPRECATION = "import", "attribute", "call", "name", "deprecation"
NEVER_RUN = "never run"  # as in an annotation that is not evaluated: only a warning is due
NONE: Guards = frozenset()
ALL: Guards = frozenset({IMPORT, ATTRIBUTE, CALL, NAME, DEPRECATION})

_BY_EXCEPTION = {
    "ImportError": IMPORT,
    "ModuleNotFoundError": IMPORT,
    # Catching everything is the custom around optional imports. Elsewhere it only hides a fault.
    "Exception": IMPORT,
    "BaseException": IMPORT,
    "AttributeError": ATTRIBUTE,
    "TypeError": CALL,
    "NameError": NAME,
}
_EXPECTS = lazy_regex(r"suppress|raises|assertRaises\w*")
_EXPECTS_WARNING = lazy_regex(r"warns|deprecated_call|catch_warnings|assertWarns\w*")
_SKIPS = lazy_regex(r"skip\w*|xfail|expectedFailure")
_LEAVES = lazy_regex(r"_?exit|skip|skipTest|fail")


def of_handlers(handlers: list[ast.ExceptHandler]) -> Guards:
    return NONE.union(*(_of_exceptions(handler.type) for handler in handlers))


def of_context(manager: ast.expr) -> Guards:
    """Return what the body of `with suppress(...)`, `pytest.raises(...)` and the like expects."""
    if not isinstance(manager, ast.Call):
        return NONE
    name = _leaf(manager)
    if _EXPECTS_WARNING.fullmatch(name):
        return frozenset({DEPRECATION})
    if not _EXPECTS.fullmatch(name):
        return NONE
    if name != "suppress" and "Exception" in map(dotted, manager.args[:1]):
        return ALL  # A test that expects any failure.
    return NONE.union(*map(_of_exceptions, manager.args))


def is_skip(decorator: ast.expr) -> bool:
    """Return whether a decorator may keep a test from running, or expects it to fail."""
    return bool(_SKIPS.fullmatch(_leaf(decorator)))


def leaves(body: list[ast.stmt]) -> bool:
    """Return whether a block never reaches the statement after it."""
    match body[-1:]:
        case [ast.Return() | ast.Raise() | ast.Continue() | ast.Break()]:
            return True
        case [ast.Expr(ast.Call() as call)]:
            return bool(_LEAVES.fullmatch(_leaf(call)))
    return False


def _of_exceptions(node: ast.expr | None) -> Guards:
    if isinstance(node, ast.Tuple):
        return NONE.union(*map(_of_exceptions, node.elts))
    guard = _BY_EXCEPTION.get(dotted(node).rpartition(".")[2] if node else "Exception")
    return frozenset({guard}) if guard else NONE


def _leaf(node: ast.expr) -> str:
    return callee(node).rpartition(".")[2]
