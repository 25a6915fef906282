"""The results of the public functions. Their fields match the command line's JSON, and may grow."""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True, kw_only=True)
class Fix:
    """A repair that `agent check --fix` knows for a finding."""

    safety: Literal["safe", "unsafe"]
    message: str


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One problem that the check found in code.

    Lines and columns count from 1, and the end is just after the last character.
    """

    line: int
    name: str
    kind: str
    severity: Literal["error", "warning"]
    message: str
    suggestions: tuple[str, ...]
    column: int | None = None  # A check always gives these three.
    end_line: int | None = None
    end_column: int | None = None
    fix: Fix | None = None


@dataclass(frozen=True, kw_only=True)
class CodeReport:
    """The result of checking code."""

    findings: tuple[Finding, ...]
    unchecked: dict[str, str]  # each name that was not checked, with the reason
    is_complete: bool  # False if a look-up failed, or a limit was passed

    @property
    def ok(self) -> bool:
        """Whether the check was finished, and found no error."""
        return self.is_complete and all(finding.severity != "error" for finding in self.findings)


@dataclass(frozen=True, kw_only=True)
class Source:
    """A file or page that an answer draws on."""

    title: str
    location: str


@dataclass(frozen=True, kw_only=True)
class Step:
    """One tool call of the model, with its result."""

    tool: str
    arguments: dict[str, Any]
    result: str
    ok: bool


@dataclass(frozen=True, kw_only=True)
class Repair:
    """One correction that was made to an answer after its check."""

    old: str
    new: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Run:
    """The trial of an answer's code, in the sandbox."""

    status: str
    output: str
    example: str  # the call that it was tried with


@dataclass(frozen=True, kw_only=True)
class Answer:
    """The model's answer, with its check and the steps that led to it."""

    text: str
    model: str
    check: CodeReport
    omissions: tuple[str, ...]  # what the question asks for and the answer lacks
    run: Run | None = None
    repairs: tuple[Repair, ...]
    steps: tuple[Step, ...]
    sources: tuple[Source, ...]


@dataclass(frozen=True, kw_only=True)
class PackageWarning:
    code: str
    message: str


@dataclass(frozen=True, kw_only=True)
class PackageVerdict:
    """Whether a package exists and is fit to install."""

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
class Example:
    """A few lines that show a library in use. `note` says what has not run, and why."""

    code: str
    ran: bool
    note: str
    location: str


@dataclass(frozen=True, kw_only=True)
class Doc:
    """One result of a documentation search."""

    name: str
    kind: str
    package: str | None
    version: str | None
    signature: str | None
    text: str
    location: str | None
    deprecated: str | None
    replacement: str | None
    excerpt: str = ""
    example: Example | None = None
