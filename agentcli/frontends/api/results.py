"""What the functions give. The fields are those of the command line's JSON, and may grow."""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True, kw_only=True)
class Finding:
    line: int
    name: str
    kind: str
    severity: Literal["error", "warning"]
    message: str
    suggestions: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class CodeReport:
    findings: tuple[Finding, ...]
    unchecked: dict[str, str]  # each name, and why
    is_complete: bool  # False if a registry or the name checker failed

    @property
    def ok(self) -> bool:
        """Whether the check was finished, and found no error."""
        return self.is_complete and all(it.severity != "error" for it in self.findings)


@dataclass(frozen=True, kw_only=True)
class Source:
    title: str
    location: str


@dataclass(frozen=True, kw_only=True)
class Step:
    tool: str
    arguments: dict[str, Any]
    result: str
    ok: bool


@dataclass(frozen=True, kw_only=True)
class Repair:
    old: str
    new: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Answer:
    text: str
    model: str
    check: CodeReport
    repairs: tuple[Repair, ...]
    steps: tuple[Step, ...]
    sources: tuple[Source, ...]


@dataclass(frozen=True, kw_only=True)
class PackageWarning:
    code: str
    message: str


@dataclass(frozen=True, kw_only=True)
class PackageVerdict:
    name: str
    ecosystem: str
    status: Literal["ok", "warning", "missing", "unsafe", "stdlib", "unknown"]
    exists: bool | None
    version: str | None
    installed: str | None
    summary: str | None
    url: str | None
    warnings: tuple[PackageWarning, ...]
    suggestions: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Doc:
    name: str
    kind: str
    package: str | None
    version: str | None
    signature: str | None
    text: str
    location: str | None
    deprecated: str | None
    replacement: str | None
