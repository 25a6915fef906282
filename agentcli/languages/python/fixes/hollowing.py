"""Empties the functions that a set of fixes cannot touch, since LibCST is slow on a large file."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence

from agentcli.check.documents import Document
from agentcli.check.findings import Finding
from agentcli.languages.python.bindings import statements_in
from agentcli.languages.python.syntax import Function, parse


def hollowed(document: Document, findings: Sequence[Finding]) -> str:
    """Return a source file's text with only the functions that have a finding or use its name.

    Every line that is left stays in its place.
    """
    lines, tree = list(document.lines), parse(document.text)
    if isinstance(tree, SyntaxError):
        return document.text
    names = {name for finding in findings for name in _names_of(finding, lines)}
    needed = re.compile(rf"\b(?:{'|'.join(['global', *names])})\b")
    places = {finding.line - 1 for finding in findings}
    for function in _functions(tree.body):
        first = function.body[0]
        body = range(first.lineno - 1, function.end_lineno or 0)
        indent = lines[body.start][: first.col_offset]
        is_plain = indent.isspace() and not getattr(first, "decorator_list", None)
        if is_plain and not any(at in places or needed.search(lines[at]) for at in body):
            lines[body.start : body.stop] = [f"{indent}pass", *[""] * (len(body) - 1)]
    return "\n".join(lines)


def _names_of(finding: Finding, lines: list[str]) -> list[str]:
    """Return the marked word, and the name that an import gives it."""
    marked = re.match(r"(\w*)(?:\s+as\s+(\w+))?", lines[finding.line - 1][finding.span.column :])
    return list(filter(None, marked.groups())) if marked else []


def _functions(body: Iterable[ast.stmt]) -> Iterator[Function]:
    for statement in statements_in(body):
        if isinstance(statement, Function):
            yield statement
        elif isinstance(statement, ast.ClassDef):
            yield from _functions(statement.body)
