"""Finds the files to check, and reads them. One that cannot be read does not stop the others."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from agentcli.base.errors import UsageError
from agentcli.base.paths import relative_name
from agentcli.base.text import read_text
from agentcli.check.checker import Checker
from agentcli.check.documents import Document
from agentcli.check.references import WHOLE_FILE, Reference
from agentcli.project.files.gate import Gate, real_path
from agentcli.project.files.secret_names import is_secret

if TYPE_CHECKING:
    from agentcli.check.exclusions import Exclusions

MAX_FILES = 10_000  # of Python, Markdown and notebooks
MAX_FILES_OF_ANY_KIND = 200_000
REQUIREMENTS = re.compile(r".*(?:requirements|constraints).*\.(?:txt|in)", re.IGNORECASE)
_ADVICE = "Give Python, TypeScript, JavaScript, Rust, Markdown or notebook files."
_OTHER_CODE = frozenset(
    """
    .astro .c .cc .cjs .cpp .cs .cts .cu .dart .ex .go .hs .java .jl .js .jsx .kt .lua .mdx .mjs
    .mts .php .pl .pyi .pyx .qmd .r .rb .rmd .rs .scala .svelte .swift .ts .tsx .vue .wsgi .zig
    """.split()
)


class NothingToCheckError(UsageError):
    """A folder has no file that an analyzer reads."""


class Files(Struct):
    """What became of the files that the user asked to check."""

    documents: list[Document] = []
    unreadable: list[Reference] = []
    passed_over: list[Reference] = []  # code that no analyzer reads


def read_files(
    checker: Checker, gate: Gate, paths: Sequence[Path], exclusions: Sequence[Exclusions] = ()
) -> Files:
    """Read the named files, and those in the named folders."""
    found: dict[Path, Path] = {}  # by absolute path, since a file may be reached in two ways
    for path in paths:
        for absolute, shown in _files_at(checker, gate.folder, path, exclusions).items():
            found.setdefault(absolute, shown)
    core = {shown for shown in found.values() if not _is_code(shown)}
    if len(core) > MAX_FILES or len(found) > MAX_FILES_OF_ANY_KIND:
        limit = MAX_FILES if len(core) > MAX_FILES else MAX_FILES_OF_ANY_KIND
        raise UsageError(
            f"That is more than {limit:,} files.", "Check them in parts, or use --exclude."
        )
    files, named = Files(), {real_path(gate.folder / path) for path in paths}
    for absolute, shown in found.items():
        name, is_named = shown.as_posix(), shown in paths
        if _is_code(shown) and not checker.can_read(absolute):
            reason = f"{shown.suffix} files are not checked."
            files.passed_over.append(Reference(name, WHOLE_FILE, name, "unknown", reason=reason))
        elif reason := _refusal(gate, shown, is_named):
            if not _leads_back(absolute, named):
                files.unreadable.append(Reference.failed(name, name, reason))
        else:
            try:
                files.documents.append(_read(checker, absolute, name))
            except UsageError as error:
                if list(paths) == [shown]:
                    raise
                files.unreadable.append(Reference.failed(name, name, str(error)))
    return files


def _leads_back(link: Path, named: set[Path]) -> bool:
    """Return whether a link leads to a folder that is checked anyway, or to one that holds it."""
    target = real_path(link)
    is_covered = link.is_relative_to(target) or not named.isdisjoint([target, *target.parents])
    return is_covered and os.path.isdir(target)  # noqa: PTH112


def _refusal(gate: Gate, path: Path, is_named: bool) -> str:
    """Return why a path is not opened, or "". A link that the user names may leave the project."""
    file = gate.folder / path
    if not is_named and os.path.islink(file) and os.path.isdir(file):  # noqa: PTH112, PTH114
        return "It is a link to a folder. Name it to have it checked, or use --exclude."
    if os.path.islink(file) and (not is_named or is_secret(real_path(file))):  # noqa: PTH114
        try:
            gate.check_link(path, path.as_posix())
        except UsageError as error:
            return str(error)
    return "It is a pipe, not a file." if not is_named and file.is_fifo() else ""


def _files_at(
    checker: Checker, folder: Path, path: Path, exclusions: Sequence[Exclusions]
) -> dict[Path, Path]:
    """Map the absolute path of each file of code at `path` to the path that is shown for it."""
    if (folder / path).is_dir():
        named = (folder / path).resolve()
        files = _code_in(checker, named, path)
    else:
        named = (folder / path).parent.resolve() / path.name
        files = [named]
    for exclusion in exclusions:
        files = exclusion.remaining(named, files)
    if files == [named] and not named.is_dir():
        _require_checkable(checker, named, path)
    if path.parts and set(path.parts) == {".."}:  # The way back down is not spelt out.
        return {file: Path(relative_name(file, folder)) for file in files}
    return {file: path / file.relative_to(named) for file in files}


def _code_in(checker: Checker, folder: Path, shown: Path) -> list[Path]:
    """Return a folder's code, and all that may hide some. Reading the latter fails later."""
    from agentcli.project.files.walk import walk

    closed: list[Path] = []
    odd: list[Path] = []
    files = [it for it in walk(folder, closed, odd) if checker.can_read(it) or _is_code(it)]
    odd = [it for it in odd if os.path.isdir(it) or checker.can_read(it)]  # noqa: PTH112
    odd = [it for it in odd if not it.name.startswith(".#")]  # Emacs locks a file with a link.
    if not (closed or odd or any(map(checker.can_read, files))):
        raise NothingToCheckError(f"{shown} holds nothing that can be checked.", _ADVICE)
    return [*files, *closed, *odd]


def _require_checkable(checker: Checker, file: Path, shown: Path) -> None:
    if not os.path.lexists(file):
        raise UsageError(f"Cannot read {shown}: No such file or directory.", "Check the path.")
    if REQUIREMENTS.fullmatch(file.name):
        raise UsageError(f"{shown} lists packages.", f"Run `agent check-pkg -r {shown}`.")
    if not checker.can_read(file) and file.suffix.lower() not in ("", ".txt"):
        raise UsageError(f"{shown} is not a kind of file that can be checked.", _ADVICE)


def _read(checker: Checker, file: Path, name: str) -> Document:
    text = read_text(file, name)
    document = checker.document(name, text, Path(os.path.realpath(file)).with_name(file.name))
    document.require_valid()
    return document


def _is_code(path: Path) -> bool:
    return path.suffix.lower() in _OTHER_CODE
