"""What goes into a run of an answer or of the user's tests, and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from msgspec import Struct


class AnswerCode(Struct, frozen=True):
    """The code of an answer, as one program. Each line has the number that it has in the answer."""

    text: str
    is_valid: bool
    is_empty: bool
    # What it defines, with the names of the parameters, unless it already calls one.
    uncalled: Mapping[str, Sequence[str]] = {}


class Crash(Struct, frozen=True):
    """An error in a run of an answer."""

    error: str  # its type and message
    line: int = 0  # of the answer's innermost statement, or 0 if the answer had no part in it
    outer_line: int = 0
    is_certain: bool = False  # No other values in the call could have prevented it.
    is_caught: bool = False  # by a handler that takes any error
    lacks: str = ""  # what the sandbox does not have, if that is the cause
    file: str = ""  # if that is what it lacks
    undefined: str = ""  # the name, if that is the error
    missing: str = ""  # a member that an object lacks, as `Class.name`
    members: tuple[str, ...] = ()  # those that the object has
    signatures: tuple[str, ...] = ()  # of what that line calls, each as a sentence
    values: tuple[str, ...] = ()  # of its variables, likewise


@dataclass(frozen=True)
class Trial:
    """The result of running an answer, or the user's tests.

    It has `raised` if every made-up call raised, and those values may be at fault. It is
    `no-worse` if the only tests that fail did so before the edits, and were not to be mended.
    """

    status: Literal[
        "passed",
        "no-worse",
        "skipped",
        "ran",
        "loaded",
        "raised",
        "failed",
        "unfinished",
        "not-run",
    ]
    command: str  # the user's test command, or "" for the answer's own code
    output: str
    example: str = ""  # the call of that code
    crash: Crash | None = None
    transcript: str = ""  # the output, with each line of the example before what it gave
    unreached: tuple[int, ...] = ()  # the lines that a function skipped, if they could go wrong
