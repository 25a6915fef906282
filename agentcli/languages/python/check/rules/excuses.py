"""Decides whether what would be an error is only a warning, because of where it stands."""

from typing import NamedTuple

from agentcli.check.findings import Severity
from agentcli.check.rules import Citation, Rules
from agentcli.languages.python.inference import guards
from agentcli.languages.python.inference.values import Certainty


class Place(NamedTuple):
    active: guards.Guards  # the guards around it
    certainty: Certainty = Certainty.EXACT  # of the type before the dot
    is_fragment: bool = False


RULES = Rules[Place, Severity]()


def excused(
    severity: Severity, citations: tuple[Citation, ...], place: Place
) -> tuple[Severity, tuple[Citation, ...]]:
    ruling = RULES.first(place) if severity == "error" else None
    return (ruling.verdict, (*citations, ruling.citation)) if ruling else (severity, citations)


@RULES.add("warning", "The line is never run.")
def never_run(place: Place) -> bool:
    return guards.NEVER_RUN in place.active


@RULES.add("warning", "The type before the dot is only a guess.")
def guessed_type(place: Place) -> bool:
    """In an answer, a guess from the question or a parameter's name is worth acting on."""
    return place.certainty is Certainty.GUESSED and not place.is_fragment
