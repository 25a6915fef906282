"""Explaining a name that a version lacks."""

from dataclasses import dataclass

from agentcli.apis.entry import Entry, plain
from agentcli.base.errors import ServiceError
from agentcli.base.text import one_line
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import STDLIB, PythonPackage
from agentcli.languages.python.releases.history import MissingName, NameHistory
from agentcli.languages.python.releases.recipes import operation_on
from agentcli.languages.python.releases.successors import (
    present_keyword_note,
    present_note,
    successor,
)

HISTORY_SECONDS = 30.0
MAX_GUESSES = 3


@dataclass(frozen=True)
class Absence:
    package: PythonPackage
    sought: MissingName
    past: NameHistory
    note: str  # the library's own words
    replacement: str
    is_certain: bool  # False if its owner may make names at run time
    untraced: str  # why the releases could not be read
    recipe: str = ""  # what is advised, if no name alone will do

    @property
    def has_evidence(self) -> bool:
        return bool(self.past.last_seen or self.past.added_in or self.note)

    def in_words(self) -> str:
        past, origin = self.past, self.package.origin
        if not (self.is_certain or self.has_evidence):
            return f"{origin} does not define {self.sought}, though it may provide it at run time."
        text = f"{self.sought} is not in {origin}"
        if past.gone_in:
            text += f": it left in {past.gone_in}"
        elif past.last_seen:
            text += f": it was last defined in {past.last_seen}"
        elif past.added_in:
            text += f": it came in {past.added_in}"
        if advised := self.replacement or self.recipe:
            text += f"{', in favour of' if past.last_seen else '; use'} {advised}"
        return f"{text}."

    def entry(self) -> Entry:
        speaker = self.past.last_seen if self.note == self.past.note else self.package.version
        quote = f'{self.package.name} {speaker}: "{one_line(plain(self.note), 400)}"'
        return Entry(
            str(self.sought),
            self.package.name,
            self.package.version,
            text="\n\n".join([self.in_words(), *([quote] if self.note else [])]),
            location=self.past.location,
            kind="absent",
            replacement=self.replacement,
        )


def explain(
    library: PythonLibraries,
    package: PythonPackage,
    sought: MissingName,
    seconds: float = HISTORY_SECONDS,
) -> Absence:
    past, untraced = NameHistory(), ""
    if package.name != STDLIB:
        try:
            past = library.history.trace(package, sought, seconds)
        except ServiceError as error:
            untraced = f"Other releases of {package.name} were not searched. {error}"
    owner = package.api.walk(sought.name)[0]
    if owner and sought.keyword:
        today = present_keyword_note(owner, sought.keyword)
        is_certain = bool(owner.signatures) and not owner.signatures[0].takes_any_keyword
    else:
        today = present_note(package.api, sought.name)
        is_certain = not (owner and owner.is_open)
    notes = [note for note in (today, past.note) if note]
    heir, note = successor(package, sought, notes, past), next(iter(notes), "")
    recipe = operation_on(heir, " ".join(notes)) if heir else ""
    return Absence(
        package, sought, past, note, "" if recipe else heir, is_certain, untraced, recipe
    )


def guesses(library: PythonLibraries, package: PythonPackage, sought: MissingName) -> list[str]:
    """The same name elsewhere in the package, which takes its index, then near names."""
    owner, missing = package.api.walk(sought.name)
    near = near_names(package, sought)
    if not (owner and missing):
        return near
    is_stdlib_class = package.name == STDLIB and owner.kind == "class"  # Its namesakes are noise.
    namesakes = [] if is_stdlib_class else library.index_of(package).named(missing[-1])
    elsewhere = [it.name for _, it in namesakes if it.name.endswith(f".{missing[-1]}")]
    if owner.kind == "class":  # A class for the library's own tests is no stand-in for another.
        elsewhere = [name for name in elsewhere if ".testing." not in name]
    return list(dict.fromkeys([*elsewhere[: MAX_GUESSES - bool(near)], *near]))[:MAX_GUESSES]


def near_names(package: PythonPackage, sought: MissingName) -> list[str]:
    """Those beside it that are spelt alike. For a keyword, they are keywords."""
    owner, missing = package.api.walk(sought.name)
    if owner and sought.keyword:
        return _near(sought.keyword, [it for each in owner.signatures for it in each.keywords])
    if owner and missing:
        return [f"{owner.name}.{name}" for name in _near(missing[0], owner.names())]
    return []


def _near(name: str, names: list[str]) -> list[str]:
    from rapidfuzz import fuzz, process

    found = process.extract(
        name, sorted(set(names)), scorer=fuzz.ratio, processor=_as_compared, score_cutoff=70
    )
    return [match for match, _, _ in found[:MAX_GUESSES]]


def _as_compared(name: str) -> str:
    """Libraries end the names of their exceptions in either word."""
    return name.lower().replace("exception", "error")
