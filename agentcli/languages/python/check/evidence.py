"""What the libraries and the project can tell about a name, beyond their outlines."""

from __future__ import annotations

import mmap
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from agentcli.base.cache import Cache
from agentcli.base.paths import file_stamp
from agentcli.base.text import with_plain_line_ends
from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.api.module_getattr import ModuleGetters
from agentcli.languages.python.api.modules import ModuleFile
from agentcli.languages.python.api.resolver import ModuleNode, Node
from agentcli.languages.python.api.trees import FolderTree
from agentcli.languages.python.check.provided_names import ANY
from agentcli.languages.python.check.vocabulary import Vocabulary, vocabulary_of
from agentcli.languages.python.inference.project_modules import ProjectModules, is_own
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import STDLIB, PythonPackage
from agentcli.project.environments.distributions import normalise
from agentcli.project.project import Project
from agentcli.registries.import_names import distribution_of

if TYPE_CHECKING:  # A check of unchanged files infers nothing.
    from agentcli.languages.python.check.targets import Target
    from agentcli.languages.python.inference.members import Members
    from agentcli.languages.python.releases.providers import Providers

MAX_SEARCHED_MODULES = 40  # for the subclasses that have a name
_SETTINGS = (".toml", ".cfg", ".ini", ".flake8", "pylintrc")
_BUILT_INS_STUB = "__builtins__.pyi"
_DECLARED_BUILT_INS = re.compile(r"builtins ?= ?(\[[^\]]*|.*(?:\n[ \t]+\S.*)*)")
_NOT_IMPORTED = re.compile(r"tests?")


