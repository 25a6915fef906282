"""What is wrong with a reference."""

import re
from typing import Any, Literal

from msgspec import Struct

from agentcli.check.fix import Fix
from agentcli.check.rules import Citation
from agentcli.check.spans import Span

Severity = Literal["error", "warning"]

KINDS = (
    "argument-count",
    "changed-binding",
    "changed-default",
    "deprecated",
    "missing-module",
    "missing-name",
    "not-installed",
    "package-conflict",
    "package-missing",
    "package-stdlib",
    "package-unsafe",
    "package-warning",
    "syntax",
    "test-failure",
    "type",
    "undefined-name",
    "unknown-keyword",
)


class Finding(Struct, frozen=True):
    path: str
    span: Span
    name: str
    kind: str  # one of `KINDS`
    severity: Severity
    message: str
    suggestions: tuple[str, ...] = ()
    fix: Fix | None = None
    help: str = ""  # signatures and quotes, for a model that must write the code again
    choices: tuple[str, ...] = ()  # all the real names that could stand in its place
    citations: tuple[Citation, ...] = ()  # the rules of proof that gave it its severity

    @property
    def line(self) -> int:
        return self.span.line

    @property
    def advice(self) -> str:
        """Return the message, with the suggestions that it does not already make."""
        offers = [
            it for it in self.suggestions if not re.search(rf"{re.escape(it)}(?!\w)", self.message)
        ]
        return self.message + (f" Did you mean {' or '.join(offers)}?" if offers else "")

    def as_json(self) -> dict[str, Any]:
        """Columns count from 1, as in editors. The end is just after the last character."""
        fields = ("path", "line", "name", "kind", "severity", "message", "suggestions")
        fix = self.fix if self.fix and self.fix.has_evidence else None
        return {name: getattr(self, name) for name in fields} | {
            "column": self.span.column + 1,
            "end_line": self.span.end_line,
            "end_column": self.span.end_column + 1,
            "fix": {"safety": fix.safety, "message": fix.message} if fix else None,
        }


def error_on_line(path: str, line: int, name: str, kind: str, message: str) -> Finding:
    return Finding(path, Span(line, 0, line, 0), name, kind, "error", message)
