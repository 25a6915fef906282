"""Reads errors and deprecations from the output of tests, and follows the advice in them."""

import ast
import re
from collections.abc import Container, Iterator
from string import digits

from agentcli.base.text import one_line
from agentcli.check.documents import Document
from agentcli.check.findings import Finding, Span, TextEdit
from agentcli.languages.python.check.program import Program
from agentcli.languages.python.running.failures import places_in
from agentcli.languages.python.syntax import source_of

MAX_LINE_LENGTH = 600
_ERROR = re.compile(r"(?:E {1,8})?(?:\w+\.)*(\w*(?:Error|Exception|Warning)\b|assert\b):? ?(.*)")
_DEPRECATION = re.compile(
    r"\s*(\S.*?\.py):(\d{1,9}): (\w*(?:Deprecat|Future|Removed|Moved|Legacy|\d)\w*Warning): (.*)"
)
_INSTALLED = re.compile(r'(?:site|dist)-packages[/\\](\w+)[^:"]*\.py(?::\d|", line)')
_QUOTED = re.compile(r"""['"`]([^'"`\s]{1,40})['"`]|(?<=: )([\w.-]{1,40}?)(?=[.,]? |\.?$)""")
_ADVISED = re.compile(
    r"""(?:[Uu]se|mean|renamed to|replaced (?:by|with)) ['"`]([^'"`\s]{1,40})['"`]"""
    r"""|Did you mean ([\w.-]{1,40})\?"""
)


def failures_in(output: str, paths: Container[str]) -> Iterator[Finding]:
    place, library = None, ""
    for line in (line[:MAX_LINE_LENGTH] for line in output.split("\n")):
        if warning := _DEPRECATION.match(line):
            path, number, name, words = warning.groups()
            if path in paths:
                span = Span(int(number), 0, int(number), 0)
                yield Finding(path, span, name, "deprecated", "warning", f"{name}: {words}")
        elif found := [(path, number) for path, number in places_in(line) if path in paths]:
            place, library = found[0], ""
        elif inside := _INSTALLED.search(line):
            library = library or inside[1]
        elif place and (error := _ERROR.match(line)):
            name = "AssertionError" if error[1] == "assert" else error[1]
            span, message = Span(place[1], 0, place[1], 0), one_line(f"{name}: {error[2]}", 400)
            message += library and f" (raised inside {library})"
            yield Finding(place[0], span, name, "test-failure", "error", message)
            place = None


def with_advised_value(text: str, failure: Finding) -> str:
    """Follow "'H' is deprecated, use 'h'", if the failing statement has that string once.

    The file's other calls that pass the same string in the same way are changed too.
    """
    said = f"{failure.message} {failure.help}"
    if not (advice := _ADVISED.search(said)):
        return text
    new = advice[1] or advice[2]
    named = set(map("".join, _QUOTED.findall(said[: advice.start()]))) - {new}
    document = Document(failure.path, text, "source", "python")
    program = Program(document)
    uses = list(_string_arguments(program.tree))
    at_fault = {
        (place, value)
        for call, place, value, _ in uses
        if call.lineno <= failure.line <= (call.end_lineno or 0)
        if value in named or value.lstrip(digits) in named
    }
    if len(at_fault) != 1 or "\\" in new:
        return text
    place, value = at_fault.pop()
    old, edits = value if value in named else value.lstrip(digits), []
    for span in (program.span(use[3]) for use in uses if use[1:3] == (place, value)):
        written = document.lines[span.line - 1][span.column : span.end_column]
        start, found, end = written.rpartition(old)
        edits += [TextEdit(span, start + new + end)] if found and span.line == span.end_line else []
    return document.edited(edits).text


def _string_arguments(tree: ast.Module) -> Iterator[tuple[ast.Call, str, str, ast.expr]]:
    """Yield each call with a string argument, a key for the parameter, the string and its node."""
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        keywords = ((keyword.arg, keyword.value) for keyword in call.keywords)
        for parameter, node in (*enumerate(call.args), *keywords):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield call, f"{source_of(call.func)} {parameter}", node.value, node
