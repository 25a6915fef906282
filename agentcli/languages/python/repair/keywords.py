"""Proposes what becomes of a keyword that a function no longer takes."""

import ast
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial

from agentcli.apis.guides.advice import Note, snippets_in
from agentcli.base.errors import ServiceError
from agentcli.check.spans import TextEdit
from agentcli.languages import likeness
from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.releases.absence import Absence
from agentcli.languages.python.releases.history import MissingName
from agentcli.languages.python.releases.successors import calls_advised
from agentcli.languages.python.repair.calls import FailedCall, keywords_of, without_keyword
from agentcli.languages.python.repair.code import Proposal, Site, Sites
from agentcli.languages.python.repair.library import Library
from agentcli.languages.python.repair.parameters import choices_of, default_of, description_of
from agentcli.languages.repairs import Basis, Case

MAX_LOOK_ALIKES = 2
MAX_CHOICES = 3


def lost_keywords(call: FailedCall, case: Case, library: Library) -> Iterator["LostKeyword"]:
    """Yield those that the error names, and those that `**kwargs` has swallowed."""
    named = set(re.findall(r"\w+", case.failure.message))
    given = list(keywords_of(call.site))
    is_refused = re.search(r"keyword|remov|deprecat|renam|instead", case.failure.message)
    for name in sorted(given, key=lambda name: name not in named):
        keyword = LostKeyword(name, call, case, library)
        if name in named and (is_refused or name not in call.parameters):
            yield keyword
        elif named.isdisjoint(given) and name not in call.parameters:
            yield from [keyword] if keyword.absence.history.last_seen else []


