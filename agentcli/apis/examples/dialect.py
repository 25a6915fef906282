"""What the book of examples needs from a programming language."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

import msgspec
from msgspec import Struct

if TYPE_CHECKING:
    from agentcli.project.sandbox.watch import Finished

NO_REPORT = "It left no report."
MAX_SECONDS = 5  # for one example


class Statement(Struct, frozen=True):
    """A statement on the top level. An import of several names is one statement for each."""

    text: str
    binds: frozenset[str] = frozenset()
    needs: frozenset[str] = frozenset()
    changes: str = ""  # the variable whose object it may change
    is_import: bool = False
    is_expression: bool = False


class Test(NamedTuple):
    name: str
    line: int
    text: str


class Outcome(Struct):
    """What a run of some statements has reported."""

    values: dict[int, str] = {}  # of expressions, by their positions
    printed: dict[int, str] = {}
    reached: int = -1  # the position of the last statement that was started
    error: str = ""  # an exception or a warning of deprecation
    lacks: str = ""  # what the sandbox does not have, if that is why it stopped

    @classmethod
    def of(cls, finished: "Finished") -> "Outcome":
        if finished.stopped:
            return cls(lacks=finished.stopped)
        try:
            outcome = msgspec.json.decode(finished.marker_text, type=cls)
        except msgspec.DecodeError:
            return cls(error=NO_REPORT)
        if finished.code and not (outcome.error or outcome.lacks):
            return cls(error=f"It ended with exit code {finished.code}.")
        return outcome


class Dialect(Protocol):
    """One language, for the examples of one package."""

    @property
    def labels(self) -> frozenset[str]:
        """The labels of code blocks in this language."""

    @property
    def comment(self) -> str:
        """The sign that starts a comment."""

    @property
    def installation(self) -> object:
        """A value that changes when an example might run differently."""

    def statements(self, code: str) -> list[Statement] | None:
        """Return `None` if it is no code in this language."""

    def tests_in(self, source: str) -> Iterator[Test]:
        """Yield the tests of a file that may stand alone. The file is not parsed, to be quick."""

    def test_statements(self, test: str, source: str) -> tuple[list[Statement], list[Statement]]:
        """Return the set-up that a test's file offers, and the test without its assertions."""

    def is_built_in(self, name: str) -> bool: ...

    def imports_of(self, name: str, code: str, near: str, usual: Iterable[str]) -> Iterator[str]:
        """Yield imports that some code may have left out, the likeliest first.

        The code documents the name `near`. `usual` has the guides' own imports of the name.
        """

    def joined(self, imports: Sequence[str]) -> list[str]:
        """Return the imports with one statement for each module."""

    def run(self, statements: Sequence[Statement]) -> Outcome:
        """Raise `UsageError` if nothing can be run here."""
