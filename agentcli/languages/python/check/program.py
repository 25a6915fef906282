"""All the Python of one document, parsed as one program, since its blocks share their names."""

import ast
import re
from bisect import bisect
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import accumulate

from agentcli.check.documents import Document
from agentcli.check.findings import TextEdit
from agentcli.languages.python.check.blocks import is_python, python_lines
from agentcli.languages.python.syntax import dotted, parse

_TESTS_AVAILABILITY = re.compile(
    r"(?<![a-z])(?:hasattr|version|platform|os\.name|TYPE_CHECKING|find_spec|HAS_|PY\d"
    r"|pypy|implementation|win32|windows|darwin|linux)",
    re.IGNORECASE,
)
_EXPECTS_FAILURE = re.compile(r"(?:Import|ModuleNotFound|Attribute|Name)Error")
Located = ast.expr | ast.stmt | ast.alias | ast.keyword


class Program:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.is_fragment = document.format == "markdown"
        self.unparsed: list[tuple[int, str, SyntaxError]] = []  # first line, code and fault
        self.lines: list[str] = []
        for block in filter(is_python, document.blocks):
            lines = python_lines(block, is_fragment=document.format != "source")
            parsed = parse(code := "\n".join(lines))
            if isinstance(parsed, SyntaxError):
                self.unparsed.append((block.line, code, parsed))
            else:
                self.lines += [""] * (block.line - 1 - len(self.lines)) + lines
        self.text = "\n".join(self.lines) + "\n"
        parsed = parse(self.text)
        self.tree = parsed if isinstance(parsed, ast.Module) else ast.Module([], [])
        self.nodes = list(ast.walk(self.tree))
        self.parents = {child: it for it in self.nodes for child in ast.iter_child_nodes(it)}

    @cached_property
    def imports(self) -> dict[str, str]:
        """Each name that only ever means one import, with that import's dotted name."""
        meanings: dict[str, set[str]] = {}
        for _, _, name, target in self.imported():
            meanings.setdefault(name, set()).add(target)
        return {
            name: targets.pop()
            for name, targets in meanings.items()
            if len(targets) == 1 and name not in self.defined
        }

    @cached_property
    def defined(self) -> set[str]:
        """Names that it binds other than by importing."""
        names = set()
        for node in self.nodes:
            match node:
                case ast.Name(name, ast.Store()) | ast.arg(name) | ast.ClassDef(name):
                    names.add(name)
                case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                    names.add(name)
        return names

    @cached_property
    def own_attributes(self) -> set[str]:
        """Words that it may turn into attributes: assigned ones, and strings."""
        names = set()
        for node in self.nodes:
            match node:
                case ast.Attribute(_, name, ast.Store()) | ast.Constant(str(name)):
                    names.add(name)
        return names

    @cached_property
    def classes(self) -> dict[str, list[ast.ClassDef]]:
        by_name: dict[str, list[ast.ClassDef]] = {}
        for node in self.nodes:
            if isinstance(node, ast.ClassDef):
                by_name.setdefault(node.name, []).append(node)
        return by_name

    @cached_property
    def imported_callees(self) -> list[ast.expr]:
        """One mention of each imported name that it calls."""
        callees = (it.func for it in self.nodes if isinstance(it, ast.Call))
        return list({name: it for it in callees if (name := self.full_name(it))}.values())

    @cached_property
    def has_star_import(self) -> bool:
        return any(it.name == "*" for it in self.nodes if isinstance(it, ast.alias))

    @cached_property
    def sets_attributes_by_name(self) -> bool:
        return "setattr" in self.text or "__dict__" in self.text

    def imported(self) -> Iterator[tuple[ast.Import | ast.ImportFrom, ast.alias, str, str]]:
        """Each absolute import: its statement, its clause, the name bound and what that means."""
        for node in self.nodes:
            if isinstance(node, ast.Import):
                for alias in node.names:
                    top = alias.name.partition(".")[0]
                    yield node, alias, alias.asname or top, alias.name if alias.asname else top
            elif isinstance(node, ast.ImportFrom) and not node.level:
                for alias in node.names:
                    yield node, alias, alias.asname or alias.name, f"{node.module}.{alias.name}"

    def full_name(self, node: ast.expr) -> str:
        """`numpy.isin` for `np.isin`; nothing unless it is only dots after an import."""
        if isinstance(node, ast.Attribute):
            return f"{owner}.{node.attr}" if (owner := self.full_name(node.value)) else ""
        return self.imports.get(node.id, "") if isinstance(node, ast.Name) else ""

    def is_called(self, node: ast.AST) -> bool:
        parent = self.parents.get(node)
        return isinstance(parent, ast.Call) and parent.func is node

    def is_parameter(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and node.id in self._parameters

    def is_guarded(self, node: ast.AST) -> bool:
        """Whether the code is ready for this to be missing."""
        is_import = isinstance(node, ast.alias)
        while parent := self.parents.get(node):
            match parent:
                case ast.If(test) | ast.IfExp(test) | ast.BoolOp(_, [test, *_]) if node is not test:
                    if _TESTS_AVAILABILITY.search(ast.unparse(test)):
                        return True
                case ast.Try(handlers=handlers):
                    caught = " ".join(ast.unparse(it.type) for it in handlers if it.type)
                    is_broad = is_import and any(
                        dotted(it.type) in ("", "Exception") for it in handlers
                    )
                    if is_broad or _EXPECTS_FAILURE.search(caught):
                        return True
                case ast.With(items):
                    if re.search("raises|suppress", " ".join(map(ast.unparse, items)), re.I):
                        return True
            node = parent
        return False

    def start(self, node: Located) -> tuple[int, int]:
        """Its line, and its column in characters."""
        return node.lineno, column(self.lines[node.lineno - 1], node.col_offset)

    def end(self, node: Located) -> tuple[int, int]:
        line = node.end_lineno or node.lineno
        return line, column(self.lines[line - 1], node.end_col_offset or 0)

    def source(self, node: Located) -> str:
        (line, start), (last, end) = self.start(node), self.end(node)
        return self.lines[line - 1][start : end if line == last else None]

    def edit(self, line: int, start: int, end: int, text: str) -> TextEdit | None:
        """In the document's own columns, where a prompt or an indent may come first."""
        if self.document.format == "notebook":
            return None
        shift = len(self._document_lines[line - 1]) - len(self.lines[line - 1])
        return TextEdit(line, start + shift, end + shift, text)

    @cached_property
    def _parameters(self) -> set[str]:
        return {it.arg for it in self.nodes if isinstance(it, ast.arg)} - {"self", "cls"}

    @cached_property
    def _document_lines(self) -> list[str]:
        return self.document.text.split("\n")


def column(line: str, offset: int) -> int:
    """In characters, of an offset in bytes such as `ast` gives."""
    return offset if line.isascii() else bisect(_character_ends(line), offset)


@lru_cache(maxsize=16)  # A line of data may hold thousands of nodes.
def _character_ends(line: str) -> list[int]:
    return list(accumulate(len(character.encode()) for character in line))
