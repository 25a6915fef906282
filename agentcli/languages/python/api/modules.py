"""Finds a module's files by its name, and caches its outline."""

import re
from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct

from agentcli.base.cache import Cache
from agentcli.languages.python.api.outline import Definition, Outline
from agentcli.languages.python.api.trees import Tree

MAX_WALKED = 10_000  # modules of one package
_MODULE_FILE = re.compile(r"(\w+)(?:/|\.pyi?|(?:\.[\w-]+)?\.(?:so|pyd))")


class ModuleFile(Struct, frozen=True):
    """A file or folder that holds a module."""

    tree: Tree
    path: str  # a folder's path, for a namespace package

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
    """The modules in some trees. `stubs` are extra trees that only describe those modules."""

    def __init__(
        self, trees: Sequence[Tree], version: tuple[int, int], stubs: Sequence[Tree] = ()
    ) -> None:
        self.version = version
        self.outlines: dict[ModuleFile, Outline] = {}
        # Gives the name under which a module finds an import. A project has its own search path.
        self.redirect: Callable[[str, ModuleFile], str] = lambda name, _: name
        self._trees = list(trees)
        self._stubs = stubs
        self._cache = Cache("outlines-23")
        self._found: dict[str, tuple[list[ModuleFile], list[ModuleFile]]] = {}

    def add_tree(self, tree: Tree) -> None:
        """Look in one more tree, for the modules that the others lack."""
        self._trees.append(tree)
        for name, (files, _) in list(self._found.items()):
            is_namespace = all(file.path.endswith("/") for file in files)  # or not found at all
            if is_namespace:
                del self._found[name]

    def mount(self, name: str, tree: Tree) -> None:
        """Make the modules of a tree the submodules of a new package `name`."""
        root = ModuleFile(tree, "")
        self._found[name] = [root], [root]

    def files(self, name: str) -> list[ModuleFile]:
        """Return the module's source, stub and compiled files, whichever of them exist."""
        return self._find(name)[0]

    def folders(self, name: str) -> list[ModuleFile]:
        """Return the folders that hold a package's submodules."""
        return self._find(name)[1]

    def compiled_files(self, name: str) -> list[ModuleFile]:
        """Return the compiled files in a package's folders, even those that have a stub."""
        return [
            ModuleFile(folder.tree, folder.path + entry)
            for folder in self.folders(name)
            for entry in folder.tree.entries(folder.path)
            if entry.endswith((".so", ".pyd"))
        ]

    def binaries_of(self, name: str) -> list[ModuleFile]:
        """Return the compiled files that are this very module."""
        parent, _, leaf = name.rpartition(".")
        files = self.compiled_files(parent) if parent else []
        return [file for file in files if file.path.rpartition("/")[2].startswith(f"{leaf}.")]

    def children(self, name: str) -> list[str]:
        """Return the short names of a package's direct submodules."""
        folders = self.folders(name)
        entries = (entry for folder in folders for entry in folder.tree.entries(folder.path))
        found = (match[1] for entry in entries if (match := _MODULE_FILE.fullmatch(entry)))
        return sorted(set(found) - {"__init__", "__pycache__"})

    def walk(self, root: str, skipped: re.Pattern[str]) -> Iterator[str]:
        """Yield a module's name and those below it, but no branch whose short name is skipped."""
        names = [root]
        for name in names:
            yield name
            children = self.children(name) if len(names) < MAX_WALKED else []
            names += (f"{name}.{child}" for child in children if not skipped.fullmatch(child))

    def outline(self, name: str, file: ModuleFile) -> Outline:
        """Return the outline of a module's file, from the cache if the file has not changed."""
        if not file.is_text:
            return Outline(Definition("module"), is_dynamic=not file.is_package)
        if file not in self.outlines:
            key, stamp = (name, file.location, self.version), file.tree.stamp(file.path)
            cached = self._cache.load(key, tuple[str, Outline])
            if not cached or cached[0] != stamp:
                self._cache.store(key, cached := (stamp, self._read(name, file)))
            self.outlines[file] = cached[1]
        return self.outlines[file]

    def _read(self, name: str, file: ModuleFile) -> Outline:
        from agentcli.languages.python.api.outliner import opaque_outline, outline_of

        source = file.tree.read(file.path)
        package = name if file.is_package else name.rpartition(".")[0]
        return opaque_outline() if source is None else outline_of(source, package, self.version)

    def _find(self, name: str) -> tuple[list[ModuleFile], list[ModuleFile]]:
        """Return the module's files and its folders."""
        if name not in self._found:
            parent, _, leaf = name.rpartition(".")
            if parent:
                found = [file for folder in self.folders(parent) for file in _look_in(folder, leaf)]
            else:
                found = self._find_top(leaf)
            folders = [file for file in found if file.path.endswith("/")]
            files = [file for file in found if file not in folders]
            self._found[name] = files or folders[:1], folders
        return self._found[name]

    def _find_top(self, name: str) -> list[ModuleFile]:
        """Find a top-level module as Python does.

        The first real module wins, and namespace packages are merged.
        """
        found: list[ModuleFile] = []
        for tree in self._trees:
            in_tree = list(_look_in(ModuleFile(tree, ""), name))
            if any(not file.path.endswith("/") for file in in_tree):
                found = in_tree
                break
            found += in_tree
        for tree in self._stubs:
            found += _look_in(ModuleFile(tree, ""), name)
        for tree in self._trees if found else ():
            found += _look_in(ModuleFile(tree, ""), f"{name}-stubs")
        return found


def _look_in(folder: ModuleFile, name: str) -> Iterator[ModuleFile]:
    """Yield the files and the subfolder in `folder` that belong to the module `name`."""
    tree, entries = folder.tree, folder.tree.entries(folder.path)
    if f"{name}/" in entries:
        inner = f"{folder.path}{name}/"
        yield ModuleFile(tree, inner)
        inits = sorted(tree.entries(inner) & {"__init__.py", "__init__.pyi"})
        yield from (ModuleFile(tree, inner + init) for init in inits)
    texts = sorted(entries & {f"{name}.py", f"{name}.pyi"})
    same_stem = (entry for entry in entries if entry.startswith(f"{name}."))
    compiled = (entry for entry in same_stem if entry.endswith((".so", ".pyd")))
    yield from (ModuleFile(tree, folder.path + entry) for entry in texts or compiled)
