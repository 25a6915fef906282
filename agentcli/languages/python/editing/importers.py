"""Finds the uses of the project's own modules, and of their names, that edits have broken."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import takewhile
from pathlib import Path

from agentcli.check.findings import Finding, error_on_line
from agentcli.languages.python.editing.modules import Modules, may_be_python
from agentcli.languages.python.editing.uses import Use, entry_points, uses_in
from agentcli.project.code.versions import Version, Versions
from agentcli.project.editing.drafts import is_test

_MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py")


class Importers:
    """`is_library` says whether an import of a name succeeds without the project."""

    def __init__(self, versions: Versions, is_library: Callable[[str], bool]) -> None:
        known = versions.before.files | versions.after.files
        self._versions = versions
        self._is_library = cache(is_library)
        self._start = cache(self._find_start)
        self._before, self._after = Modules(versions.before, known), Modules(versions.after, known)
        packaged = {file.parent for file in known if file.name in _MANIFESTS}
        self._source_roots = sorted(folder / part for folder in packaged for part in ("", "src"))
        drafted = (it.relative_to(versions.root) for it in versions.changed if it.suffix == ".py")
        self._drafted_names = {part for it in drafted for part in it.with_suffix("").parts}
        self._tops = {self._top_of(path) for path in versions.changed if path.suffix == ".py"}

    def broken(self) -> Iterator[Finding]:
        versions, words = self._versions, set(self._lost_words())
        for path in versions.holding(words, lambda it: may_be_python(it) or it.name in _MANIFESTS):
            if path in versions.changed or self._may_import(path):
                for line, name in sorted(set(self._broken_in(path, words))):
                    message = f"After the edits, there is no {name}."
                    yield error_on_line(versions.name_of(path), line, name, "missing-name", message)

    def _lost_words(self) -> Iterator[str]:
        """Yield the words of which a broken use must have one, if its file is not edited."""
        for path in (path for path in self._versions.changed if path.suffix == ".py"):
            module = path.parent if path.stem == "__init__" else path.with_suffix("")
            old, new = self._before.names(module), self._after.names(module)
            yield from old - new if old and new is not None else ()
            yield from [module.name] if path not in self._versions.after.files else ()

    def _may_import(self, path: Path) -> bool:
        """Spare the parsing of a file that neither names an edited package nor lies in one."""
        text = self._versions.after.text(path)
        return any(
            top.stem in text or top.parent in path.parents[:1] or top in path.parents
            for top in self._tops
        )

    def _top_of(self, file: Path) -> Path:
        """Return the outermost package that holds the file, or else the file."""
        return [file, *takewhile(self._before.is_package, file.parents)][-1]

    def _broken_in(self, path: Path, words: set[str]) -> Iterator[tuple[int, str]]:
        versions, origin = self._versions, self._versions.origin(path)
        uses = list(_uses(path, self._after, versions.after))
        if path in versions.changed:
            old = {use for use, _ in _uses(origin, self._before, versions.before)}
        else:
            uses = [(use, line) for use, line in uses if not words.isdisjoint(use.parts)]
            old = {use for use, _ in uses}
        missing = {use: self._missing(use, path, use not in old) for use, _ in uses}
        # Another `import *` may now bring the name.
        stars = (use for use in missing if use.kind == "star")
        brought = {use.parts[-1] for use in stars if self._exists(use, path, self._after)}
        for use, line in uses:
            if missing[use] and not (use.kind == "star" and use.parts[-1] in brought):
                yield line, missing[use]

    def _missing(self, use: Use, path: Path, is_new: bool) -> str:
        """Return the name that a use lacks, if the edits are the cause."""
        origin, top = self._versions.origin(path), use.parts[:1]
        if not (self._exists(use, origin, self._before) or (is_new and use.kind == "import")):
            return ""
        old_start = self._start(use.level, top, origin, self._before)
        start = self._start(use.level, top, path, self._after)
        if start and start != path.parent and self._needs_neighbour(use, path, old_start):
            return use.parts[0]
        if start:
            index = self._after.missing_part(start, use.parts, use.imported)
            return "" if index is None else "." * use.level + ".".join(use.parts[: index + 1])
        is_ours = old_start or self._drafted_names.intersection(top)
        # A module that hid a library is gone. Only a name in it that the file used is missing.
        is_hiding = self._is_library(use.parts[0]) and (is_new or not use.parts[1:])
        return use.parts[0] if is_ours and not is_hiding else ""

    def _exists(self, use: Use, path: Path, modules: Modules) -> bool:
        start = self._start(use.level, use.parts[:1], path, modules)
        return start is not None and modules.missing_part(start, use.parts, use.imported) is None

    def _needs_neighbour(self, use: Use, path: Path, old_start: Path | None) -> bool:
        """A plain script finds only the modules beside it, unless the project is installed."""
        was_neighbour = not use.level and old_start == self._versions.origin(path).parent
        is_script = not (
            self._after.is_package(path.parent) or is_test(self._versions.name_of(path))
        )
        has_search_path = self._source_roots or "sys.path" in self._versions.after.text(path)
        return was_neighbour and is_script and not has_search_path

    def _find_start(
        self, level: int, top: tuple[str, ...], path: Path, modules: Modules
    ) -> Path | None:
        """Return the folder from which a file looks up a module's first name."""
        if level:
            return next(iter(path.parents[level - 1 :]), None)
        root, version = self._versions.root, modules.version
        folders = (folder for folder in path.parents if folder.is_relative_to(root))
        starts = [folder for folder in folders if not modules.is_package(folder)]
        starts += [root, root / "src", *self._source_roots, path.parent]
        if "sys.path" in version.text(path):  # Then it may import from anywhere.
            starts += sorted(version.folders)
        with_file = (start for start in starts if modules.file_of(start / top[0]))
        with_folder = (start for start in starts if modules.has_module(start / top[0]))
        return next(with_file, None) or next(with_folder, None)


def _uses(path: Path, modules: Modules, version: Version) -> Iterator[tuple[Use, int]]:
    if not may_be_python(path):
        yield from entry_points(version.text(path))
    elif tree := modules.tree(path):
        yield from uses_in(tree, path)
