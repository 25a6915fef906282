"""Finds what decides whether a test passes or is skipped."""

import ast
import re
from functools import lru_cache

from agentcli.check.documents import Document
from agentcli.check.spans import Span
from agentcli.languages.python.check.program import Program
from agentcli.languages.python.syntax import callee

_JUDGES = re.compile(
    r"_?assert\w*|fail(?:If\w*|Unless\w*)?|raises|warns|expect(?:edFailure)?"
    r"|(?:importor)?skip(?:[Ii]f|Unless|Test)?|xfail|SkipTest"
)


@lru_cache(maxsize=256)
def assertions_in(document: Document) -> list[Span]:
    program = Program(document)
    found: list[ast.stmt | ast.expr] = []
    for node in ast.walk(program.tree):
        if isinstance(node, ast.Assert) or (isinstance(node, ast.Call) and _judges(node)):
            found.append(node)
        found += (each for each in getattr(node, "decorator_list", ()) if _judges(each))
    return sorted(set(map(program.extent, found)))


def _judges(node: ast.expr) -> bool:
    function = node.func if isinstance(node, ast.Call) else node
    name = function.attr if isinstance(function, ast.Attribute) else callee(node)
    return bool(_JUDGES.fullmatch(name))
