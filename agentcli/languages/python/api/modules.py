"""Finding a module's file by its name, and keeping its outline."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agentcli.base.cache import Cache
from agentcli.languages.python.api.outline import Definition, Outline
from agentcli.languages.python.api.trees import Tree

_MODULE_FILE = re.compile(r"(\w+)(?:/|\.pyi?|(?:\.[\w-]+)?\.(?:so|pyd))")


@dataclass(frozen=True)
class ModuleFile:
    tree: Tree
    path: str  # of a folder for a namespace package

    @property
    def is_package(self) -> bool:
        return self.path.rpartition("/")[2] in ("", "__init__.py", "__init__.pyi")

    @property
    def is_stub(self) -> bool:
        return self.path.endswith(".pyi")

    @property
    def is_text(self) -> bool:
        return self.path.endswith((".py", ".pyi"))

    @property
    def location(self) -> str:
        return self.tree.location(self.path)


class Modules:
    """`stubs` are trees whose files describe modules of the others."""

    def __init__(
        self, trees: Sequence[Tree], version: tuple[int, int], stubs: Sequence[Tree] = ()
    ) -> None:
        self.version = version
        self.outlines: dict[ModuleFile, Outline] = {}
        self._trees = trees
        self._stubs = stubs
        self._cache = Cache("outlines-1")
        self._found: dict[str, tuple[list[ModuleFile], list[ModuleFile]]] = {}

    def files(self, name: str) -> list[ModuleFile]:
        """Its source, its stub and its compiled file, as far as it has them."""
        return self._find(name)[0]

    def folders(self, name: str) -> list[ModuleFile]:
        return self._find(name)[1]

    def children(self, name: str) -> list[str]:
        entries = (it for each in self.folders(name) for it in each.tree.entries(each.path))
        found = (match[1] for it in entries if (match := _MODULE_FILE.fullmatch(it)))
        return sorted(set(found) - {"__init__", "__pycache__"})

    def outline(self, name: str, file: ModuleFile) -> Outline:
        if not file.is_text:
            return Outline(Definition("module"), is_dynamic=not file.is_package)
        if file not in self.outlines:
            key, stamp = (name, file.location, self.version), file.tree.stamp(file.path)
            kept = self._cache.load(key, tuple[str, Outline])
            if not kept or kept[0] != stamp:
                self._cache.store(key, kept := (stamp, self._read(name, file)))
            self.outlines[file] = kept[1]
        return self.outlines[file]

    def _read(self, name: str, file: ModuleFile) -> Outline:
        from agentcli.languages.python.api.outliner import opaque_outline, outline_of

        source = file.tree.read(file.path)
        package = name if file.is_package else name.rpartition(".")[0]
        return opaque_outline() if source is None else outline_of(source, package, self.version)

    def _find(self, name: str) -> tuple[list[ModuleFile], list[ModuleFile]]:
        if name not in self._found:
            parent, _, leaf = name.rpartition(".")
            if parent:
                found = [it for each in self.folders(parent) for it in _look_in(each, leaf)]
            else:
                found = self._find_top(leaf)
            folders = [it for it in found if it.path.endswith("/")]
            files = [it for it in found if it not in folders]
            self._found[name] = files or folders[:1], folders
        return self._found[name]

    def _find_top(self, name: str) -> list[ModuleFile]:
        """As Python does: the first real module wins, and namespace packages are merged."""
        found: list[ModuleFile] = []
        for tree in self._trees:
            here = list(_look_in(ModuleFile(tree, ""), name))
            if any(not it.path.endswith("/") for it in here):
                found = here
                break
            found += here
        for tree in self._stubs:
            found += _look_in(ModuleFile(tree, ""), name)
        for tree in self._trees if found else ():
            found += _look_in(ModuleFile(tree, ""), f"{name}-stubs")
        return found


def _look_in(folder: ModuleFile, name: str) -> Iterator[ModuleFile]:
    tree, entries = folder.tree, folder.tree.entries(folder.path)
    if f"{name}/" in entries:
        inner = f"{folder.path}{name}/"
        yield ModuleFile(tree, inner)
        inits = sorted(tree.entries(inner) & {"__init__.py", "__init__.pyi"})
        yield from (ModuleFile(tree, inner + init) for init in inits)
    texts = sorted(entries & {f"{name}.py", f"{name}.pyi"})
    compiled = (it for it in entries if it.startswith(f"{name}.") and it.endswith((".so", ".pyd")))
    yield from (ModuleFile(tree, folder.path + entry) for entry in texts or compiled)
