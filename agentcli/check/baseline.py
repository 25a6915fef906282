"""The findings that a project has accepted for now, so that only new ones fail a check.

They are counted by file, kind and name. Lines are not recorded, so code may move within its file.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec

from agentcli.base.atomic import write_users_file
from agentcli.base.errors import UsageError
from agentcli.base.paths import relative_name
from agentcli.base.text import read_text
from agentcli.check.documents import Document
from agentcli.check.references import Report

FORMAT_VERSION = 1
Counts = Counter[tuple[str, str]]  # by kind and name


class _Header(msgspec.Struct):
    format: int


class _Saved(_Header):
    findings: dict[str, dict[str, dict[str, Annotated[int, msgspec.Meta(ge=0)]]]]


class Baseline(msgspec.Struct, frozen=True):
    root: Path  # the folder of the baseline's file
    counts: dict[str, Counts] = {}  # by path from there

    @classmethod
    def read(cls, path: Path, may_be_new: bool = False) -> Baseline:
        """Read a baseline file. Raise `UsageError` if it is anything else."""
        if not path.exists() and not may_be_new:
            raise UsageError(f"There is no baseline {path}.", "Add --write-baseline to make it.")
        root = path.parent.resolve()
        text = read_text(path) if path.exists() else ""
        if may_be_new and not text.strip():
            return cls(root)
        counts = {
            file: Counter({(kind, name): n for kind in kinds for name, n in kinds[kind].items()})
            for file, kinds in _parse(text, path).findings.items()
        }
        return cls(root, counts)

    def accepted_in(self, document: Document) -> Counts:
        return Counter(self.counts.get(self._key(document), {}))

    def updated(self, documents: Sequence[Document], report: Report) -> Baseline:
        """Return a baseline with the findings of these documents.

        Other files keep their entries while they exist. So does a file whose check failed.
        """
        found: dict[str, Counts] = {document.name: Counter() for document in documents}
        for finding in report.findings:
            found[finding.path][finding.kind, finding.name] += 1
        incomplete = {reference.path for reference in report.failures}
        counts = {file: old for file, old in self.counts.items() if (self.root / file).exists()}
        for document in documents:
            kept = self.accepted_in(document) if document.name in incomplete else Counter()
            counts[self._key(document)] = found[document.name] | kept
        return Baseline(self.root, counts)

    def write(self, path: Path) -> None:
        findings: dict[str, dict[str, dict[str, int]]] = {}
        for file, counts in self.counts.items():
            for (kind, name), count in counts.items():
                findings.setdefault(file, {}).setdefault(kind, {})[name] = count
        saved = {"format": FORMAT_VERSION, "findings": findings}
        text = json.dumps(saved, indent=2, sort_keys=True) + "\n"
        try:
            write_users_file(path, text.encode())
        except OSError as error:
            cause = f"Cannot write {path}: {error.strerror}."
            raise UsageError(cause, "Check the disk and its permissions.") from error

    def _key(self, document: Document) -> str:
        return relative_name(document.path, self.root) if document.path else document.name


def _parse(text: str, path: Path) -> _Saved:
    try:
        saved = json.loads(text)
        if (version := msgspec.convert(saved, _Header).format) > FORMAT_VERSION:
            cause = f"{path} has format {version}, from a later release."
            raise UsageError(cause, "Upgrade agentcli.")
        return msgspec.convert(saved, _Saved)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise UsageError(
            f"{path} is not a baseline: {error}.",
            "Check the name. To start afresh, give a new name with --write-baseline.",
        ) from None
