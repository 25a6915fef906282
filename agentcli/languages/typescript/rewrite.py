"""Cuts out the statement that a finding lies in, and puts a model's version in its place."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from agentcli.base.errors import UsageError
from agentcli.base.markdown import main_code
from agentcli.check.documents import Document
from agentcli.check.findings import Finding
from agentcli.check.spans import TextEdit
from agentcli.languages.typescript.script import Script, script_of

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_LINES = 40
_BLOCKS = ("program", "statement_block", "class_body")
_HIDES = re.compile(r"\bcatch\b|@ts-(?:ignore|nocheck|expect-error)|\bas any\b|\?\.\(")


class ScriptRewrite:
    """The part is the largest statement around the finding that is short enough."""

    def __init__(self, document: Document, finding: Finding) -> None:
        self.text = document.text
        self._script = script = script_of(document)
        block, self._part = script.tree, script.tree
        while self._part is script.tree or _length(self._part) > MAX_LINES:
            around = (it for it in block.named_children if _holds(it, finding.line))
            if not (inner := next(around, None)):
                raise UsageError("That code is too long to be written anew.")
            self._part, block = inner if block.type in _BLOCKS else self._part, inner
        self._imports = _imports_of(script)

    def parts(self) -> Iterator[str]:
        script, code = self._script, self._code
        words = set(re.findall(r"[\w$]+", code))
        used = (it for it in script.imports if words & it.bindings.keys())
        imports = (self._imports.get(source.module) for source in used)
        lines = dict.fromkeys(script.written(it) for it in imports if it and it != self._part)
        yield "\n".join([*lines, "", code]).lstrip("\n")

    def replace(self, answer: str) -> None:
        script, part = self._script, self._part
        is_method = part.parent is not None and part.parent.type == "class_body"
        new = script_of(replace(script.document, text=main_code(answer), path=None), script.suffix)
        imports, code, edits = _imports_of(new), new.source, []
        for module, node in imports.items() if part not in self._imports.values() else ():
            line, old = new.source[node.start_byte : node.end_byte], self._imports.get(module)
            span = script.span_of(old) if old else script.span(*[script.tree.start_byte] * 2)
            edits.append(TextEdit(span, line if old else f"{line}\n"))
            code = code.replace(line, "", 1)
        code = code.strip()
        if (new.tree.has_error and not is_method) or not 0.5 <= len(code) / len(self._code) <= 3:
            raise UsageError("Write only that code again, and change only what must change.")
        if len(_HIDES.findall(code)) > len(_HIDES.findall(self._code)):
            raise UsageError("Do not hide the error.")
        edits.append(TextEdit(script.span_of(part), textwrap.indent(code, self._margin).lstrip()))
        self.text = script.document.edited(edits).text

    @property
    def _margin(self) -> str:
        line = self._script.document.lines[self._part.start_point.row]
        return line[: len(line) - len(line.lstrip())]

    @property
    def _code(self) -> str:
        written = self._script.source[self._part.start_byte : self._part.end_byte]
        return textwrap.dedent(self._margin + written)


def _imports_of(script: Script) -> dict[str, Node]:
    """Return the short statement at the top level that imports each module."""
    return {
        source.module: statement
        for source in script.imports
        for statement in script.tree.named_children
        if statement.start_byte <= source.node.start_byte < statement.end_byte
        if source.bindings and "function" not in script.written(statement)
    }


def _holds(node: Node, line: int) -> bool:
    return node.start_point.row < line <= node.end_point.row + 1 and node.type != "comment"


def _length(node: Node) -> int:
    return node.end_point.row - node.start_point.row + 1