class Evidence:
    """It is shared by all documents of a check. `pinned` packages replace installed ones.

    In an upgrade, `earlier` has the versions that the project moves from. `unreadable` says
    why the version that is in force cannot be read, by package.
    """

    def __init__(
        self,
        project: Project,
        libraries: PythonLibraries,
        pinned: Sequence[PythonPackage],
        earlier: Evidence | None = None,
        unreadable: Mapping[str, str] | None = None,
    ) -> None:
        self._unreadable = unreadable or {}
        self.earlier = earlier
        self.libraries = libraries
        self.api = libraries.api_with(pinned)
        self.project = ProjectModules(project, self.api.modules, libraries.environment.sites)
        self.pinned = tuple(pinned)
        self.wheels = list(pinned)  # It grows by the packages that are imported but not installed.
        self.failed_histories: dict[str, str] = {}  # why, by package
        self.targets: dict[object, Target | None] = {}
        self.getters = ModuleGetters()
        self._own_files = FolderTree(project.root, admits=project.files.allows)
        self._packages: dict[str, PythonPackage | None] = {}
        self._roots: dict[Node, str] = {}
        self._vocabularies: dict[str, Vocabulary] = {}

    @property
    def versions(self) -> list[object]:
        """Return what tells this evidence from that of another check of the same project."""
        earlier = self.earlier.versions if self.earlier else []
        return [self.api.modules.version, [package.origin for package in self.pinned], *earlier]

    @cached_property
    def members(self) -> Members:
        from agentcli.languages.python.inference.members import Members

        return Members(self.api)

    @cached_property
    def providers(self) -> Providers:
        from agentcli.languages.python.releases.providers import Providers

        return Providers(self.libraries)

    def add_wheel(self, package: PythonPackage) -> None:
        if package.wheel and package not in self.wheels:
            self.wheels.append(package)
            self.api.modules.add_tree(package.wheel)
            self._packages.clear()

    def package_of(self, module: str) -> PythonPackage | None:
        """Return the library that a module belongs to, or `None` for one of the project's."""
        if module not in self._packages:
            found = None
            for name in (
                () if is_own(module) else (module.lstrip("_"), module)
            ):  # `_pytest` is pytest's.
                found = next((wheel for wheel in self.wheels if wheel.owns(name)), None)
                if found := found or self.libraries.owner_of(name):
                    break
            self._packages[module] = found
        return self._packages[module]

    def why_unreadable(self, module: str) -> str:
        """Return why the version that provides a module cannot be read, or "" if it can."""
        if not self._unreadable:
            return ""
        top, package = module.partition(".")[0], self.package_of(module)
        names = (package.name if package else top, distribution_of(top) or top)
        return next(filter(None, (self._unreadable.get(normalise(name)) for name in names)), "")

    def is_stdlib(self, node: Node) -> bool:
        package = self.package_of(node.module.path)
        return package is not None and package.name == STDLIB

    def vocabulary(self, node: Node) -> Vocabulary:
        """Return the vocabulary of the library that defines a node."""
        root = self._roots.get(node.module) or self._roots.setdefault(
            node.module, self._root_of(node)
        )
        return self.vocabulary_of(root)

    def plugin_vocabularies(self, node: Node) -> Iterator[Vocabulary]:
        """Yield those of the installed packages that are named after a node's, as plugins are."""
        package = self.package_of(node.module.path)
        for name in self.libraries.distributions if package and package.name != STDLIB else ():
            is_plugin = package and name != package.name and package.name in name.split("-")
            plugin = self.libraries.installed_package(name) if is_plugin else None
            yield from map(self.vocabulary_of, plugin.roots if plugin else ())

    def vocabulary_of(self, root: str) -> Vocabulary:
        if root not in self._vocabularies:
            package, modules = self.package_of(root), self.api.modules
            sources = (
                (name, file)
                for name, file in self._files(root)
                if file.is_text and not file.is_stub
            )
            watched = modules.files(root)
            if not (package and package.version and package.is_published):  # Any file may change.
                watched = [file for _, file in self._files(root)]
            stamps = [(file.location, file.tree.stamp(file.path)) for file in watched]
            texts = ((name, _text(file.tree.read(file.path))) for name, file in sources)
            stamp = repr((package and package.version, stamps))
            self._vocabularies[root] = _cached((root, stamps[0][0] if stamps else ""), stamp, texts)
        return self._vocabularies[root]

    @cached_property
    def own_vocabulary(self) -> Vocabulary:
        """Return the vocabulary of the project's saved files."""
        tree, files = self._own_files, self.project.files
        stamps = [(str(file), file_stamp(str(file))) for file in files]
        return _cached(
            str(tree.root), repr(stamps), (("", _text(tree.read(str(file)))) for file in files)
        )

    @cached_property
    def setting_words(self) -> set[str]:
        """Return the words of the project's settings files, which may declare names."""
        return {word for text in self._settings for word in re.findall(r"\w+", text)}

    @cached_property
    def provided_names(self) -> set[str]:
        """Return the names that the project puts in its files' scope, or tells its linters of."""
        own, tree = self.own_vocabulary, self._own_files
        stub = _text(tree.read(_BUILT_INS_STUB)) if _BUILT_INS_STUB in tree.entries("") else ""
        declared = [found for text in self._settings for found in _DECLARED_BUILT_INS.findall(text)]
        listed = re.findall(r"\w+", " ".join([*declared, stub]))
        return {*own.built_ins, *own.given_globals, *listed, *self.built_ins_of(own.installers)}

    def built_ins_of(self, modules: Iterable[str]) -> set[str]:
        """Return the names that these modules' libraries spell and may put into `builtins`."""
        packages = {self.package_of(module) for module in modules}
        roots = (root for it in packages if it and it.name != STDLIB for root in it.roots)
        return {name for root in roots for name in self.vocabulary_of(root).built_ins} - {ANY}

    @cached_property
    def _settings(self) -> list[str]:
        tree = self._own_files
        return [_text(tree.read(name)) for name in tree.entries("") if name.endswith(_SETTINGS)]

    def is_in_binaries(self, node: Node, name: str) -> bool:
        """Return whether a compiled module of the library has a name. True if that is not known."""
        own = self.api.modules.binaries_of(node.module.path)
        is_package = isinstance(node, ModuleNode) and node.file.is_package
        others = self._files(node.path if is_package else self._root_of(node))
        for file in own or (file for _, file in others if not (file.is_text or file.is_package)):
            if not isinstance(file.tree, FolderTree):
                return True
            try:
                with (
                    Path(file.location).open("rb") as opened,
                    mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as binary,
                ):
                    # Cython may compress the names of its module.
                    if _has_text(binary, name.encode()) or (own and binary.find(b"cython") >= 0):
                        return True
            except (OSError, ValueError):
                return True
        return False

    def subclasses_with(self, owner: Symbol, name: str) -> list[Node] | None:
        """Return the library's subclasses that have a member, or `None` if too many may."""
        modules = self.vocabulary(owner.main).members.get(name, [])
        if len(modules) > MAX_SEARCHED_MODULES:
            return None
        paths, found = {node.path for node in owner.nodes}, []
        for module in filter(None, map(self.api.views[0].module, modules)):
            for class_name, definition in module.definition.members.items():
                node = module.member(class_name) if definition.kind == "class" else None
                if node and any(ancestor.path in paths for ancestor in node.lineage[1:]):
                    symbol = Symbol(node.path, (node,))
                    found += [node] if self.members.has(symbol, name) else []
        return found

    def _root_of(self, node: Node) -> str:
        name = node.module.path
        package = self.package_of(name)
        roots = (
            root for root in (package.roots if package else ()) if f"{name}.".startswith(f"{root}.")
        )
        return next(roots, name.partition(".")[0])

    def _files(self, root: str) -> Iterator[tuple[str, ModuleFile]]:
        modules = self.api.modules
        for name in modules.walk(root, _NOT_IMPORTED):
            yield from ((name, file) for file in modules.files(name))
            yield from ((name, file) for file in modules.compiled_files(name))


def _cached(key: object, stamp: str, texts: Iterator[tuple[str, str]]) -> Vocabulary:
    cache = Cache("vocabularies-8")
    cached = cache.load(key, tuple[str, Vocabulary])
    if not cached or cached[0] != stamp:
        cache.store(key, cached := (stamp, vocabulary_of(texts)))
    return cached[1]


def _has_text(binary: mmap.mmap, name: bytes) -> bool:
    """C ends each string with a zero. Rust, whose name is in the file, runs them together."""
    return binary.find(name + b"\0") >= 0 or (binary.find(name) >= 0 and binary.find(b"rustc") >= 0)


def text_of(node: Node) -> str:
    """Return the text of the file that defines a node."""
    file = node.module.file
    return _text(file.tree.read(file.path)) if file.is_text else ""


def _text(data: bytes | None) -> str:
    return with_plain_line_ends((data or b"").decode(errors="replace"))