@dataclass(frozen=True)
class LostKeyword:
    name: str
    call: FailedCall
    case: Case
    library: Library

    @property
    def absence(self) -> Absence:
        missing = MissingName(self.call.function.name, self.name)
        return self.library.absence(self.call.package, missing)

    def advised(self) -> Iterator[Proposal]:
        yield from self._from([Note("The error", words) for words in self.case.words])
        yield from self._from(self._old_notes)
        yield from self._other_functions()
        yield from self._from(self._new_notes)

    @property
    def notes(self) -> list[Note]:
        return [*self._old_notes, *self._new_notes]

    @property
    def _new_notes(self) -> list[Note]:
        return self.library.notes_on(self.call.package, self.name, self.call.function.name)

    def guessed(self) -> Iterator[Proposal]:
        scores = {name: self._likeness(name) for name in self.call.unpassed}
        gone = self.absence.in_words()
        for new in sorted(scores, key=lambda name: -scores[name])[:MAX_LOOK_ALIKES]:
            if scores[new] >= likeness.MIN_LIKENESS:
                evidence = f"{gone} {new} is like it."
                yield from [self._renaming(new, evidence, "guess")] if self._fits(new) else []
                yield from self._choices(new, evidence)
        if (
            self._old
            or self.absence.history.is_known
            or not self.call.parameters
            or self._is_unread
        ):
            value = keywords_of(self.call.site)[self.name].text
            yield Proposal(
                f"Leave out {self.name}= in calls of {self.call.function.name}.",
                " ".join(
                    [gone, *map(str, self._old_notes[:1]), f"What {value} did is no longer done."]
                ),
                "guess",
                self._sites(lambda keyword: keyword.text == value).only_reached,
                without_keyword,
            )

    @property
    def _is_unread(self) -> bool:
        """Whether an earlier release may have taken it in a way that no signature shows."""
        return "keyword" in self.case.failure.message

    @cached_property
    def _old(self) -> Symbol | None:
        with suppress(ServiceError):
            api = self.library.old_api(self.absence)
            symbol = api.find(self.call.function.name) if api else None
            return symbol.taker_of(self.name) if symbol else None
        return None

    @property
    def _old_notes(self) -> list[Note]:
        history, package = self.absence.history, self.call.package
        described = description_of(self._old, self.name) if self._old else ""
        texts = [self.absence.note, *re.findall(r"(?i)deprecat.*", described)]
        origin = f"{package.name} {history.last_seen or package.version}"
        return [Note(origin, text) for text in texts if text]

    def _from(self, notes: list[Note]) -> Iterator[Proposal]:
        for note in notes:
            for code, is_advised, _ in snippets_in(note.text, self.name):
                new, value = map(str.strip, code.partition("=")[::2])
                if not is_advised or new == self.name or new not in self.call.unpassed:
                    continue
                if self._fits(new):
                    yield self._renaming(new, str(note), "library")
                yield from self._choices(new, str(note))
                if value:
                    old = keywords_of(self.call.site)[self.name].text
                    sites = self._sites(lambda keyword: keyword.text == old)  # noqa: B023
                    write = partial(_replaced, f"{new}={value}")
                    yield Proposal(f"Replace {old} with {code}.", str(note), "guess", sites, write)

    def _other_functions(self) -> Iterator[Proposal]:
        """Follow "`squared` is deprecated; use `root_mean_squared_error`", for the same value."""
        given, absence = keywords_of(self.call.site)[self.name], self.absence
        if given.text == f"{self.name}={default_of(self._old, self.name)}":
            return
        value = given.text.partition("=")[2].strip("'\" ")
        sites = self._sites(lambda keyword: keyword.text == given.text)
        for note in self._old_notes:
            advised = calls_advised(self.call.package, absence.missing, note.text)
            # Where each value has a function of its own, the value may name it.
            fitting = [name for name in advised if name.endswith(f".{value}")] or advised
            basis: Basis = "guess" if fitting[1:] else "library"
            for new in fitting:
                summary = f"Replace {self.call.function.name}({given.text}) with {new}()."
                yield Proposal(summary, str(note), basis, sites, partial(self._calling, new))

    def _calling(self, function: str, keyword: Site) -> list[TextEdit]:
        if not isinstance(call := keyword.parent, ast.Call):
            return []
        owner, _, leaf = function.rpartition(".")
        if (symbol := self.library.api.find(owner)) and symbol.kind == "class":
            return [TextEdit(keyword.at(call.func).span, leaf), *without_keyword(keyword)]
        text, imports = keyword.spelling(function, self.library.api)
        return [*imports, keyword.at(call.func).replaced(text), *without_keyword(keyword)]

    def _choices(self, new: str, evidence: str) -> Iterator[Proposal]:
        """A flag's successor may take one of several words."""
        old, function = keywords_of(self.call.site)[self.name].text, self.call.function
        sites = self._sites(lambda keyword: keyword.text == old).only_reached
        for word in choices_of(function, new)[:MAX_CHOICES] if not self._fits(new) else ():
            text = f'{new}="{word}"'
            summary = f"Replace {old} with {text}."
            yield Proposal(summary, evidence, "guess", sites, partial(_replaced, text))

    def _fits(self, new: str) -> bool:
        """Return whether it takes the old keyword's values, as far as they and its default show."""
        given = keywords_of(self.call.site)[self.name].text
        is_flag = given.endswith(("=True", "=False"))
        return not (is_flag and choices_of(self.call.function, new))

    def _likeness(self, new: str) -> float:
        old, function = self._old, self.call.function
        score = likeness.of_names(self.name, new)
        if not (old and old.signatures and function.signatures):
            return score - 0.1
        before, now = old.signatures[0].keywords, function.signatures[0].keywords
        if new in before:  # Both are there while the old one is deprecated.
            return score + 0.05
        is_in_place = self.name in before and new in now[before.index(self.name) :][:1]
        texts = description_of(old, self.name), description_of(function, new)
        has_default = default_of(old, self.name) == default_of(function, new) != ""
        return score + 0.35 * is_in_place + likeness.of_texts(*texts) + 0.1 * has_default

    def _renaming(self, new: str, evidence: str, basis: Basis) -> Proposal:
        def rewrite(site: Site) -> list[TextEdit]:
            if isinstance(site.node, ast.keyword):
                return [TextEdit(site.span, new)]
            return [site.replaced(site.text.replace(self.name, new))]

        summary = f"Replace {self.name}= with {new}= in calls of {self.call.function.name}."
        return Proposal(summary, evidence, basis, self._sites(lambda _: True), rewrite)

    def _sites(self, is_wanted: Callable[[Site], bool]) -> Sites:
        sites = self.call.sites
        reached, others, doubtful = (
            [keyword for call in calls if (keyword := keywords_of(call).get(self.name))]
            for calls in (sites.reached, sites.others, sites.doubtful)
        )
        unwanted = [keyword for keyword in others if not is_wanted(keyword)]
        return Sites(
            list(filter(is_wanted, reached)), list(filter(is_wanted, others)), doubtful + unwanted
        )


def _replaced(text: str, keyword: Site) -> list[TextEdit]:
    return [keyword.replaced(text)] if isinstance(keyword.node, ast.keyword) else []
