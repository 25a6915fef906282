"""The one list that a check makes. Findings, counts, the exit code and the tick come from it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Literal

from msgspec import Struct, structs

from agentcli.base.text import listed, plural
from agentcli.check.documents import Format
from agentcli.check.findings import Finding
from agentcli.check.spans import Span

Outcome = Literal["ok", "wrong", "unknown"]

WHOLE_FILE = Span(1, 0, 1, 0)
MAX_ORIGINS = 5  # that a summary names
_UNPARSED = "Its syntax error is ignored, but hides its code. Mend it, or exclude the file."


class Reference(Struct, frozen=True, array_like=True, omit_defaults=True):
    """One use of a library, and what became of it.

    A `wrong` one has an error. The others may have a warning.
    """

    path: str
    span: Span
    name: str
    outcome: Outcome
    origin: str = ""  # the package and version that it was checked against
    reason: str = ""  # why it is unknown
    finding: Finding | None = None
    has_failed: bool = False  # A look-up failed or a limit was passed, so the check is incomplete.
    is_guarded: bool = False  # It may well be wrong, but the code is ready for that.
    is_ignored: bool = False  # A comment, a setting or the baseline has removed its finding.
    rule: str = ""  # the name of the rule of proof that gave the reason

    @classmethod
    def failed(cls, path: str, name: str, reason: str, span: Span = WHOLE_FILE) -> Reference:
        return cls(path, span, name, "unknown", reason=reason, has_failed=True)

    @classmethod
    def of(cls, finding: Finding, origin: str = "", has_failed: bool = False) -> Reference:
        """Return the reference for a finding. A deprecated name is `ok`, since it works."""
        outcome: Outcome = "wrong" if finding.severity == "error" else "unknown"
        if finding.kind in ("deprecated", "package-warning"):
            outcome = "ok"
        return cls(
            finding.path, finding.span, finding.name, outcome, origin, "", finding, has_failed
        )

    def ignored(self, format: Format) -> Reference:
        """Return the reference without its finding. Code that does not parse stays unchecked.

        That leaves the check incomplete, unless it is only a sketch on a page.
        """
        is_unparsed = self.finding is not None and self.finding.kind == "syntax"
        return structs.replace(
            self,
            name=self.path if is_unparsed else self.name,
            outcome="unknown" if self.outcome == "wrong" else self.outcome,
            reason=_UNPARSED if is_unparsed else self.reason,
            has_failed=self.has_failed or (is_unparsed and format != "markdown"),
            finding=None,
            is_ignored=True,
        )


class Report:
    def __init__(self, references: Iterable[Reference] = ()) -> None:
        self.references = tuple(references)

    @cached_property
    def findings(self) -> list[Finding]:
        return [reference.finding for reference in self.references if reference.finding]

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @cached_property
    def unchecked(self) -> list[Reference]:
        """Return the unknown references that have a reason to give."""
        return [reference for reference in self.references if reference.reason]

    @property
    def reasons(self) -> dict[str, str]:
        """Return each unchecked name once, with its reason."""
        return {reference.name: reference.reason for reference in self.unchecked}

    @cached_property
    def checked(self) -> dict[str, str]:
        """Return each name that was checked, with what it was checked against."""
        return {
            reference.name: reference.origin for reference in self.references if reference.origin
        }

    @cached_property
    def origins(self) -> list[str]:
        """Return what the names were checked against, with the most used first."""
        return [origin for origin, _ in Counter(self.checked.values()).most_common()]

    @cached_property
    def failures(self) -> list[Reference]:
        return [reference for reference in self.references if reference.has_failed]

    @property
    def is_complete(self) -> bool:
        return not self.failures

    @property
    def has_passed(self) -> bool:
        """Whether the code has earned a tick. A deprecated name works, so it does not count."""
        is_clean = all(finding.kind == "deprecated" for finding in self.findings)
        return self.is_complete and bool(self.checked) and is_clean

    def in_words(self, repaired: int = 0) -> str:
        origins = listed(self.origins, MAX_ORIGINS)
        errors = len(self.errors)
        warnings = len(self.findings) - errors
        ignored = sum(reference.is_ignored for reference in self.references)
        unchecked = len(self.reasons)
        parts = [
            f"{plural(len(self.checked), 'name')} checked{origins and f' against {origins}'}",
            repaired and f"{repaired} repaired",
            errors and plural(errors, "error"),
            warnings and plural(warnings, "warning"),
            ignored and f"{ignored:,} ignored",
            unchecked and f"{unchecked:,} unchecked",
            not self.is_complete and "incomplete",
        ]
        return "; ".join(str(part) for part in parts if part)
