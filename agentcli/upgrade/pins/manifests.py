"""Finds the files of a project that may name a package's version."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from agentcli.base.errors import UsageError
from agentcli.base.paths import relative_name
from agentcli.base.text import read_text
from agentcli.check.references import Reference
from agentcli.check.vendored import origin_of
from agentcli.project.files.gate import Gate, real_path
from agentcli.registries.spec import Ecosystem

Kind = Literal["requirements", "toml", "ini", "code", "yaml", "json", "commands", "script"]

_COMMANDS = r"(?:.*\.)?(?:docker|container|make|just)file(?:\..*)?|.*\.(?:sh|bash|ps1|bat|mk|ya?ml)"
_KINDS: dict[Ecosystem, dict[str, Kind]] = {  # by the file's name, in lower case
    Ecosystem.PYPI: {
        r"(?:.*(?:requirement|constraint)|(?:.*[-_.])?reqs?\b).*\.(?:txt|in|pip)": "requirements",
        r"(?:pyproject|tox|hatch|uv|pixi)\.toml|pipfile": "toml",
        r"setup\.cfg|tox\.ini": "ini",
        r"(?:setup|noxfile)\.py": "code",
        r"(?:.*environment.*|(?:conda|env)(?:[-_.].*)?|\.pre-commit-config)\.ya?ml": "yaml",
        _COMMANDS: "commands",
    },
    Ecosystem.NPM: {
        r"package\.json": "json",
        r"pnpm-workspace\.yaml": "yaml",
        _COMMANDS: "commands",
    },
}
_LISTS = re.compile(r"(?:.*[-_.])?(?:requirements?|constraints?|reqs)", re.IGNORECASE)  # a folder
_INCLUDE = re.compile(
    r"""(?:^|[\s"'])(?:-[rc]|--requirement|--constraint)[ \t=]*["']?(?:\{\w+\}/)?([\w./-]+)"""
    r"""|\bfile[ \t]*[:=][ \t\["']*([\w./-]+\.(?:txt|in))""",
    re.MULTILINE,
)
_PROSE = re.compile(r"(?:^|\s)#.*|^(?:\w*description|readme|license|version)\b.*", re.MULTILINE)


@dataclass
class Manifest:
    path: Path
    name: str  # from the user's folder
    kind: Kind
    text: str
    homes: set[Path] = field(default_factory=set)  # the folders that it is installed for

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(end.end() for end in re.finditer("\n", self.text))]


def read_manifests(
    files: Iterable[Path], ecosystem: Ecosystem, gate: Gate
) -> tuple[list[Manifest], list[Reference]]:
    """Return the manifests among the files and those that they include, and any unreadable ones."""
    waiting = [(it, kind, _home(it)) for it in files if (kind := _kind_of(it, ecosystem))]
    found: dict[Path, Manifest] = {}
    unreadable = []
    for path, kind, home in waiting:
        name, real = relative_name(path, gate.folder), real_path(path)
        try:
            gate.check(path, name)
            manifest = found.get(real) or Manifest(real, name, kind, read_text(real, name))
        except UsageError as error:
            unreadable += [] if kind == "commands" else [Reference.failed(name, name, str(error))]
            continue
        if home not in manifest.homes and origin_of(path, gate.root, "") != "vendored":
            found[real] = manifest
            manifest.homes.add(home)
            if ecosystem is Ecosystem.PYPI and kind != "commands":
                waiting += [(each, "requirements", home) for each in _included(manifest)]
    return list(found.values()), unreadable


def _kind_of(path: Path, ecosystem: Ecosystem) -> Kind | None:
    is_listed = path.suffix in (".txt", ".in", ".pip") and _LISTS.fullmatch(path.parent.name)
    if is_listed and ecosystem is Ecosystem.PYPI:
        return "requirements"
    kinds = _KINDS[ecosystem].items()
    return next((kind for names, kind in kinds if re.fullmatch(names, path.name.lower())), None)


def _home(path: Path) -> Path:
    return path.parent.parent if _LISTS.fullmatch(path.parent.name) else path.parent


def _included(manifest: Manifest) -> Iterable[Path]:
    for names in _INCLUDE.findall(_PROSE.sub("", manifest.text)):
        path = Path(os.path.normpath(manifest.path.parent / "".join(names)))
        is_list = manifest.kind == "requirements" or path.suffix in (".txt", ".in", ".pip")
        with suppress(OSError):
            if is_list and path.is_file():
                yield path
