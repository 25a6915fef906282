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
from agentcli.check.spans import Span, TextEdit
from agentcli.languages import likeness
from agentcli.languages.python.aliases import spelt_out
from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.api.signature import Parameter
from agentcli.languages.python.fixes import old_code
from agentcli.languages.python.package import PythonPackage
from agentcli.languages.python.releases.absence import Absence
from agentcli.languages.python.releases.history import MissingName
from agentcli.languages.python.releases.recipes import advises_more
from agentcli.languages.python.repair.alike import look_alikes, namesakes
from agentcli.languages.python.repair.code import Proposal, Site
from agentcli.languages.python.repair.collecting import collected
from agentcli.languages.python.repair.library import Library
from agentcli.languages.python.repair.lost import Lost
from agentcli.languages.python.repair.recipes import Recipe
from agentcli.languages.python.repair.renames import renaming
from agentcli.languages.python.syntax import source_of
from agentcli.languages.repairs import Basis, Case

CLOSE = 0.8  # A look-alike with this score is tried before a namesake.
_NAME = re.compile(r"\.?([\w.]+?)(?:\((?:\.\.\.)?\))?")
_IMPORT = re.compile(r"from ([\w.]+) import (\w+)")
_COLLECTION = re.compile(r"['\"]?(?:\w+\.)*(?:Iterable|Sequence|[Ll]ist)\b")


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
        alike = list(self._look_alikes())
        yield from (each for score, each in alike if score >= CLOSE)
        others = [*library.requirements_of(package), library.libraries.stdlib]
        elsewhere = self._namesakes(list(dict.fromkeys([package, *others])))
        yield from (replace(each, basis="guess") for each in elsewhere)
        advice = [note for note in self._messages if re.search(r"(?i)\buse\b|instead", note.text)]
        yield from self._from(advice, lambda it: not it.is_advised, "guess")
        yield from (each for score, each in alike if score < CLOSE)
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
        codes = (
            it.code for text in texts for it in snippets_in(text, self.lost.word) if it.is_advised
        )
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
            first = symbol.signatures[0].parameters[:1] if symbol.signatures else ()
            if any(map(_takes_collection, first)):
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
        for name, is_same in namesakes(self.lost, self._old, packages, self.library):
            evidence = f"{self._absence.in_words()} {name} has the same name."
            yield from self._by_name(name, evidence, "library" if is_same else "guess")

    def _private_twin(self) -> Iterator[Proposal]:
        """The old method may only have called one with a private name, which is still there."""
        twin, old = f"_{self.lost.word}", self._old
        if twin in self.lost.members and old and (code := old_code.statement_of(old.nodes[0])):
            calls = (it for it in ast.walk(code) if isinstance(it, ast.Return) and it.value)
            if any(source_of(it).startswith(f"return self.{twin}(") for it in calls):
                evidence = f"In {self._last_release} it only called {twin}, which is private."
                yield from self._by_name(f"{self.lost.owner}.{twin}", evidence, "library")

    def _look_alikes(self) -> Iterator[tuple[float, Proposal]]:
        lost = self.lost
        for score, word, is_new in look_alikes(lost, self._old, self._absence, self.library):
            why = "is new since then, and is like it" if is_new else "is like it"
            evidence = f"{self._absence.in_words()} {word} {why}."
            for each in self._by_name(f"{lost.owner}.{word}", evidence, "guess"):
                # A like spelling alone counts only where a test vouches for it.
                yield score, each if is_new else replace(each, sites=each.sites.only_reached)


def _basis(new: str, note: str, basis: Basis) -> Basis:
    """Advice such as "use `f` with a proper type" asks for more than the name."""
    return "guess" if advises_more(new, plain(note)) else basis


def _as_property(word: str, site: Site) -> list[TextEdit]:
    if not (call := site.call) or call.args or call.keywords:
        return []
    return [TextEdit(Span(*site.span[:2], *site.at(call).extent[2:]), word)]


def _takes_collection(parameter: Parameter) -> bool:
    is_collection = parameter.name.endswith("s") or _COLLECTION.match(parameter.annotation)
    return bool(is_collection) and not parameter.is_starred
