"""Reads pip's requirements files."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.secrets import hide_secrets
from agentcli.base.text import read_text
from agentcli.project.files.gate import Gate
from agentcli.registries.index import Index
from agentcli.registries.manifests.shapes import NOT_FROM_A_REGISTRY, Manifest
from agentcli.registries.routing.python_indexes import PythonIndexes, index_at
from agentcli.registries.routing.variables import expand_address
from agentcli.registries.spec import MAX_LENGTH, PackageSpec, parse_requirement

MAX_NESTING = 20
_OPTION = re.compile(r"""(?:^|\s)(--[a-z-]+|-[a-z])[\s=]*("[^"]*"|'[^']*'|(?!-)\S+)?""")
_IRRELEVANT_OPTIONS = """
    --all-releases --config-settings --global-option --hash --no-binary --only-binary --only-final
    --pre --prefer-binary --require-hashes --trusted-host --use-feature
""".split()
_SOURCE_OPTIONS = ("-i", "--index-url", "--extra-index-url", "-f", "--find-links", "--no-index")
_LONG_WORD = re.compile(r"[A-Za-z0-9]{12}")
_DIRECT = re.compile(
    r"[.~/\\$]|[^\s;]*[/\\]|file:"  # a path or a URL
    r"|[^\s;]*\.(?:whl|zip|tar\.\w+|tgz)(?:$|[\s;\[])"
    r"|[\w.-]+\s*(?:\[[^\]]*\]\s*)?@"
)


def read_together(
    paths: list[Path], gate: Gate, trusted_hosts: Collection[str], indexes: PythonIndexes
) -> dict[Path, Manifest]:
    """Read several requirements files, and add their index options to `indexes`.

    As in a single pip command, the index options of each file apply to all the files.
    """
    manifests = {path: Manifest(path.parent.resolve(), indexes=indexes) for path in paths}
    uses_no_index = False
    for path, manifest in manifests.items():
        gate.check_link(path, str(path))
        reader = _Reader(manifest, gate.around(path), trusted_hosts)
        reader.read(path, depth=0)
        uses_no_index |= reader.uses_no_index
    for manifest in manifests.values() if uses_no_index else ():
        for spec in manifest.wanted:
            manifest.skip(spec.name, "a requirements file says --no-index")
        manifest.wanted.clear()
    return manifests


def read_for_install(
    path: Path, gate: Gate, unsaved: Mapping[Path, str], is_constraint: bool
) -> tuple[list[PackageSpec], list[str]]:
    """Return the packages of a file that a command names, and the sources that the file names."""
    if path not in unsaved:
        gate.check(path, str(path))
    reader = _Reader(Manifest(path.parent), gate, (), unsaved)
    reader.read(path, depth=0, only_options=is_constraint)
    return reader.manifest.wanted, reader.sources


def add_requirement(manifest: Manifest, place: str | Path, text: str) -> None:
    """Add a requirement to the manifest, or record it as skipped if it is a path or a URL."""
    if _DIRECT.match(text.strip()):
        manifest.skip(text, NOT_FROM_A_REGISTRY)
    else:
        manifest.add(place, parse_requirement, text)


class _Reader:
    """Reads a requirements file, and the files that it includes, into a manifest."""

    def __init__(
        self,
        manifest: Manifest,
        gate: Gate,
        trusted_hosts: Collection[str],
        unsaved: Mapping[Path, str] | None = None,
    ) -> None:
        self.manifest = manifest
        self.uses_no_index = False
        self.sources: list[str] = []  # the values of its options about indexes, as written
        self._unsaved = unsaved or {}
        self._gate = gate
        self._trusted_hosts = trusted_hosts
        self._seen: set[tuple[Path, bool]] = set()

    def read(self, path: Path, depth: int, only_options: bool = False) -> None:
        if depth > MAX_NESTING:
            raise UsageError(f"{path} is more than {MAX_NESTING} -r lines deep.", "Flatten them.")
        if (path.resolve(), only_options) in self._seen:
            return
        self._seen.add((path.resolve(), only_options))
        text = self._unsaved.get(Path(os.path.normpath(path)))
        for number, line in _logical_lines(read_text(path) if text is None else text):
            if line.startswith("-"):
                for option, value in _OPTION.findall(line) or [(line.split()[0][:20], "")]:
                    self._apply_option(option, value.strip("\"'"), path, depth)
            elif not only_options:
                place, wanted = f"{path}:{number}", re.split(r"\s--?[a-zC]", line)[0]
                _refuse_secret(place, wanted)
                add_requirement(self.manifest, place, wanted)

    def _apply_option(self, option: str, value: str, path: Path, depth: int) -> None:
        manifest = self.manifest
        if option in _SOURCE_OPTIONS:
            self.sources.append(value)
        match option:
            case "-r" | "--requirement" if "://" not in value:
                self.read(self._included(path, value), depth + 1)
            case "-r" | "--requirement":
                manifest.skip(value, "only files on this machine are read")
            case "-e" | "--editable":
                manifest.skip(value, NOT_FROM_A_REGISTRY)
            case "-c" | "--constraint" if (path.parent / value).is_file():
                manifest.skip(value, "constraints install nothing; only its options are read")
                self.read(self._included(path, value), depth + 1, only_options=True)
            case "-c" | "--constraint":
                manifest.skip(value, "it is not a file on this machine")
            case "-f" | "--find-links":
                manifest.skip(value, "--find-links is not searched")
            case "--no-index":
                self.uses_no_index = True
            case "-i" | "--index-url":
                manifest.indexes.default = self._index(value, path)
            case "--extra-index-url":
                manifest.indexes.extras.append(replace(self._index(value, path), is_pip_extra=True))
            case _ if option not in _IRRELEVANT_OPTIONS:
                raise UsageError(f"{path}: pip has no option {option}.", "Correct that line.")

    def _included(self, path: Path, name: str) -> Path:
        """Return the file that `path` includes. Its lines go to an index that `path` may choose."""
        self._gate.check(included := path.parent / name, f"{path} includes {name}, which")
        return included

    def _index(self, address: str, path: Path) -> Index:
        return index_at(expand_address(address, path, self._trusted_hosts), path.parent)


def _refuse_secret(place: str, text: str) -> None:
    """Raise `UsageError` if the line is a key, which would be sent as a name or shown as a slip."""
    may_be_key = _LONG_WORD.search(text[:MAX_LENGTH]) and not _DIRECT.match(text)
    if may_be_key and hide_secrets(text[:MAX_LENGTH]) != text[:MAX_LENGTH]:
        raise UsageError(
            f"{place} holds a secret, not a package.", "Check that it is the right file."
        )


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line with its number, dropping comments and joining backslash continuations."""
    parts: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], 1):
        line = re.split(r"(?:^|\s)#", line, maxsplit=1)[0].rstrip()
        parts.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            if joined := "".join(parts).strip():
                yield number - len(parts) + 1, joined
            parts = []
