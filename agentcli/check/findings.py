"""What a check finds."""

import io
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from agentcli.base.text import plural

Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class TextEdit:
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
    edit: TextEdit | None = None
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


def apply(text: str, fixes: Mapping[Fix, int]) -> str:
    """The text with the fixes made, and the import of each put in before its line."""
    lines = io.StringIO(text, newline="").readlines()
    edits = {(it.edit.line, it.edit.start): it.edit for it in fixes if it.edit}
    for _, edit in sorted(edits.items(), reverse=True):
        line = lines[edit.line - 1]
        lines[edit.line - 1] = line[: edit.start] + edit.text + line[edit.end :]
    line_end = re.search(r"\r\n?|\n", text)
    imports = {
        fix.import_line: place for fix, place in reversed([*fixes.items()]) if fix.import_line
    }
    for statement, place in sorted(imports.items(), key=lambda it: -it[1]):
        margin = re.findall(r"^[ \t]*(?:>>> )?", lines[place - 1])[0]
        lines.insert(place - 1, margin + statement + (line_end[0] if line_end else "\n"))
    return "".join(lines)
