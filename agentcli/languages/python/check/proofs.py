"""The degrees of proof that a missing name is wrong."""

from enum import Enum, auto
from typing import NamedTuple

AT_RUN_TIME = "It may be provided at run time."
ASSIGNED = "Other code may assign it."
UNKNOWN_TYPE = "The type before the dot is not known."
UNREAD_BASE = "A base of its class cannot be read."


class Level(Enum):
    PROVEN = auto()  # an error
    LIKELY = auto()  # a warning, or an error if another release has the name
    IF_GONE = auto()  # unknown, or an error if an earlier release had the name
    IF_REMOVED = auto()  # unknown, or an error if the library deprecated and then removed it
    NONE = auto()  # unknown


class Proof(NamedTuple):
    level: Level
    reason: str = AT_RUN_TIME  # why it may be right after all
    is_suspect: bool = False  # For `IF_REMOVED`: an earlier release's having it earns a warning.
