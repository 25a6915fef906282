"""Moves the versions in the project's manifests, and names the command for its lock file."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from agentcli.apis.moves import Move
from agentcli.base.errors import UsageError
from agentcli.project.editing.saved import FileEdit, SavedFile
from agentcli.project.project import Project
from agentcli.registries.spec import Ecosystem

_MANIFESTS = {
    Ecosystem.PYPI: (
        *("*requirements*.txt", "*requirements*.in", "requirements/*.txt", "requirements/*.in"),
        *("pyproject.toml", "setup.py", "setup.cfg", "Pipfile"),
    ),
    Ecosystem.NPM: ("package.json",),
}
_LOCK_COMMANDS = {
    Ecosystem.PYPI: {
        "uv.lock": "uv lock",
        "poetry.lock": "poetry lock",
        "pdm.lock": "pdm lock --update-reuse",
        "Pipfile.lock": "pipenv lock",
        "pylock.toml": "pip lock .",
        "requirements.in": "pip-compile",
    },
    Ecosystem.NPM: {
        "package-lock.json": "npm install",
        "pnpm-lock.yaml": "pnpm install",
        "yarn.lock": "yarn install",
    },
}
_BOUND = r"(?:===?|~=|[<>]=?|!=) ?\d[\w.*+!]*"
_RANGE = r"[\^~=<>]{0,2} ?\d[\w.*+!, <>=|^~-]*"


def pin_edits(
    project: Project, moves: Sequence[Move], drafts: Mapping[Path, str]
) -> Iterator[FileEdit]:
    """Yield an edit for each manifest that limits a moved package. Generated files are left."""
    ecosystem = moves[0].ecosystem
    for path in _files(project, _MANIFESTS[ecosystem]):
        with suppress(UsageError):
            name = project.files.name_of(path)
            project.files.check_link(path, name)
            saved = SavedFile.read(path.resolve(), name)
            is_compiled = path.suffix == ".txt" and path.with_suffix(".in").exists()
            text = drafts.get(saved.path, saved.text)
            for move in () if is_compiled or "--hash" in text else moves:
                has_tables = path.suffix in ("", ".toml", ".json")
                text = _with_version(text, move, has_tables, is_needed=bool(drafts))
            if text != saved.text:
                yield FileEdit(saved, text)


def lock_command(project: Project, moves: Sequence[Move]) -> str:
    """Return the command that refreshes the lock file, or else one that installs the versions."""
    ecosystem = moves[0].ecosystem
    for name, command in _LOCK_COMMANDS[ecosystem].items():
        if any(_files(project, [name])):
            return command
    pins = " ".join(str(move.at(move.new)) for move in moves if move.name != "python")
    return "npm install" if ecosystem is Ecosystem.NPM else pins and f"pip install {pins}"


def _files(project: Project, patterns: Sequence[str]) -> Iterator[Path]:
    for folder in dict.fromkeys([project.folder, project.root]):
        yield from sorted({path for pattern in patterns for path in folder.glob(pattern)})


def _with_version(text: str, move: Move, has_tables: bool, is_needed: bool) -> str:
    """An exact pin stays exact. Any other range gets the new version as its lower end.

    A range with no upper end stays as it is, unless the edited code needs the new version.
    """
    name = "[-_.]".join(map(re.escape, move.name.split("-")))

    def moved(found: re.Match[str]) -> str:
        if found[2].startswith(">") and "<" not in found[2] and not is_needed:
            return found[0]
        kept = re.fullmatch(r"(===?|~=|\^|~|) ?\d[\w.+!-]*", found[2])
        return f"{found[1]}{kept[1] if kept else '>='}{move.new}"

    requirement = (
        rf"""((?:^[ \t]*|["']|= ){name}(?:\[[\w, -]*\])? ?\(?)({_BOUND}(?:, ?{_BOUND})*)"""
    )
    text = re.sub(requirement, moved, text, flags=re.IGNORECASE | re.MULTILINE)
    entry = rf"""((?:^{name} ?= ?(?:{{.*?version ?= ?)?|"{name}": ?)["'])({_RANGE})(?=["'])"""
    return re.sub(entry, moved, text, flags=re.IGNORECASE | re.MULTILINE) if has_tables else text
