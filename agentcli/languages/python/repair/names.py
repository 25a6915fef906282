"""Proposes what to write for a lost name: what is advised, its namesakes, and then look-alikes."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

from agentcli.apis.guides.advice import Note, Snippet, snippets_in
from agentcli.apis.markup.inline import plain
from agentcli.base.errors import ServiceError
from agentcli.check.findings import Span, TextEdit
from agentcli.languages import likeness
from agentcli.languages.python.aliases import spelt_out
from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.fixes import old_code
from agentcli.languages.python.package import STDLIB, PythonPackage
from agentcli.languages.python.releases.absence import Absence
from agentcli.languages.python.releases.history import MissingName
from agentcli.languages.python.releases.recipes import advises_more
from agentcli.languages.python.repair.code import Proposal, Site
from agentcli.languages.python.repair.collecting import collected
from agentcli.languages.python.repair.library import Library
from agentcli.languages.python.repair.lost import Lost
from agentcli.languages.python.repair.recipes import Recipe
from agentcli.languages.python.repair.renames import renaming
from agentcli.languages.python.syntax import source_of
from agentcli.languages.repairs import Basis, Case

MAX_NAMESAKES = 3
MAX_LOOK_ALIKES = 4
_NAME = re.compile(r"\.?([\w.]+?)(?:\((?:\.\.\.)?\))?")
_IMPORT = re.compile(r"from ([\w.]+) import (\w+)")
_COLLECTION = re.compile(r"\w+s\b|\w+: *['\"]?(?:\w+\.)*(?:Iterable|Sequence|[Ll]ist)\b")


@dataclass(frozen=True)
class Successors:
    lost: Lost
    case: Case
    library: Library

    def advised(self) -> Iterator[Proposal]:
        """Follow the library's messages, the last release with the name, and the changelog."""
        yield from self._from(self._messages, lambda it: it.is_advised, "library")
        if not self.lost.is_missing:
            return
        absence = self._absence
        if (new := absence.replacement) and not absence.is_namesake:
            yield from self._by_name(new, absence.in_words(), _basis(new, absence.note, "library"))
        yield from self._from(self._old_notes, lambda it: it.is_advised, "library")
        yield from (it for it in self._namesakes([self.lost.package]) if it.basis == "library")
        yield from self._from(self._changelog, lambda it: it.is_advised and it.is_first, "library")
        yield from self._private_twin()

    def guessed(self) -> Iterator[Proposal]:
        library, package = self.library, self.lost.package
        if not self.lost.is_missing:
            return
        look_alikes = list(self._look_alikes())
        yield from (each for score, each in look_alikes if score >= 0.8)
        others = [*library.requirements_of(package), library.libraries.stdlib]
        namesakes = self._namesakes(list(dict.fromkeys([package, *others])))
        yield from (replace(each, basis="guess") for each in namesakes)
        advice = [note for note in self._messages if re.search(r"(?i)\buse\b|instead", note.text)]
        yield from self._from(advice, lambda it: not it.is_advised, "guess")
        yield from (each for score, each in look_alikes if score < 0.8)
        yield from self._from(self._changelog, self._is_akin, "guess")

    def _is_akin(self, snippet: Snippet) -> bool:
        """A passage may tell of several changes, so its later names must be like this one."""
        word = snippet.code.partition("(")[0].rpartition(".")[2]
        return likeness.of_names(self.lost.word, word) >= likeness.MIN_LIKENESS

    @property
    def _messages(self) -> list[Note]:
        return [Note("The error", words) for words in self.case.words]

    @property
    def notes(self) -> list[Note]:
        return [*self._old_notes[:1], *self._changelog]

    @property
    def advised_names(self) -> list[str]:
        texts = (*self.case.words, *(note.text for note in self.notes))
        codes = (it.code for text in texts for it in snippets_in(text, self.lost.word) if it[1])
        return [
            name for code in codes if (name := self._resolve(code.partition("(")[0].strip(".")))
        ]

    @property
    def _absence(self) -> Absence:
        return self.library.absence(self.lost.package, MissingName(self.lost.name))

    @cached_property
    def _old(self) -> Symbol | None:
        with suppress(ServiceError):
            return (
                api.find(self.lost.name) if (api := self.library.old_api(self._absence)) else None
            )
        return None

    @property
    def _old_notes(self) -> list[Note]:
        paragraphs = re.split(r"\n\n(?! )", self._old.doc) if self._old else []
        said = (" ".join(each.split()) for each in paragraphs if re.search("(?i)deprecat", each))
        texts = dict.fromkeys([self._absence.history.note, *said])
        notes = [Note(self._last_release, text) for text in texts if text]
        today = self._absence.note not in texts and self._absence.note
        return [Note(self.lost.package.origin, today), *notes] if today else notes

    @property
    def _last_release(self) -> str:
        return f"{self.lost.package.name} {self._absence.history.last_seen}"

    @cached_property
    def _changelog(self) -> list[Note]:
        return self.library.notes_on(self.lost.package, self.lost.word, self.lost.owner)

    def _from(
        self, notes: Sequence[Note], is_wanted: Callable[[Snippet], bool], basis: Basis
    ) -> Iterator[Proposal]:
        for note in notes:
            codes = [it.code for it in snippets_in(note.text, self.lost.word) if is_wanted(it)]
            for code in (*map(".".join, _IMPORT.findall(note.text)), *codes):
                if (named := _NAME.fullmatch(code)) and (new := self._resolve(named[1])):
                    yield from self._by_name(new, str(note), _basis(new, note.text, basis))
                if not (named and named[1] == code.strip(".")):
                    yield from self._by_recipe(code, str(note), basis)

    def _resolve(self, written: str) -> str:
        """Return the full name of what the library's words call `written`, or ""."""
        lost, api = self.lost, self.library.api
        owners, (_, _, word) = lost.owner.split("."), written.rpartition(".")
        scopes = [".".join(owners[:length]) for length in range(len(owners), 0, -1)]
        names = [spelt_out(written)] if "." in written else []
        names += [f"{scope}.{written}" for scope in scopes]
        symbol = next(filter(None, map(api.find, names)), None)
        if symbol and symbol.kind == "module":  # "It has moved to a.b".
            symbol = symbol.member(lost.word)
        elif word in lost.members and (lost.is_of_object or not symbol):
            is_other = symbol and "." in written and api.module(symbol.name.rpartition(".")[0])
            return symbol.name if symbol and is_other else f"{lost.owner}.{word}"
        elif not symbol and written == word != lost.word and word.isidentifier():
            symbol = api.find(f"builtins.{word}")
            symbol = symbol or next(self.library.homes_of(lost.package, word), None)
        is_new = symbol and not f"{lost.name}.".startswith(f"{symbol.name}.")
        return symbol.name.removeprefix("builtins.") if symbol and is_new else ""

    def _by_name(self, new: str, evidence: str, basis: Basis) -> Iterator[Proposal]:
        lost, api = self.lost, self.library.api
        owner, _, word = new.rpartition(".")
        summary = f"Replace {lost.name} with {new}.".replace("builtins.", "")
        offer = partial(Proposal, summary, evidence, basis, lost.sites)
        symbol = api.find(new)
        is_method = symbol and symbol.kind == "function" and owner and not api.module(owner)
        if is_method and not lost.is_of_object and api.module(lost.owner):
            yield from self._by_recipe(f"self.{word}(...)", evidence, basis, summary)
        elif not lost.is_of_object:
            yield offer(renaming(lost.name, new, api, self.case))
        elif owner == lost.owner or (word in lost.members and not api.module(owner)):
            old, now = self._old and self._old.kind, symbol and symbol.kind
            if (old, now) == ("function", "property"):
                yield offer(partial(_as_property, word))
            was_value = now == "function" and not any(site.call for site in lost.sites.reached)
            yield offer(lambda site: [TextEdit(site.span, f"{word}()" if was_value else word)])
        elif symbol and symbol.kind == "function" and api.module(owner):
            first = symbol.signatures[0].parameters[:1] if symbol.signatures else []
            if first and _COLLECTION.match(first[0]):
                yield offer(partial(collected, new, lost, self.case, self.library))
            for code in (f"{new}(self, ...)", f"{new}(...)"):
                yield from self._by_recipe(code, evidence, basis, summary)

    def _by_recipe(
        self, code: str, evidence: str, basis: Basis, summary: str = ""
    ) -> Iterator[Proposal]:
        lost, api = self.lost, self.library.api

        def resolve(written: str) -> str:
            name = self._resolve(written)
            return "" if lost.is_of_object and name.startswith(f"{lost.owner}.") else name

        recipe = Recipe.read(code, resolve)
        is_old = recipe and any(it.endswith(f".{lost.word}") for it in re.findall(r"[\w.]+", code))
        is_new = recipe and any(it != lost.name for it in recipe.names.values())
        if recipe and (is_new or not (is_old or re.match(rf"{lost.word}\b", code))):
            edits = partial(recipe.edits, is_of_object=lost.is_of_object, api=api, case=self.case)
            summary = summary or f"Replace {lost.name} with {recipe.code}."
            yield Proposal(summary, evidence, basis, lost.sites.of_same_form, edits)

    def _namesakes(self, packages: Sequence[PythonPackage]) -> Iterator[Proposal]:
        lost, library, old = self.lost, self.library, self._old
        found = [symbol for package in packages for symbol in library.homes_of(package, lost.word)]
        if not lost.is_of_object:
            found += filter(None, [library.api.module(spelt_out(lost.word))])
        is_called = any(use.call for site in lost.sites.reached for use in site.uses)
        fitting = {
            symbol.name: symbol
            for symbol in found
            if symbol.name != lost.name and not (is_called and symbol.kind == "module")
            if not old
            or old.kind in ("import", symbol.kind)
            or (old.kind == "value" and (is_called or symbol.kind == "module"))
        }
        for symbol in sorted(fitting.values(), key=self._distance)[:MAX_NAMESAKES]:
            is_same = old and likeness.of_texts(old.doc, symbol.doc) > 0.5
            is_only = len(fitting) == 1 and old and not lost.is_of_object
            evidence = f"{self._absence.in_words()} {symbol.name} has the same name."
            yield from self._by_name(
                symbol.name, evidence, "library" if is_same or is_only else "guess"
            )

    def _distance(self, symbol: Symbol) -> tuple[bool, bool, float]:
        return bool(symbol.deprecated), "._" in symbol.name, -self._kinship(symbol)

    def _kinship(self, symbol: Symbol) -> float:
        text = likeness.of_texts(self._old.doc, symbol.doc) if self._old else 0
        return text + likeness.of_names(self.lost.name, symbol.name) - symbol.name.count(".") / 20

    def _private_twin(self) -> Iterator[Proposal]:
        """The old method may only have called one with a private name, which is still there."""
        twin, old = f"_{self.lost.word}", self._old
        if twin in self.lost.members and old and (code := old_code.statement_of(old.nodes[0])):
            calls = (it for it in ast.walk(code) if isinstance(it, ast.Return) and it.value)
            if any(source_of(it).startswith(f"return self.{twin}(") for it in calls):
                evidence = f"In {self._last_release} it only called {twin}, which is private."
                yield from self._by_name(f"{self.lost.owner}.{twin}", evidence, "library")

    def _look_alikes(self) -> Iterator[tuple[float, Proposal]]:
        """Rank the owner's members by name and docstring. One that came as it left ranks higher."""
        lost, api, old = self.lost, self.library.api, self._old
        if not (lost.is_missing and (old or self._absence.history.is_known or self._may_be_old)):
            return
        owner, old_api = api.find(lost.owner), self.library.old_api(self._absence)
        before = old_api.find(lost.owner) if old_api and old else None
        earlier = set(before.names()) if before else None
        scores: dict[str, tuple[float, bool]] = {}
        for word in {*lost.members, *(owner.names() if owner else ())} - {lost.word}:
            symbol = owner.member(word) if owner and word[0] != "_" else None
            is_new = earlier is not None and word not in earlier
            score = (
                likeness.of_names(lost.word, word)
                + 0.2 * is_new
                + 0.05 * (word[:2] == lost.word[:2])
            )
            if word[0] == "_" or (symbol and (symbol.deprecated or symbol.kind == "module")):
                continue
            if old and symbol and score > 0.3:
                score += likeness.of_texts(old.doc, symbol.doc) - 0.3 * (
                    (old.kind == "class") != (symbol.kind == "class")
                )
            scores[word] = score, is_new
        for word in sorted(scores, key=lambda word: (-scores[word][0], word))[:MAX_LOOK_ALIKES]:
            score, is_new = scores[word]
            why = "is new since then, and is like it" if is_new else "is like it"
            evidence = f"{self._absence.in_words()} {word} {why}."
            # Nothing tells of an older Python, so there a call that a test reaches gets more tries.
            is_tested = lost.package.name == STDLIB and all(it.call for it in lost.sites.reached)
            # An import succeeds with any name, so it takes more likeness.
            score -= 0.1 * any(isinstance(it.node, ast.alias) for it in lost.sites.reached)
            if score >= likeness.MIN_LIKENESS - 0.25 * (is_tested and word[:2] == lost.word[:2]):
                proposals = self._by_name(f"{lost.owner}.{word}", evidence, "guess")
                for each in proposals:  # A like spelling alone counts only where a test vouches.
                    yield score, each if is_new else replace(each, sites=each.sites.only_reached)

    @property
    def _may_be_old(self) -> bool:
        """The history of compiled code, and of an older Python, cannot be read."""
        owner = self.library.api.find(self.lost.owner)
        is_unread = not owner or owner.is_open or bool(self._absence.history_error)
        return self.lost.package.name == STDLIB or self.lost.is_of_object or is_unread


def _basis(new: str, note: str, basis: Basis) -> Basis:
    """Advice such as "use `f` with a proper type" asks for more than the name."""
    return "guess" if advises_more(new, plain(note)) else basis


def _as_property(word: str, site: Site) -> list[TextEdit]:
    if not (call := site.call) or call.args or call.keywords:
        return []
    return [TextEdit(Span(*site.span[:2], *site.at(call).extent[2:]), word)]
