"""What is wrong with a reference, and how it can be mended."""

import re
from typing import Any, Literal, NamedTuple, get_args

from msgspec import Struct, structs

Severity = Literal["error", "warning"]
Safety = Literal["safe", "unsafe", "guess", "model"]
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
    "type",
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
    """A repair, which the language's analyzer turns into edits.

    With a `safe` one, every caller behaves as before. An `unsafe` one follows the library's own
    advice and fits its use, but may change a result. Only these two are made in a project.

    The others serve a model's fresh answer, which has no behaviour to keep. A `guess` has less
    evidence, such as a like spelling. For `model`, the code after the new name must be written
    anew.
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
    keeps_name: bool = False  # Other code knows the imported name, so it must stay bound.
    is_different: bool = False  # The old name's code is seen to differ from the new one's.
    needs: str = ""  # a distribution that must be installed for the new name

    @property
    def has_evidence(self) -> bool:
        """Whether it may be made in a project."""
        return self.safety in ("safe", "unsafe")

    def at_most(self, safety: Safety) -> "Fix":
        return structs.replace(self, safety=least_safe(self.safety, safety))


def least_safe(*levels: Safety) -> Safety:
    return max(levels, key=get_args(Safety).index)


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
