"""What is wrong with a reference, and how it can be mended."""

import re
from typing import Any, Literal, NamedTuple

from msgspec import Struct

Severity = Literal["error", "warning"]
Safety = Literal["safe", "unsafe", "model"]
Action = Literal["rename", "keyword", "import", "word", "drop", "expression", "copy", "edits"]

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
    "undefined-name",
    "unknown-keyword",
)


class Span(NamedTuple):
    """A part of a document. Lines count from 1, and columns count characters from 0."""

    line: int
    column: int
    end_line: int
    end_column: int


class TextEdit(NamedTuple):
    """Puts `text` in place of a span of the document."""

    span: Span
    text: str


class Argument(Struct, frozen=True):
    """One argument of a rewritten call."""

    keyword: str = ""  # empty if it is passed by position
    constant: str = ""  # a literal or a full name; empty for the next argument of the old call
    module: str = ""  # to import, if the constant is a name


class NewCall(Struct, frozen=True):
    """The arguments that a call must have once its function is replaced."""

    span: Span  # of the function's name
    arguments: tuple[Argument, ...]


class Fix(Struct, frozen=True):
    """A repair for which there is evidence. The language's analyzer turns it into edits.

    A `safe` one keeps what the code meant. An `unsafe` one may change it. For `model`, the new
    name is known, but the code after it must be written anew.
    """

    old: str
    new: str
    safety: Safety
    message: str
    action: Action = "rename"
    module: str = ""  # to import for the new name; empty if only its last part changes
    calls: tuple[NewCall, ...] = ()  # those whose arguments change
    edits: tuple[TextEdit, ...] = ()  # if given, all that there is to do
    template: str = ""  # for `expression` and `copy`: the new code, with holes
    modules: tuple[tuple[str, str], ...] = ()  # for the same: each full name, and its import
    is_checkable: bool = True  # False if a check cannot confirm the new code, as on an unknown type
    is_different: bool = False  # The old name's code is seen to differ from the new one's.
    needs: str = ""  # a distribution that must be installed for the new name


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
    is_outdated: bool = False  # The name was right for an earlier release.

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
        fix = self.fix if self.fix and self.fix.safety != "model" else None
        return {name: getattr(self, name) for name in fields} | {
            "column": self.span.column + 1,
            "end_line": self.span.end_line,
            "end_column": self.span.end_column + 1,
            "fix": {"safety": fix.safety, "message": fix.message} if fix else None,
        }
