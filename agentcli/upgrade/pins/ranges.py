"""Reads and rewrites a range of versions, as pip, Poetry, conda or npm write it."""

import re
from typing import NamedTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from agentcli.apis.moves import Move
from agentcli.registries import semver
from agentcli.registries.manifests.pyproject import standard_range
from agentcli.registries.spec import Ecosystem

_CLAUSE = re.compile(r"(===?|~=|!=|[<>]=?|[=^~]|)([ \t]*)(v?\d(?:[\w.*+-]|!(?!=))*)")
_ALTERNATIVES = re.compile(r"\s*\|\|?\s*")
_UPPER, _LOWER = ("<", "<="), (">", ">=")


class _Clause(NamedTuple):
    sign: str
    space: str
    version: str

    def __str__(self) -> str:
        return "".join(self)


def admits(text: str, version: str, ecosystem: Ecosystem) -> bool:
    """Return whether a range has the version. One that cannot be read forbids nothing."""
    if ecosystem is Ecosystem.NPM:
        allowed, parsed = semver.parse_range(text), semver.parse_version(version)
        return not (allowed and parsed) or parsed in allowed
    try:
        ranges = [SpecifierSet(standard_range(each)) for each in _ALTERNATIVES.split(text)]
        return any(each.contains(version, prereleases=True) for each in ranges)
    except (InvalidSpecifier, InvalidVersion):
        return True


def is_ahead(text: str, move: Move) -> bool:
    """Return whether a range asks for later versions than an upgrade brings."""
    starts = [each.version for each in _clauses(text) if each.sign not in (*_UPPER, "!=")]
    try:
        lowest = min(Version(re.sub(r"(\.[*xX])+$", "", start)) for start in starts)
        return Version(move.old) < Version(move.new) < lowest
    except ValueError:  # It has no lower end, or one that cannot be compared.
        return False


def moved(text: str, move: Move, is_needed: bool) -> str:
    """An exact pin stays exact, and any other range gets the new version as its lower end.

    A range with no upper end stays as it is, unless the edited code needs the new version.
    """
    choices = _ALTERNATIVES.split(text)
    fitting = [choice for choice in choices if admits(choice, move.new, move.ecosystem)]
    clauses = _clauses(chosen := (fitting or choices)[-1])
    is_open = all(clause.sign in (*_LOWER, "!=") for clause in clauses)
    if fitting and not is_needed and (is_open or choices[1:]):
        return text
    if " - " in chosen:
        return f">={move.new}"
    kept = list(filter(None, (_moved_clause(clause, move) for clause in clauses)))
    if all(clause.sign in (*_UPPER, "!=") for clause in kept):
        kept.insert(0, _Clause(">=", clauses[0].space, move.new))
    between = _CLAUSE.sub("\0", chosen).split("\0")[1:-1]
    separator = between[0] if between else " " if move.ecosystem is Ecosystem.NPM else ","
    return separator.join(dict.fromkeys(map(str, kept)))


def _clauses(text: str) -> list[_Clause]:
    return [_Clause(*parts) for parts in _CLAUSE.findall(text)]


def _moved_clause(clause: _Clause, move: Move) -> _Clause | None:
    if clause.sign == "!=":
        return clause
    if clause.sign in _UPPER:
        return clause if admits(str(clause), move.new, move.ecosystem) else None
    if clause.sign in _LOWER:
        return _Clause(">=", clause.space, move.new)
    old, new = clause.version.split("."), move.new.split(".")
    if old[-1] in ("*", "x", "X"):
        pairs = zip(old, [*new, *["0"] * len(old)], strict=False)
        new = [own if own in ("*", "x", "X") else number for own, number in pairs]
    elif clause.sign == "~=" and not new[1:]:
        new.append("0")
    return clause._replace(version=".".join(new))
