"""What a check finds."""

from dataclasses import dataclass, field
from typing import Any, Literal

from agentcli.text import plural

Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class Edit:
    """Puts `text` in place of a part of one line of the document."""

    line: int
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Fix:
    """A repair for which there is evidence."""

    old: str
    new: str
    edit: Edit | None = None
    import_line: str = ""  # to be added before the code
    is_drop_in: bool = True  # False if what follows must be written anew


@dataclass(frozen=True)
class Finding:
    path: str
    line: int
    name: str
    kind: str
    severity: Severity
    message: str
    suggestions: tuple[str, ...] = ()
    fix: Fix | None = None
    help: str = ""  # signatures and quotes, for a model that must write it again

    @property
    def advice(self) -> str:
        """The message, with the suggestions that it does not already make."""
        offers = [it for it in self.suggestions if it not in self.message]
        return self.message + (f" Did you mean {' or '.join(offers)}?" if offers else "")

    def as_json(self) -> dict[str, Any]:
        fields = ("path", "line", "name", "kind", "severity", "message", "suggestions")
        return {name: getattr(self, name) for name in fields}


@dataclass
class Report:
    findings: list[Finding] = field(default_factory=list)
    unchecked: dict[str, str] = field(default_factory=dict)  # each name, and why
    checked: dict[str, str] = field(default_factory=dict)  # each name, and against what
    is_incomplete: bool = False  # A registry or the name checker failed.

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def is_empty(self) -> bool:
        return not (self.checked or self.findings or self.unchecked)

    def in_words(self, repaired: int = 0) -> str:
        origins = ", ".join(filter(None, dict.fromkeys(self.checked.values())))
        errors = len(self.errors)
        warnings = len(self.findings) - errors
        parts = [
            f"{plural(len(self.checked), 'name')} checked{origins and f' against {origins}'}",
            repaired and f"{repaired} repaired",
            errors and plural(errors, "error"),
            warnings and plural(warnings, "warning"),
            self.unchecked and f"{len(self.unchecked)} unchecked",
        ]
        return "; ".join(str(part) for part in parts if part)
