"""Short descriptions of expressions, which can be cached and worked out later.

A term is a start followed by steps. The start is a global name or one of the constants below.
A step is the name of an attribute, or `CALL`. So `Session().get` is `("Session", CALL, "get")`.
"""

import ast
from collections.abc import Mapping

from agentcli.languages.python.inference.availability import tests_availability

Term = tuple[str, ...]

UNKNOWN, NONE, FLAG, SELF, CLS, CALL = "?", "None", "!", "<self>", "<cls>", "()"
ANNOTATED = ":"  # followed by an annotation
LITERAL = "="  # followed by the name of a built-in class
MAX_STEPS = 8

LITERAL_CLASSES: dict[type[ast.expr], str] = {
    ast.List: "list",
    ast.ListComp: "list",
    ast.Dict: "dict",
    ast.DictComp: "dict",
    ast.Set: "set",
    ast.SetComp: "set",
    ast.Tuple: "tuple",
    ast.JoinedStr: "str",
}


def term_of(node: ast.expr | None, local_terms: Mapping[str, Term]) -> Term:
    """Describe an expression. `local_terms` describes the local variables that it may use."""
    steps: list[str] = []
    if node and tests_availability(node):
        return (FLAG,)
    while isinstance(node, ast.Attribute | ast.Call):
        steps.append(node.attr if isinstance(node, ast.Attribute) else CALL)
        node = node.value if isinstance(node, ast.Attribute) else node.func
    term = (*_start_of(node, local_terms), *reversed(steps))
    return (UNKNOWN,) if term[0] == UNKNOWN or len(term) > MAX_STEPS else term


def _start_of(node: ast.expr | None, local_terms: Mapping[str, Term]) -> Term:
    match node:
        case None | ast.Constant(None):
            return (NONE,)
        case ast.Name(name):
            return local_terms.get(name, (name,))
        case ast.Constant(value) if value is not ...:
            return (LITERAL + type(value).__name__,)
        case _ if type(node) in LITERAL_CLASSES:
            return (LITERAL + LITERAL_CLASSES[type(node)],)
    return (UNKNOWN,)
