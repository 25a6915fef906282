"""Recognises a misspelt name."""

from agentcli.languages.python.package import PythonPackage
from agentcli.languages.python.releases.absence import near_names
from agentcli.languages.python.releases.history import MissingName

SHORTEST_SLIP = 6  # Shorter names one edit apart are often different things, as toml and html are.
SHORTEST_WITH_CHANGED_LETTER = 12  # That edit most easily makes another word: xlabel, clabel.


def intended_name(package: PythonPackage, missing: MissingName) -> str:
    """Return the one real name or keyword that is almost the same as a missing one, or ""."""
    written = missing.keyword or missing.name
    close = [name for name in near_names(package, missing) if _is_slip(written, name)]
    return close[0] if len(close) == 1 else ""


def _letters(name: str) -> str:
    return name.rpartition(".")[2].replace("_", "").lower()


def _is_slip(written: str, real: str) -> bool:
    """Return whether two names differ only in case, underscores and one letter."""
    from rapidfuzz.distance import OSA

    first, second = _letters(written), _letters(real)
    is_changed = len(first) == len(second) and sorted(first) != sorted(second)
    shortest = SHORTEST_WITH_CHANGED_LETTER if is_changed else SHORTEST_SLIP
    return OSA.distance(first, second) <= int(max(len(first), len(second)) >= shortest)
