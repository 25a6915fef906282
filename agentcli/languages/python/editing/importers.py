"""Finds the uses of the project's own modules, and of their names, that edits have broken."""

import ast
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from agentcli.check.findings import Finding, error_on_line
from agentcli.languages.python.bindings import parameters_of
from agentcli.languages.python.editing.modules import Modules
from agentcli.languages.python.syntax import dotted
from agentcli.project.code.versions import Version, Versions

_MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py")
_DOTTED = re.compile(r"[A-Za-z_]\w*(?:[.:][A-Za-z_]\w*)+")
_ENTRY_POINT = re.compile(r"""= *["']?([A-Za-z_][\w.]*:\w+)""")


class _Use(NamedTuple):
    level: int  # the dots of a relative import
    parts: tuple[str, ...]
    imported: int  # how many of the parts must be modules
    is_certain: bool = True  # False for a string, or a name that `import *` may bring


class Importers:
    """`is_library` says whether an import of a name succeeds without the project."""

    def __init__(self, versions: Versions, is_library: Callable[[str], bool]) -> None:
        known = versions.before.files | versions.after.files
        self._versions = versions
        self._is_library = is_library
        self._before, self._after = Modules(versions.before, known), Modules(versions.after, known)
        self._source_roots = sorted(
            {
                file.parent / part
                for file in known
                if file.name in _MANIFESTS
                for part in ("", "src")
            }
        )

    def broken(self) -> Iterator[Finding]:
        versions = self._versions
        for path in versions.holding(self._lost_words(), _may_import):
            origin = versions.origin(path)
            old_uses = dict(_uses(origin, self._before, versions.before))
            found = {}
            for use, line in _uses(path, self._after, versions.after):
                if name := self._missing(use, path, origin, is_new=use not in old_uses):
                    found[line, name] = f"After the edits, there is no {name}."
            for (line, name), message in sorted(found.items()):
                yield error_on_line(versions.name_of(path), line, name, "missing-name", message)

    def _lost_words(self) -> set[str]:
        """Return the words of which a broken file that is not edited must have one."""
        words = set[str]()
        for path in (path for path in self._versions.changed if path.suffix == ".py"):
            module = path.parent if path.stem == "__init__" else path.with_suffix("")
            old, new = self._before.names(module), self._after.names(module)
            words |= old - new if old and new is not None else set()
            words |= {module.name} if path not in self._versions.after.files else set()
        return words

    def _missing(self, use: _Use, path: Path, origin: Path, is_new: bool) -> str:
        """Return the name that a use lacks, if the edits are the cause."""
        old_start = self._start(use, origin, self._before, self._far_roots(origin))
        if old_start and self._before.missing_part(old_start, use.parts, use.imported) is not None:
            if not (is_new and use.is_certain):
                return ""
        elif not (old_start or (is_new and use.is_certain)):
            return ""
        far = [old_start] if old_start else []
        start = self._start(use, path, self._after, far) or old_start
        if not start or (index := self._after.missing_part(start, use.parts, use.imported)) is None:
            return ""
        is_shadow = not (use.level or index) and self._is_library(use.parts[0])
        return "" if is_shadow else "." * use.level + ".".join(use.parts[: index + 1])

    def _start(self, use: _Use, path: Path, modules: Modules, far: list[Path]) -> Path | None:
        """Return the folder from which the use's first part is looked up."""
        if use.level:
            return next(iter(path.parents[use.level - 1 :]), None)
        root = self._versions.root
        above = [
            it for it in path.parents if it.is_relative_to(root) and not modules.is_package(it)
        ]
        starts = [*above, root, root / "src", *self._source_roots, path.parent, *far]
        with_file = (it for it in starts if modules.file_of(it / use.parts[0]))
        with_folder = (it for it in starts if modules.has_module(it / use.parts[0]))
        return next(with_file, None) or next(with_folder, None)

    def _far_roots(self, path: Path) -> list[Path]:
        """A file that extends `sys.path` may import from anywhere."""
        before = self._versions.before
        return sorted(before.folders) if "sys.path" in before.text(path) else []


def _may_import(path: Path) -> bool:
    return path.suffix in (".py", ".pyw") or path.name in _MANIFESTS


def _uses(path: Path, modules: Modules, version: Version) -> Iterator[tuple[_Use, int]]:
    """Yield each use with its line."""
    if not path.suffix.startswith(".py"):
        for number, line in enumerate(version.text(path).split("\n"), 1):
            yield from ((_in_string(name), number) for name in _ENTRY_POINT.findall(line))
    elif tree := modules.tree(path):
        nodes = list(ast.walk(tree))
        imports = [
            (alias, use, node.lineno)
            for node in nodes
            if isinstance(node, ast.Import | ast.ImportFrom)
            for alias, use in _imports(node)
        ]
        yield from ((use, line) for _, use, line in imports)
        yield from _later_uses(nodes, [(alias, use) for alias, use, _ in imports])


def _imports(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, _Use]]:
    """Yield each use, with the name that then stands for it, or "" if there is none."""
    for alias in node.names:
        if isinstance(node, ast.Import):
            parts = tuple(alias.name.split("."))
            yield alias.asname or "", _Use(0, parts, len(parts))
            yield "" if alias.asname else parts[0], _Use(0, parts[:1], 1)
        else:
            module = tuple(node.module.split(".")) if node.module else ()
            parts = module if alias.name == "*" else (*module, alias.name)
            yield alias.asname or alias.name, _Use(node.level, parts, len(module))


def _later_uses(
    nodes: list[ast.AST], imports: list[tuple[str, _Use]]
) -> Iterator[tuple[_Use, int]]:
    """Yield the attributes of what is imported, names from `import *`, and names in strings."""
    rebound = {name for node in nodes for name in _bound_by(node)}
    aliases = {alias: use for alias, use in imports if alias not in rebound}
    stars = [use for alias, use in imports if alias == "*"]
    for node in nodes:
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            first, *rest = dotted(node).split(".")
            if first and (use := aliases.get(first)):
                yield use._replace(parts=(*use.parts, *rest), is_certain=False), node.lineno
        elif isinstance(node, ast.Name) and node.id not in rebound and node.id not in aliases:
            for use in stars[:1] if len(stars) == 1 else ():
                yield use._replace(parts=(*use.parts, node.id), is_certain=False), node.lineno
        elif isinstance(node, ast.Constant) and _DOTTED.fullmatch(str(node.value)):
            yield _in_string(str(node.value)), node.lineno


def _in_string(name: str) -> _Use:
    return _Use(0, tuple(re.split("[.:]", name)), 1, is_certain=False)


def _bound_by(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(name, ast.Store()) | ast.FunctionDef(name) | ast.ClassDef(name):
            return [name]
        case ast.arguments():
            return [parameter.arg for parameter in parameters_of(node)]
    return []
