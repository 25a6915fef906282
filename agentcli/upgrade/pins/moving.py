"""Works out what a move does to each of a package's pins."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from agentcli.apis.moves import Move
from agentcli.base.errors import UsageError
from agentcli.check.documents import Document
from agentcli.project.editing.saved import FileEdit, SavedFile
from agentcli.project.files.gate import real_path, require_writable
from agentcli.project.project import Project
from agentcli.registries.spec import Ecosystem, PackageSpec
from agentcli.upgrade.pins import ranges
from agentcli.upgrade.pins.locks import is_generated
from agentcli.upgrade.pins.manifests import Manifest, other_mentions, read_manifests
from agentcli.upgrade.pins.places import Pin, mentions_in, name_pattern, pins_in

_TEST_DATA = re.compile(r"(?:^|/)(?:_*fixtures_*|test[-_]?data|tests?/(?:.*/)?data)/")
_UNSURE = ("commands", "script", "list")
_CHOOSES_BY_PYTHON = re.compile(r"\bversion_info\b|:python_version")


@dataclass
class Change:
    """What one move does to the package's pins."""

    ranges: list[tuple[Pin, str]] = field(default_factory=list)  # each with its new range
    left: list[str] = field(default_factory=list)  # a notice for each that rightly stays
    stuck: list[str] = field(default_factory=list)  # why one that should move cannot


class Pins:
    """The pins among a project's `files`, and in those of its `documents` that are scripts.

    `drafts` are the edits of the code, since a file such as setup.py is both. The packages of
    `moves` are also looked for in files of any name.
    """

    def __init__(
        self,
        project: Project,
        ecosystem: Ecosystem,
        files: Sequence[Path],
        documents: Iterable[Document],
        drafts: Sequence[FileEdit],
        moves: Sequence[Move] = (),
    ) -> None:
        self._project = project
        self._drafts = {edit.before.path: edit for edit in drafts}
        manifests, self.unreadable = read_manifests(files, ecosystem, project.files)
        manifests += _scripts(documents, manifests) if ecosystem is Ecosystem.PYPI else ()
        if names := "|".join(name_pattern(move) for move in moves if not move.is_of_runtime):
            manifests += other_mentions(files, re.compile(names), manifests, project.files)
        environment = project.environments.python if ecosystem is Ecosystem.PYPI else None
        python = environment.version if environment else sys.version_info[:2]
        self.manifests = [self._drafted(manifest) for manifest in manifests]
        self.by_name: defaultdict[str, list[Pin]] = defaultdict(list)
        for manifest in self.manifests:
            for pin in pins_in(manifest, ecosystem, python):
                self.by_name[pin.name].append(pin)

    def specs_of(self, package: PackageSpec) -> list[PackageSpec]:
        """Return the ranges that the project's manifests ask for."""
        pins = (pin for pin in self.by_name[package.key] if pin.range and not pin.why_apart)
        own = (pin for pin in pins if pin.manifest.kind not in _UNSURE)
        return [pin.spec(package.ecosystem) for pin in own if not self.why_unused(pin.manifest)]

    def change(self, move: Move) -> Change:
        if move.is_of_runtime:  # A project may well go on supporting the old one.
            return Change(left=[f"Your settings keep their version of {move.ecosystem.runtime}."])
        change = Change()
        for pin in self.by_name[move.name]:
            new = pin.range and ranges.moved(pin.range, move, is_needed=bool(self._drafts))
            if new and new == pin.range:
                continue
            if why := self.why_apart(pin, move):
                change.left.append(f"{pin.place} keeps its version of {move.name}: {why}.")
            elif why := self._why_stuck(pin):
                change.stuck.append(why)
            else:
                change.ranges.append((pin, new))
        change.left += self._unknown_mentions(move)
        return change

    def _unknown_mentions(self, move: Move) -> Iterator[str]:
        """Name the places that may be pins in a form that we cannot read."""
        known = {pin.place for pin in self.by_name[move.name]}
        for manifest in self.manifests if move.old != move.new else ():
            places = (f"{manifest.name}:{line}" for line in mentions_in(manifest, move))
            if (place := next((it for it in places if it not in known), "")) and not (
                self.why_unused(manifest)
            ):
                yield f"{place} still names {move.name} {move.old}. Change it if it is a pin."

    def why_apart(self, pin: Pin, move: Move) -> str:
        """Return why a pin does not follow the project's version, or "" if it does."""
        manifest = pin.manifest
        # Such a file may name other versions on purpose, under conditions that we cannot read.
        is_unsure = manifest.kind in _UNSURE or (
            manifest.kind in ("code", "ini") and _CHOOSES_BY_PYTHON.search(manifest.text)
        )
        if is_unsure and not (pin.range and ranges.admits(pin.range, move.old, move.ecosystem)):
            return pin.why_apart or f"it is not for {move.old}"
        if ranges.is_ahead(pin.range, move):
            return pin.why_apart or "it asks for a later one"
        return pin.why_apart or self.why_unused(manifest)

    def why_unused(self, manifest: Manifest) -> str:
        """Return why a whole manifest does not decide what is installed, or ""."""
        if _TEST_DATA.search(self._project.files.name_of(manifest.path)):
            return "it is a test's data"
        return "it is generated, so generate it again" if is_generated(manifest) else ""

    def edits(self, changes: Iterable[Change]) -> list[FileEdit]:
        """Return the drafts of the code, together with these changes."""
        edits = dict(self._drafts)
        texts: dict[Path, str] = {}
        new_ranges = (pair for change in changes for pair in change.ranges)
        for pin, new in sorted(new_ranges, key=lambda pair: -pair[0].start):
            path = pin.manifest.path
            text = texts.get(path, pin.manifest.text)
            texts[path] = text[: pin.start] + new + text[pin.start + len(pin.range) :]
        for path, text in sorted(texts.items()):
            edits[path] = (edits[path].before if path in edits else self._saved(path)).edited(text)
        return list(edits.values())

    def _why_stuck(self, pin: Pin) -> str:
        manifest = pin.manifest
        if not pin.range:
            return f"{pin.place} takes its version from a variable or a URL"
        if _has_hashes(manifest):
            return f"{pin.place} has hashes, and no file that it is generated from"
        try:
            require_writable(manifest.path, manifest.name)
            saved = self._saved(manifest.path)
            saved.with_text(manifest.text)
        except UsageError as error:
            return error.message.rstrip(".")
        is_same = manifest.path in self._drafts or saved.text == manifest.text
        return "" if is_same else f"{manifest.name} has changed since it was read"

    def _saved(self, path: Path) -> SavedFile:
        return SavedFile.read(path, self._project.files.name_of(path))

    def _drafted(self, manifest: Manifest) -> Manifest:
        draft = self._drafts.get(manifest.path)
        return replace(manifest, text=draft.after.text) if draft else manifest


def _has_hashes(manifest: Manifest) -> bool:
    return bool(re.search(r"(?m)^[^#\n]*--hash[ =]", manifest.text))


def _scripts(documents: Iterable[Document], known: Sequence[Manifest]) -> list[Manifest]:
    """Return the scripts that list their own requirements, as PEP 723 describes."""
    scripts: Mapping[Path, Document] = {
        real_path(each.path): each
        for each in documents
        if each.path and each.format == "source" and "# /// script" in each.text
    }
    paths = scripts.keys() - {manifest.path for manifest in known}
    return [
        Manifest(it, scripts[it].name, "script", scripts[it].text, {it}) for it in sorted(paths)
    ]
