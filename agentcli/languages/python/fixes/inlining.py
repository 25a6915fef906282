"""Plans fixes that are expressions: a library's own recipe, or a small old function's body."""

import ast
import re
from collections.abc import Callable, Container
from copy import deepcopy

from msgspec import Struct

from agentcli.languages.python.api.api import Api
from agentcli.languages.python.api.signature import Signature
from agentcli.languages.python.fixes.forwarding import is_literal
from agentcli.languages.python.fixes.names import module_to_import, public_name
from agentcli.languages.python.syntax import dotted

HOLE = re.compile(r"__hole(\d+)__")
# These bind names, or leave a part unevaluated.
_NOT_INLINED = (
    ast.Lambda | ast.comprehension | ast.NamedExpr | ast.JoinedStr | ast.Starred | ast.Yield
) | (ast.IfExp | ast.BoolOp | ast.Await | ast.YieldFrom)


class Expression(Struct):
    """Code whose plain names are parameters, and whose other names are public and in full."""

    text: str
    modules: dict[str, str]  # for each full name, the module to import
    signature: Signature = Signature()  # of the old function, with a method's `self`


def portable(
    node: ast.expr, parameters: Container[str], api: Api, full_name: Callable[[str], str]
) -> Expression | None:
    """Return a library's expression as a user's program could write it, if it can."""
    if any(isinstance(part, _NOT_INLINED) for part in ast.walk(node)):
        return None
    modules = {}

    class Speller(ast.NodeTransformer):
        def visit(self, part: ast.AST) -> ast.AST:
            name = dotted(part) if isinstance(part, ast.Name | ast.Attribute) else ""
            if name and name == ast.unparse(part) and name.partition(".")[0] not in parameters:
                if not (public := public_name(api, full_name(name))):
                    raise LookupError(name)
                modules[public] = module_to_import(api, public)
                return ast.parse(public, mode="eval").body
            if isinstance(part, ast.Attribute) and part.attr.startswith("_"):
                raise LookupError(part.attr)
            return self.generic_visit(part)

    try:
        return Expression(ast.unparse(Speller().visit(deepcopy(node))), modules)
    except LookupError:
        return None


def with_holes(expression: Expression, call: ast.Call, is_method: bool) -> str:
    """Return the expression with a hole for each value of the call.

    Return "" unless it evaluates each of them once, and in the order of the call.
    """
    if any(isinstance(argument, ast.Starred) for argument in call.args):
        return ""
    first, count = int(not is_method), len(call.args) + 1
    keywords = {keyword.arg or "": index for index, keyword in enumerate(call.keywords, count)}
    signature = expression.signature
    try:
        given = signature.bind(range(first, count), keywords)
    except TypeError:
        return ""
    tree = ast.parse(expression.text, mode="eval")
    for name in (node for node in ast.walk(tree) if isinstance(node, ast.Name)):
        if isinstance(given.get(name.id), int):
            name.id = f"__hole{given[name.id]}__"
        elif parameter := signature.by_name.get(name.id):
            default = parameter.default
            if not is_literal(default) or default[0] in "[{":  # All calls shared that one object.
                return ""
            name.id = f"({parameter.default})"
    text = ast.unparse(ast.parse(ast.unparse(tree)))
    holes = list(map(int, HOLE.findall(text)))
    return text if holes and holes == list(range(first, count + len(keywords))) else ""
