"""What a run of tests has shown, and the changes that may end one of its failures."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from msgspec import Struct

from agentcli.base.text import one_line
from agentcli.check.documents import Document
from agentcli.check.findings import Finding, error_on_line
from agentcli.check.spans import Span

# What a repair rests on: the library's code or words, a likeness, or a model.
Basis = Literal["library", "guess", "model"]
_CHANGES_EACH_RUN = re.compile(r"0x[0-9a-f]+|\d{9,}")  # addresses and times


class Place(NamedTuple):
    path: str  # a document's name
    span: Span  # Its columns are 0 if they are not known.

    @property
    def line(self) -> int:
        return self.span.line


class Value(Struct, frozen=True):
    """What a name stood for when the code failed."""

    kind: str  # module, class, function or object
    names: tuple[str, ...]  # its full name, or that of its class, and then those of the ancestors
    members: tuple[str, ...] = ()
    is_array: bool = False


class Failure(Struct, frozen=True):
    name: str  # of the error's class
    message: str
    places: tuple[Place, ...] = ()  # in the project, the innermost first
    tests: tuple[str, ...] = ()  # that it has ended
    is_caught: bool = False  # It did not itself end them, but may be why they failed.
    callee: str = ""  # the library's function in which it was raised
    missing: str = ""  # the name that an import or an attribute did not find
    owner: Value | None = None  # what lacks that name
    values: Mapping[str, Value] = {}  # of the names in the innermost place

    @property
    def key(self) -> tuple[str, str, str, int]:
        place = self.places[0] if self.places else None
        return (
            self.name,
            _CHANGES_EACH_RUN.sub("", self.message),
            place.path if place else "",
            place.line if place else 0,
        )

    @property
    def finding(self) -> Finding:
        path, line = self.key[2:]
        library = "" if self.name == "AssertionError" else self.callee.partition(".")[0]
        message = one_line(str(self), 400) + (library and f" (raised inside {library})")
        return error_on_line(path, line or 1, self.name, "test-failure", message)

    def __str__(self) -> str:
        return f"{self.name}: {self.message}".removesuffix(": ")


@dataclass(frozen=True)
class Observed:
    """`passed` is empty if the runner does not name those tests."""

    failures: Sequence[Failure] = ()
    passed: frozenset[str] = frozenset()
    failed: frozenset[str] = frozenset()
    skipped: frozenset[str] = frozenset()
    warnings: Sequence[Finding] = ()
    loaded: frozenset[str] = frozenset()  # the moved packages whose new versions were imported


@dataclass(frozen=True)
class Case:
    """A failure to repair, with all that is known around it."""

    failure: Failure
    others: Sequence[Failure]  # of the same run
    documents: Mapping[str, Document]
    assertions: Callable[[Document], Sequence[Span]]  # which must stay as they are
    warnings: Sequence[Finding] = ()  # of this run, and of one with the old versions

    @property
    def words(self) -> list[str]:
        """What the library has said at the failing place: the error, and then any warnings."""
        places = {(place.path, place.line) for place in self.failure.places[:1]}
        said = (each.message for each in self.warnings if (each.path, each.line) in places)
        return [self.failure.message, *said]

    @property
    def places_alike(self) -> list[Place]:
        """The innermost place of each failure with the same message."""
        alike = (it for it in (self.failure, *self.others) if it.key[1] == self.failure.key[1])
        return [place for failure in alike for place in failure.places[:1]]

    def is_asserted(self, document: Document, span: Span) -> bool:
        return any(it[:2] <= span[:2] and span[2:] <= it[2:] for it in self.assertions(document))


@dataclass(frozen=True)
class Repair:
    summary: str
    evidence: str  # as a quote with its source, where there is one
    basis: Basis
    texts: Mapping[str, str]  # of the documents that change, with the change made everywhere
    narrow: Mapping[str, str] = field(default_factory=dict)  # made only where a test has failed
    passed_over: Sequence[Place] = ()  # They may need it too, but nothing shows that.
    is_exact: bool = False  # Every caller behaves as before.


class Advice(NamedTuple):
    """What a library says of a failure's cause."""

    notes: Sequence[str] = ()  # quotes, the best first
    names: Sequence[str] = ()  # of the APIs to use instead
