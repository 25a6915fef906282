"""Finds the files to check, and reads them. One that cannot be read does not stop the others."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from agentcli.base.errors import UsageError
from agentcli.base.text import read_bytes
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
    .mts .php .pl .pyx .qmd .r .rb .rmd .rs .scala .svelte .swift .ts .tsx .vue .zig
    """.split()
)


@dataclass
class Files:
    """What became of the files that the user asked to check."""

    documents: list[Document] = field(default_factory=list)
    unreadable: list[Reference] = field(default_factory=list)
    passed_over: list[Reference] = field(default_factory=list)  # code that no analyzer reads
    refused: list[Reference] = field(default_factory=list)  # links that the gate does not admit
    # Files in further languages that were only met in a folder. They never cause exit code 3.
    incidental: set[str] = field(default_factory=set)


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
    incidental = {*found.values()} - core - {*paths} if core else set()
    files = Files(incidental={shown.as_posix() for shown in incidental})
    for absolute, shown in found.items():
        name = shown.as_posix()
        if reason := _refusal_of_link(gate, shown, is_named=shown in paths):
            files.refused.append(Reference(name, WHOLE_FILE, name, "unknown", reason=reason))
            continue
        if _is_other_code(checker, shown):
            reason = f"{shown.suffix} files are not checked."
            files.passed_over.append(Reference(name, WHOLE_FILE, name, "unknown", reason=reason))
            continue
        try:
            files.documents.append(_read(checker, absolute, name))
        except UsageError as error:
            if list(paths) == [shown]:
                raise
            files.unreadable.append(Reference.failed(name, name, str(error)))
    return files


def _refusal_of_link(gate: Gate, path: Path, is_named: bool) -> str:
    """Return why a link is not followed, or "". One that the user names may leave the project."""
    file = gate.folder / path
    if file.is_symlink() and (not is_named or is_secret(real_path(file))):
        try:
            gate.check_link(path, path.as_posix())
        except UsageError as error:
            return str(error)
    return ""


def _files_at(
    checker: Checker, folder: Path, path: Path, exclusions: Sequence[Exclusions]
) -> dict[Path, Path]:
    """Map the absolute path of each file of code at `path` to the path that is shown for it."""
    if (folder / path).is_dir():
        from agentcli.project.files.walk import walk

        named = (folder / path).resolve()
        closed: list[Path] = []
        files = [file for file in walk(named, closed) if checker.can_read(file) or _is_code(file)]
        if not (closed or any(map(checker.can_read, files))):
            raise UsageError(f"{path} holds nothing that can be checked.", _ADVICE)
        files += closed  # Reading them fails too, and is reported as for a file.
    else:
        named = (folder / path).parent.resolve() / path.name
        files = [named]
    for exclusion in exclusions:
        files = exclusion.remaining(named, files)
    if files == [named] and not named.is_dir():
        _require_checkable(checker, named, path)
    return {file: path / file.relative_to(named) for file in files}


def _require_checkable(checker: Checker, file: Path, shown: Path) -> None:
    if not os.path.lexists(file):
        raise UsageError(f"Cannot read {shown}: No such file or directory.", "Check the path.")
    if REQUIREMENTS.fullmatch(file.name):
        raise UsageError(f"{shown} lists packages.", f"Run `agent check-pkg -r {shown}`.")
    if not checker.can_read(file) and file.suffix.lower() not in ("", ".txt"):
        raise UsageError(f"{shown} is not a kind of file that can be checked.", _ADVICE)


def _read(checker: Checker, file: Path, name: str) -> Document:
    text = checker.decode(read_bytes(file, name), file, name)
    document = checker.document(name, text, Path(os.path.realpath(file)).with_name(file.name))
    document.require_valid()
    return document


def _is_code(path: Path) -> bool:
    return path.suffix.lower() in _OTHER_CODE


def _is_other_code(checker: Checker, path: Path) -> bool:
    return _is_code(path) and not checker.can_read(path)
