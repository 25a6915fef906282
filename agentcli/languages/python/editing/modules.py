"""Says whether a dotted name exists among the modules of one version of the project."""

import ast
import re
from collections.abc import Sequence
from functools import cache
from glob import escape
from pathlib import Path

from agentcli.check.documents import Document
from agentcli.check.scripts import first_line, script_suffix
from agentcli.languages.python.bindings import bound_names, statements_in
from agentcli.languages.python.syntax import parse
from agentcli.project.code.versions import Version

_MAKES_NAMES = re.compile(
    r"\b(?:globals|vars|locals)\(\)|\bexec\(|\bsys\.modules\[__name__|^def __getattr__",
    re.MULTILINE,
)
_MAGIC = re.compile(r"^[ \t]*[%!].*", re.MULTILINE)
_DECLARES_GLOBAL = re.compile(r"^\s+global ([\w, ]+)", re.MULTILINE)


def may_be_python(path: Path) -> bool:
    return path.suffix in (".py", ".pyw", ".ipynb") or script_suffix(first_line(path)) == ".py"


class Modules:
    """`known` holds the files of both versions. Any other file on disk is one that git ignores."""

    def __init__(self, version: Version, known: frozenset[Path]) -> None:
        self.tree = cache(self._tree)
        self.names = cache(self._names)
        self.version = version
        self._known = known

    def file_of(self, module: Path) -> Path | None:
        """`module` is a path with no suffix."""
        files = module / "__init__.py", Path(f"{module}.py")
        return next((file for file in files if file in self.version.files), None)

    def is_package(self, folder: Path) -> bool:
        return folder / "__init__.py" in self.version.files

    def has_module(self, module: Path) -> bool:
        return bool(self.file_of(module)) or module in self.version.folders

    def missing_part(self, start: Path, parts: Sequence[str], imported: int) -> int | None:
        """Return the index of the first part that does not exist, looking from a folder or module.

        The first `imported` parts must be modules. A later one may be a name in a module.
        """
        for index, part in enumerate(parts):
            is_plain_file = self.file_of(start) == Path(f"{start}.py") and index > 0
            if not is_plain_file and self.has_module(start / part):
                start /= part
                continue
            names = self.names(start) if index >= imported else frozenset()
            is_unknown = names is None or part.startswith("__") or self._is_ignored(start / part)
            return None if is_unknown or (names and part in names) else index
        return None

    def _is_ignored(self, module: Path) -> bool:
        """Return whether the module is built, generated, or only a stub."""
        files = [*module.parent.glob(f"{escape(module.name)}.*"), *module.glob("*.py")]
        return any(
            file.suffix in (".so", ".pyd", ".pyx")
            or (file.suffix in (".py", ".pyi") and file.with_suffix(".py") not in self._known)
            for file in files
        )

    def _tree(self, file: Path) -> ast.Module | None:
        text = self.version.text(file)
        if file.suffix == ".ipynb":
            blocks = Document(file.name, text, "notebook").blocks
            text = _MAGIC.sub("", "\n".join(block.code for block in blocks))
        tree = parse(text)
        return tree if isinstance(tree, ast.Module) else None

    def _names(self, module: Path, depth: int = 0) -> frozenset[str] | None:
        """Return the names that a module binds, or `None` if they cannot all be known."""
        if not (file := self.file_of(module)):
            return frozenset()
        tree, text = self.tree(file), self.version.text(file)
        if tree is None or depth > 10 or _MAKES_NAMES.search(text):
            return None
        names = bound_names(tree.body) | set(re.findall(r"(\w+) *:=", text))
        names |= set(re.findall(r"\w+", " ".join(_DECLARES_GLOBAL.findall(text))))
        for node in statements_in(tree.body):
            if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
                source = self._source_of(node, file)
                if (more := self.names(source, depth + 1) if source else None) is None:
                    return None
                names |= more
        return frozenset(names)

    def _source_of(self, node: ast.ImportFrom, file: Path) -> Path | None:
        starts = file.parents[node.level - 1 : node.level] if node.level else file.parents
        modules = (start.joinpath(*(node.module or "").split(".")) for start in starts)
        return next(filter(self.file_of, modules), None)
