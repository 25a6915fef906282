"""Reads the declarations of a TypeScript, JavaScript or Rust file, line by line.

Published code is formatted, so indentation shows what belongs to what, and no parser is needed.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from agentcli.base.text import one_line

MAX_LINE_LENGTH = 2000  # A longer line is minified code.
MAX_SIGNATURE_LINES = 15


@dataclass(frozen=True)
class Grammar:
    """The patterns that find one language's declarations. All but `comment` capture a `name`."""

    declaration: re.Pattern[str]
    container: re.Pattern[str]
    member: re.Pattern[str]  # counts only directly inside a container
    comment: re.Pattern[str]  # captures a line of documentation


@dataclass(frozen=True)
class Declaration:
    path: tuple[str, ...]
    signature: str
    doc: str
    line: int


TYPESCRIPT = Grammar(
    declaration=re.compile(
        r"(?:(?:(?:export|declare|default|abstract|async) )+"
        r"(?:function\*?|class|interface|type|const enum|enum|const|let|var) "
        r"|(?:module\.)?exports\.(?=\w+ = [^v])|(?:function|class|interface) (?=.*[;{(]$))"
        r"(?P<name>[\w$]+)"
    ),
    container=re.compile(r"(?:\w+ )*(?:class|interface) (?P<name>[\w$]+)(?!.*\}\s*;?$)"),
    member=re.compile(
        r"(?:(?:static|readonly|public|async|get) )*(?P<name>[A-Za-z$][\w$]*)\??[(<:]"
    ),
    comment=re.compile(r"(?:/\*\*|\*(?!/))? ?(.*?)\s*(?:\*/)?"),
)
RUST = Grammar(
    declaration=re.compile(
        r"(?:pub (?:(?:async|unsafe|const(?= \w+ \w)) )*(?:fn|struct|enum|trait|type|const|static)"
        r"|macro_rules!) (?P<name>\w+)"
    ),
    container=re.compile(r"(?:pub trait |impl(?:<.*?>)? (?!.* for ))(?P<name>\w+)(?!.*\}$)"),
    member=re.compile(r"(?:async |unsafe )*fn (?P<name>\w+)"),
    comment=re.compile(r"/// ?(.*)"),
)


def declarations(text: str, grammar: Grammar) -> Iterator[Declaration]:
    """Yield the public declarations of a file, each with its doc comment."""
    lines = [line if len(line) <= MAX_LINE_LENGTH else "" for line in text.split("\n")]
    doc: list[str] = []
    container = _Container()
    in_comment = False
    for index, raw in enumerate(lines):
        line, indent = raw.strip(), len(raw) - len(raw.lstrip())
        in_comment |= line.startswith("/**")
        if in_comment or line.startswith("///"):
            doc += [match[1]] if (match := grammar.comment.fullmatch(line)) else []
            in_comment &= "*/" not in line
        elif line and not line.startswith(("#[", "//", "where", "{")):
            if path := container.path_of(line, indent, grammar):
                yield Declaration(path, _signature(lines, index), "\n".join(doc).strip(), index + 1)
            doc = []


class _Container:
    """Tracks the class, interface, trait or `impl` that the current line is in."""

    def __init__(self) -> None:
        self._name = ""
        self._has_public_members = False
        self._indent = 0
        self._member_indent = 0

    def path_of(self, line: str, indent: int, grammar: Grammar) -> tuple[str, ...]:
        """Take the next line. Return the path of the name that it declares, or `()`."""
        if indent <= self._indent:
            self._name = ""
        found = grammar.declaration.match(line)
        if self._name:
            self._member_indent = min(self._member_indent or indent, indent)
            found = found or (grammar.member.match(line) if self._has_public_members else None)
            return (self._name, found["name"]) if found and indent == self._member_indent else ()
        if opened := grammar.container.match(line):
            self._name, self._indent, self._member_indent = opened["name"], indent, 0
            self._has_public_members = not line.startswith("impl")
        return (found["name"],) if found else ()


def _signature(lines: list[str], start: int) -> str:
    text = ""
    for line in lines[start : start + MAX_SIGNATURE_LINES]:
        text += "" if line.lstrip().startswith(("/", "*")) else f" {line.strip()}"
        if text.count("(") <= text.count(")") and not text.endswith(("<", "=")):
            break
    return one_line(re.sub(r"\s*[{;]\}?$", "", text).replace("( ", "(").replace(", )", ")"), 400)
