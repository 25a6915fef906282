"""Finds the files of a project that may name a package's version."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from agentcli.base.errors import UsageError
from agentcli.base.grammars import has_grammar
from agentcli.base.paths import relative_name
from agentcli.base.text import read_text
from agentcli.check.references import Reference
from agentcli.check.vendored import origin_of
from agentcli.project.files.gate import Gate, real_path
from agentcli.registries.spec import Ecosystem
from agentcli.upgrade.unread import start_of

Kind = Literal[
    "requirements", "list", "toml", "ini", "code", "yaml", "json", "commands", "script", "source"
]

_COMMANDS = r"(?:.*\.)?(?:docker|container|make|just)file(?:\..*)?|.*\.(?:sh|bash|ps1|bat|mk|ya?ml)"
_KINDS: dict[Ecosystem, dict[str, Kind]] = {  # by the file's name, in lower case
    Ecosystem.PYPI: {
        r"(?:.*(?:requirement|constraint)|(?:.*[-_.])?reqs?\b).*\.(?:txt|in|pip)": "requirements",
        r"(?:pyproject|tox|hatch|uv|pixi)\.toml|pipfile": "toml",
        r"setup\.cfg|tox\.ini": "ini",
        r"(?:setup|noxfile)\.py": "code",
        r"(?:.*environment.*|(?:conda|env)(?:[-_.].*)?|meta|recipe)\.ya?ml": "yaml",
        r"\.pre-commit-config\.ya?ml": "yaml",
        _COMMANDS: "commands",
    },
    Ecosystem.NPM: {
        r"package\.json": "json",
        r"pnpm-workspace\.yaml": "yaml",
        _COMMANDS: "commands",
    },
}
_NOT_FOR_INSTALLS = re.compile(  # prose, records and lock files
    r".*\.(?:adoc|csv|diff|html?|jsonl|lock|log|map|markdown|mdx?|patch|po|rst|snap|svg|tex|tsv)"
    r"|.*[-.]lock\.\w+|(?:readme|change|history|news|notice|licen[cs]e|release).*"
)
_MAY_RUN = re.compile(r".*(?:file|\.(?:cfg|cmd|fish|ini|ipynb|jsonc?|toml|zsh))")
_LIST_LINE = re.compile(
    r"(?:-.*|\w[\w.-]*+(?:\[.*\])?\s*+(?:(?:[=~!]=|[<>@;]).*)?|\S+://\S+)?\s*(?:#.*)?"
)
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


def other_mentions(
    files: Iterable[Path], names: re.Pattern[str], known: Iterable[Manifest], gate: Gate
) -> Iterator[Manifest]:
    """Yield the files that name a package, and that their own names do not show as manifests."""
    seen = {manifest.path for manifest in known}
    for path in files:
        if _NOT_FOR_INSTALLS.fullmatch(path.name.lower()) or (real := real_path(path)) in seen:
            continue
        if names.search(start_of(path, gate)) and origin_of(path, gate.root, "") != "vendored":
            seen.add(real)
            with suppress(UsageError):
                text = read_text(real, name := relative_name(path, gate.folder))
                if kind := _kind_by_content(path, text):
                    yield Manifest(real, name, kind, text, {_home(path)})


def _kind_by_content(path: Path, text: str) -> Kind | None:
    """Only a notice is given for a "source", since it may just quote a command or a list."""
    if has_grammar(path) or path.suffix.lower() in (".py", ".pyw", ".pyi"):
        return "source"
    if all(_LIST_LINE.fullmatch(line.strip()) for line in text.split("\n")):
        return "source" if path.parent.name.lower().startswith("test") else "list"
    if text.startswith("#!") or _MAY_RUN.fullmatch(path.name.lower()):
        return "commands"
    return None if path.suffix.lower() == ".txt" else "source"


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
