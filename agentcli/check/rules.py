"""Named rules, of which the first that applies decides. `agent check -v` cites them."""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

Case = TypeVar("Case")
Verdict = TypeVar("Verdict")


class Citation(NamedTuple):
    name: str
    text: str  # a sentence for the user


class Ruling(NamedTuple, Generic[Verdict]):
    verdict: Verdict
    citation: Citation


class Rules(Generic[Case, Verdict]):
    """They are tried in the order in which they are added."""

    def __init__(self) -> None:
        self.rules: list[tuple[Callable[[Case], object], Ruling[Verdict]]] = []

    def add(self, verdict: Verdict, text: str) -> Callable[[Callable[[Case], object]], None]:
        """Decorate a function that says whether a rule applies. The rule gets its name."""

        def register(applies: Callable[[Case], object]) -> None:
            citation = Citation(applies.__name__.replace("_", "-"), text)
            self.rules.append((applies, Ruling(verdict, citation)))

        return register

    def first(self, case: Case) -> Ruling[Verdict] | None:
        return next((ruling for applies, ruling in self.rules if applies(case)), None)
