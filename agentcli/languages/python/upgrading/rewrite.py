"""Cuts out the functions that a finding concerns, and puts a model's versions in their place."""

import ast
import textwrap
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from agentcli.base.errors import UsageError
from agentcli.check.documents import Document
from agentcli.check.findings import Finding
from agentcli.languages.python.bindings import blocks_of, names_bound_by, parameters_of
from agentcli.languages.python.check.program import Program
from agentcli.languages.python.editing.splicing import (
    Module,
    docstring_lines,
    globals_of,
    replacement,
    with_changes,
)
from agentcli.languages.python.fixes.layout import Layout
from agentcli.languages.python.fixes.moved_imports import removal_of_name
from agentcli.languages.python.syntax import Function
from agentcli.languages.python.upgrading.faithful import Faults

MAX_LINES = 40  # Of a longer function, only the statement at fault is written anew.
_Import = ast.Import | ast.ImportFrom


class PythonRewrite:
    """For a broken import, the import goes, and the parts are all that use its name.

    The `others` are the file's other findings, which a part may mend along the way.
    """

    def __init__(self, text: str, finding: Finding, others: Sequence[Finding]) -> None:
        self.text = text
        file, lines = Module(text), [finding.line]
        self._broken_import = name = ""
        document = Document(finding.path, text, "source", "python")
        if alias := _alias_at(file, finding):
            statement, name = alias
            self._broken_import = ast.unparse(statement)
            self.text = document.edited(removal_of_name(Layout(document), finding.span)).text
            file = Module(self.text)
            names = (node for node in ast.walk(file.tree) if isinstance(node, ast.Name))
            lines = [
                node.lineno for node in names if isinstance(node, ast.Name) and node.id == name
            ]
        starts = sorted({_part_at(file.tree.body, line).lineno: line for line in lines}.values())
        if not alias and isinstance(_part_at(file.tree.body, finding.line), _Import):
            raise UsageError("The fault lies in the module that is imported.")
        if not starts:
            raise UsageError("Other modules may import that name from this one.")
        self._faults = Faults(Program(document), [finding, *others], name)
        # Parts are replaced from the top down, so their distance from the end stays the same.
        self._distances = [len(file.lines) - line for line in starts]

    def parts(self) -> Iterator[str]:
        for distance in self._distances:
            self._file = file = Module(self.text)
            self._part = part = _part_at(file.tree.body, len(file.lines) - distance)
            used = globals_of(part)
            imports = [_narrowed(node, used) for node in file.imports]
            imports += [f"# No longer works: {self._broken_import}"] if self._broken_import else []
            code = textwrap.dedent("\n".join(_lines_of(file, part)))
            yield "\n".join([*filter(None, imports), "", code]).lstrip("\n")

    def replace(self, answer: str) -> None:
        program, old = Program(Document("answer", answer, "markdown")), self._part
        if program.unparsed:
            raise UsageError("That is not valid Python.")
        module = Module(program.text)
        if isinstance(old, Function):
            new = next((node for _, node in module.functions if node.name == old.name), None)
            if not new or _parameter_names(new) != _parameter_names(old):
                raise UsageError(f"Keep the name and the parameters of {old.name}.")
            written: list[ast.stmt] = [new]
            change = replacement(self._file, old, module, new)
        else:
            written = [node for node in module.tree.body if not isinstance(node, _Import)]
            margin = self._file.lines[old.lineno - 1][: old.col_offset]
            code = textwrap.indent("\n".join(map(module.source_of, written)), margin)
            if margin.strip() or not written or type(written[-1]) is not type(old):
                raise UsageError("Write only that one statement again.")
            change = old.lineno - 1, old.end_lineno or 0, code.split("\n")
        if not 0.5 <= sum(map(_size, written)) / _size(old) <= 4:
            raise UsageError("Change only what must change.")
        start, end, lines = change
        lines = list(_with_old_layout(self._file.lines[start:end], lines))
        decorators = self._file.lines[old.lineno - 1 - _lines_above(old) : start]
        self._faults.require_faithful(old, _statements([*decorators, *lines], old.col_offset > 0))
        self.text = with_changes(self._file, module, [(start, end, lines)], written)


def _statements(lines: list[str], is_indented: bool) -> list[ast.stmt]:
    try:
        body = Module("\n".join(["if 1:"] * is_indented + lines)).tree.body
    except SyntaxError:
        raise UsageError("That is not valid Python.") from None
    return body[0].body if is_indented and isinstance(body[0], ast.If) else body


def _lines_above(node: ast.stmt) -> int:
    return node.lineno - min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))


def _with_old_layout(old: list[str], new: list[str]) -> Iterator[str]:
    """Yield the new code, with the old comments and blank lines, and the old spacing if it can."""

    def code_of(line: str) -> str:
        margin = line[: len(line) - len(line.lstrip())]
        is_code = line.strip() and not line.lstrip().startswith("#")
        return margin + "".join(line.partition("  #")[0].split()) if is_code else ""

    new = list(filter(code_of, new)) if all('"""' not in line for line in new) else new
    for verb, first, last, start, stop in SequenceMatcher(
        None, list(map(code_of, old)), list(map(code_of, new)), autojunk=False
    ).get_opcodes():
        yield from (line for line in old[first:last] if verb == "equal" or not code_of(line))
        yield from new[start:stop] if verb != "equal" else ()


def _alias_at(file: Module, finding: Finding) -> tuple[_Import, str] | None:
    """Return the import of only the name that a finding marks, and the name that it binds."""
    for node in ast.walk(file.tree) if finding.span.end_column else ():
        for alias in node.names if isinstance(node, _Import) else ():
            if (alias.lineno, alias.col_offset) == finding.span[:2] and isinstance(node, _Import):
                node.names = [alias]
                return node, names_bound_by(node)[0]
    return None


def _part_at(body: list[ast.stmt], line: int) -> ast.stmt:
    """Return the function around a line, or else its own statement."""
    for node in body:
        if node.lineno - _lines_above(node) <= line <= (node.end_lineno or 0):
            is_short = _length(node) <= MAX_LINES
            inner = (part for block in blocks_of(node) for part in block)
            is_inside = any(part.lineno <= line <= (part.end_lineno or 0) for part in inner)
            if is_short and (isinstance(node, Function) or not is_inside):
                return node
            return _part_at([part for block in blocks_of(node) for part in block], line)
    raise UsageError("That code is too long to be written anew.")


def _length(node: ast.stmt) -> int:
    return (node.end_lineno or 0) - node.lineno - len(docstring_lines(node))


def _lines_of(file: Module, node: ast.stmt) -> list[str]:
    """Return a part without its docstring, which is put back afterwards."""
    lines, skipped = file.source_of(node).split("\n"), docstring_lines(node)
    numbered = enumerate(lines, (node.end_lineno or 0) - len(lines) + 1)
    return [line for number, line in numbered if number not in skipped]


def _narrowed(node: _Import, used: set[str]) -> str:
    pairs = zip(node.names, names_bound_by(node), strict=True)
    names = ", ".join(ast.unparse(alias) for alias, name in pairs if name in used)
    return names and f"{ast.unparse(node).partition('import ')[0]}import {names}"


def _parameter_names(function: Function) -> list[str]:
    return [parameter.arg for parameter in parameters_of(function.args)]


def _size(node: ast.stmt) -> int:
    return sum(1 for _ in ast.walk(node)) + 10  # A short statement may grow severalfold.
