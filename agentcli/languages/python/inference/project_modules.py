"""Finds the project's own modules, which are read to learn what its values are.

Each folder that imports may start from is mounted as a package whose name begins with `@`. So two
folders can each have a `utils`, and a module's name tells whether it is the project's.
"""

import hashlib
import os
from functools import cached_property
from itertools import islice
from pathlib import Path

from agentcli.base.paths import holds_home
from agentcli.languages.python.api.modules import ModuleFile, Modules
from agentcli.languages.python.api.trees import FolderTree
from agentcli.project.project import Project

MAX_FILES = 50_000  # that are listed, of any kind


class ProjectModules:
    def __init__(self, project: Project, modules: Modules, sites: tuple[Path, ...]) -> None:
        self.unsaved: dict[Path, bytes] = {}  # to be read in place of the files
        self._project = project
        self._modules = modules
        self._sites = sites
        self._mounts: dict[Path, str] = {}
        self._held: dict[Path, bool] = {}
        self._trees: dict[object, Path] = {}
        self._search_paths: dict[Path, list[Path]] = {}
        modules.redirect = self._redirect

    @cached_property
    def files(self) -> list[Path]:
        """Return the project's Python files. A home folder is no project, so it has none."""
        from agentcli.project.files.walk import walk

        root = self._project.root
        if holds_home(root):
            return []
        files = (path for path in islice(walk(root), MAX_FILES) if path.suffix == ".py")
        return [path for path in files if not path.is_symlink() or self._project.files.allows(path)]

    def package_of(self, folder: Path) -> str:
        """Return the name of the package that the files in a folder belong to."""
        start = self._search_path(folder)[0]
        return ".".join([self._mount(start), *folder.relative_to(start).parts])

    def locate(self, name: str, importer: Path) -> str:
        """Return the mounted name of a module that a file imports, or "" if it is not ours."""
        top = name.partition(".")[0]
        for start in self._search_path(importer.parent):
            files = self._modules.files(f"{self._mount(start)}.{top}")
            if any(
                not file.path.endswith("/") and file.location != str(importer) for file in files
            ):
                return f"{self._mount(start)}.{name}"
        installed = self._modules.files(top)
        if (
            installed
            and isinstance(tree := installed[0].tree, FolderTree)
            and self.holds(tree.root)
        ):
            return f"{self._mount(tree.root)}.{name}"  # an editable install
        return ""

    def locate_anywhere(self, name: str, importer: Path) -> str:
        """Look further for a module that no library has, since code may extend `sys.path`."""
        top = name.partition(".")[0]
        starts = [importer.parent, *self._search_path(importer.parent)]
        found = next((start for start in starts if self._has(start, top, importer)), None)
        found = found or self._folders_by_module.get(top)
        is_itself = found == importer.parent and not self._has(found, top, importer)
        return f"{self._mount(found)}.{name}" if found and not is_itself else ""

    def _has(self, folder: Path, top: str, importer: Path) -> bool:
        files = self._modules.files(f"{self._mount(folder)}.{top}")
        return any(file.location != str(importer) for file in files)

    @cached_property
    def _folders_by_module(self) -> dict[str, Path]:
        found: dict[str, Path] = {}
        for file in self.files:
            module = file.parent if file.name == "__init__.py" else file
            found.setdefault(module.stem, module.parent)
        return found

    def holds(self, folder: Path) -> bool:
        """Return whether a folder of the search path is the project's own code."""
        if folder not in self._held:  # Each import asks.
            real = folder.resolve()
            is_library = (
                real in self._sites or (real / "os.py").exists() or "site-packages" in real.parts
            )
            self._held[folder] = real.is_relative_to(self._project.root) and not is_library
        return self._held[folder]

    def _search_path(self, folder: Path) -> list[Path]:
        """Return the folders that the imports of a file may start from, the nearest first."""
        if folder not in self._search_paths:
            root = self._project.root
            plain = [
                candidate
                for candidate in (folder, *folder.parents)
                if not (candidate / "__init__.py").exists() or "." in candidate.name
            ] or [folder]
            inside = [candidate for candidate in plain if candidate.is_relative_to(root)]
            starts = [plain[0], *inside, self._project.folder, root, root / "src"]
            self._search_paths[folder] = list(dict.fromkeys(starts))
        return self._search_paths[folder]

    def _mount(self, folder: Path) -> str:
        if folder not in self._mounts:
            name = self._mounts[folder] = "@" + hashlib.sha256(os.fsencode(folder)).hexdigest()[:8]
            tree = FolderTree(folder, admits=self._project.files.allows, unsaved=self.unsaved)
            self._modules.mount(name, tree)
            self._trees[tree] = folder
        return self._mounts[folder]

    def _redirect(self, name: str, importer: ModuleFile) -> str:
        if importer.tree not in self._trees or name.startswith("@"):
            return name
        path = self._trees[importer.tree] / importer.path
        found = self.locate(name, path)
        if found or self._modules.files(name.partition(".")[0]):
            return found or name
        return self.locate_anywhere(name, path) or name

    def mount_for(self, name: str, path: Path) -> None:
        """Make a module readable that an earlier run found under this name and path."""
        depth = name.count(".") - (not path.name.startswith("__init__."))
        self._mount(path.parents[depth])

    def path_of(self, file: ModuleFile) -> Path | None:
        """Return where one of the project's modules is saved, or `None` for a library's."""
        return self._trees[file.tree] / file.path if file.tree in self._trees else None

    def file_for(self, path: Path) -> ModuleFile:
        """Return a stand-in for a file whose text is given, and may differ from the disk's."""
        tree = FolderTree(path.parent, only=set())
        self._trees[tree] = path.parent
        return ModuleFile(tree, path.name)


def is_own(module_name: str) -> bool:
    return module_name.startswith("@")
