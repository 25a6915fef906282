"""Finds what is named like a lost name: the same word elsewhere, or a similar one beside it."""

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agentcli.languages import likeness
from agentcli.languages.python.aliases import spelt_out
from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.package import STDLIB, PythonPackage
from agentcli.languages.python.releases.absence import Absence
from agentcli.languages.python.repair.library import Library
from agentcli.languages.python.repair.lost import Lost

MAX_NAMESAKES = 3
MAX_LOOK_ALIKES = 4


class LookAlike(NamedTuple):
    score: float
    word: str
    is_new: bool  # The last release with the lost name did not have it.


def namesakes(
    lost: Lost, old: Symbol | None, packages: Sequence[PythonPackage], library: Library
) -> Iterator[tuple[str, bool]]:
    """Yield full names, the likeliest first, each with whether it surely is the `old` thing."""
    found = [symbol for package in packages for symbol in library.homes_of(package, lost.word)]
    if not lost.is_of_object:
        found += filter(None, [library.api.module(spelt_out(lost.word))])
    is_called = any(use.call for site in lost.sites.reached for use in site.uses)

    def fits(symbol: Symbol) -> bool:
        if symbol.kind == "module" and is_called:
            return False
        if old and old.kind == "value":  # It may have stood for anything.
            return is_called or symbol.kind in ("value", "module")
        return not old or old.kind in ("import", symbol.kind)

    def shared_docs(symbol: Symbol) -> float:
        return likeness.of_texts(old.doc, symbol.doc) if old else 0

    def distance(symbol: Symbol) -> tuple[bool, bool, float]:
        score = shared_docs(symbol) + likeness.of_names(lost.name, symbol.name)
        return bool(symbol.deprecated), "._" in symbol.name, symbol.name.count(".") / 20 - score

    fitting = {it.name: it for it in found if it.name != lost.name and fits(it)}
    is_only = len(fitting) == 1 and old is not None and not lost.is_of_object
    for symbol in sorted(fitting.values(), key=distance)[:MAX_NAMESAKES]:
        yield symbol.name, is_only or shared_docs(symbol) > 0.5


def look_alikes(
    lost: Lost, old: Symbol | None, absence: Absence, library: Library
) -> list[LookAlike]:
    """Rank the owner's members by name and docstring. One that came as it left ranks higher."""
    owner, old_api = library.api.find(lost.owner), library.old_api(absence)
    # The history of compiled code, and of an older Python, cannot be read.
    is_unread = lost.package.name == STDLIB or lost.is_of_object or not owner or owner.is_open
    if not (absence.history.is_known or absence.history_error or is_unread):
        return []
    before = old_api.find(lost.owner) if old_api and old else None
    earlier, found = set(before.names()) if before else None, []
    for word in sorted({*lost.members, *(owner.names() if owner else ())} - {lost.word}):
        symbol = owner.member(word) if owner else None
        if word[0] == "_" or (symbol and (symbol.deprecated or symbol.kind == "module")):
            continue
        is_new = earlier is not None and word not in earlier
        score = likeness.of_names(lost.word, word) + 0.2 * is_new + _allowance(lost, word)
        if old and symbol and score > 0.3:
            is_other_kind = (old.kind == "class") != (symbol.kind == "class")
            score += likeness.of_texts(old.doc, symbol.doc) - 0.3 * is_other_kind
        found += [LookAlike(score, word, is_new)] if score >= likeness.MIN_LIKENESS else []
    return sorted(found, key=lambda each: -each.score)[:MAX_LOOK_ALIKES]


def _allowance(lost: Lost, word: str) -> float:
    """An import succeeds with any name, so it takes more likeness.

    Nothing tells of an older Python, so there a call that a test has reached takes less.
    """
    reached = lost.sites.reached
    if any(isinstance(site.node, ast.alias) for site in reached):
        return -0.05
    is_tested = lost.package.name == STDLIB and all(site.call for site in reached)
    return (0.3 if is_tested else 0.05) * (word[:2] == lost.word[:2])
