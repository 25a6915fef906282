"""Explains why a version of a package lacks a name, and what to use instead."""

from dataclasses import dataclass

from agentcli.apis.entry import Entry
from agentcli.apis.history import NoHistoryError
from agentcli.apis.markup.inline import plain
from agentcli.base.errors import ServiceError
from agentcli.base.text import one_line
from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.api.deprecations import may_be_reworded
from agentcli.languages.python.api.module_getattr import Fate, ModuleGetters
from agentcli.languages.python.inference.fact_store import Facts
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import STDLIB, PythonPackage
from agentcli.languages.python.releases.history import MissingName, NameHistory, is_unreadable
from agentcli.languages.python.releases.recipes import operation_on
from agentcli.languages.python.releases.successors import (
    removal_note,
    renamed_keyword_note,
    successor,
)

HISTORY_SECONDS = 30.0
MAX_GUESSES = 3


@dataclass(frozen=True)
class Absence:
    """What is known about a name that one version of a package lacks."""

    package: PythonPackage
    missing: MissingName
    history: NameHistory
    note: str  # what the library says about the name
    replacement: str
    is_certain: bool  # False if its owner may make names at run time
    history_error: str  # why the releases could not be read
    recipe: str = ""  # the advised expression, when the replacement is more than a name
    has_failed: bool = False  # The releases exist, but could not be read.
    is_open: bool = False  # Its owner may still make it, whatever the other releases show.
    is_namesake: bool = False  # Only its spelling ties the replacement to it.

    @property
    def has_evidence(self) -> bool:
        """Return whether another release has the name, or the library has a note on it."""
        return bool(self.history.is_known or self.note)

    def in_words(self) -> str:
        """Return a sentence that says when the name left or came, and what replaces it."""
        history, origin = self.history, self.package.origin
        if not (self.is_certain or self.note) and (self.is_open or not history.is_known):
            text = f"{origin} does not define {self.missing}, though it may provide it at run time"
            other = history.last_seen or history.added_in
            return f"{text}: {other} defines it." if other else f"{text}."
        text = f"{self.missing} is not in {origin}"
        margin = " or earlier" if history.has_gap else ""
        if history.gone_in:
            text += f": it left in {history.gone_in}{margin}"
        elif history.last_seen:
            text += f": it was last defined in {history.last_seen}, and may have worked for longer"
        elif history.added_in:
            text += f": it came in {history.added_in}{margin}"
        if self.is_namesake:
            text += f". {self.replacement} has the same name"
        elif advised := self.replacement or self.recipe:
            text += f"{', in favour of' if history.last_seen else '; use'} {advised}"
        return f"{text}."

    def entry(self) -> Entry:
        """Return the explanation as a documentation entry, with the library's note."""
        version = self.history.last_seen if self.note == self.history.note else self.package.version
        origin, note = f"{self.package.name} {version}", one_line(plain(self.note), 400)
        quote = f"According to {origin}: {note}" if may_be_reworded(note) else f'{origin}: "{note}"'
        return Entry(
            str(self.missing),
            self.package.name,
            self.package.version,
            text="\n\n".join([self.in_words(), *([quote] if self.note else [])]),
            location=self.history.location,
            kind="absent",
            replacement=self.replacement,
        )


def explain(
    libraries: PythonLibraries,
    package: PythonPackage,
    missing: MissingName,
    seconds: float = HISTORY_SECONDS,
    refusal: str = "",
) -> Absence:
    """Find a missing name's history and replacement, searching releases for up to `seconds`.

    With 0 seconds, only the caches are used.
    `refusal` is the message of the error that today's version raises for the name, if any.
    """
    history, history_error, has_failed = NameHistory(), "", False
    may_be_inherited = is_unreadable(package.api, missing)  # Then other releases prove nothing.
    if not may_be_inherited:
        try:
            history = libraries.history.trace(package, missing, seconds)
        except ServiceError as error:
            history_error = f"Other releases of {package.name} were not searched. {error}"
            has_failed = not isinstance(error, NoHistoryError)
    owner = package.api.walk(missing.name)[0]
    if owner and missing.keyword:
        current_note = renamed_keyword_note(owner, missing.keyword)
        is_certain = bool(owner.signatures) and not owner.signatures[0].takes_any_keyword
    else:
        current_note = removal_note(package.api, missing.name)
        is_certain = not (owner and (owner.is_open or _sets_names(owner)))
    notes = [note for note in (refusal, current_note, history.note) if note]
    note = next(iter(notes), "")
    replacement = successor(package, missing, notes, history)
    recipe = operation_on(replacement, " ".join(notes)) if replacement else ""
    return Absence(
        package,
        missing,
        history,
        note,
        "" if recipe else replacement,
        is_certain and not may_be_inherited,
        history_error,
        recipe,
        has_failed,
        not is_certain and not (owner and owner.kind == "module" and history.gone_in),
        _is_namesake(package, missing, replacement, notes, history),
    )


def served_entry(package: PythonPackage, name: str) -> Entry | None:
    """Return an entry for a name that a module's `__getattr__` serves, or else `None`."""
    owner, unresolved = package.api.walk(name)
    if not (owner and owner.kind == "module" and len(unresolved) == 1):
        return None
    module = owner.nodes[0].module
    fate, getter = ModuleGetters().fate(module, unresolved[0]), owner.member("__getattr__")
    if not getter or fate not in (Fate.SERVED, Fate.DEPRECATED):
        return None
    note = (removal_note(package.api, name) or "Deprecated.") if fate is Fate.DEPRECATED else ""
    text = f"{owner.name} provides it at run time."
    return Entry(name, package.name, package.version, "", text, getter.location, deprecated=note)


def _sets_names(owner: Symbol) -> bool:
    """Return whether a class's code gives computed names to `setattr`."""
    found = map(Facts().of_class, owner.nodes[0].lineage)
    return any(facts.sets_on_class or facts.sets_on_self for facts in found)


def _is_namesake(
    package: PythonPackage, missing: MissingName, new: str, notes: list[str], history: NameHistory
) -> bool:
    """Return whether a replacement is neither advised, nor what the old name stood for."""
    symbol = package.api.find(new) if new and not missing.keyword else None
    if not symbol or new.rpartition(".")[2] != missing.name.rpartition(".")[2]:
        return False
    is_same = history.alias_of in (new, *(node.path for node in symbol.nodes))
    return not (is_same or successor(package, missing, notes, NameHistory()))


def guesses(libraries: PythonLibraries, package: PythonPackage, missing: MissingName) -> list[str]:
    """Return names the user may have meant: the same name elsewhere, then similar names.

    Looking elsewhere in the package needs its search index, which may have to be built first.
    """
    owner, unresolved = package.api.walk(missing.name)
    near = near_names(package, missing)
    if not (owner and unresolved):
        return near
    # For a standard library class, members of the same name elsewhere are rarely related.
    is_stdlib_class = package.name == STDLIB and owner.kind == "class"
    lacks_owner = bool(unresolved[1:]) and unresolved[-2][0].isupper()  # Nor are another class's.
    namesakes = (
        [] if is_stdlib_class or lacks_owner else libraries.index_of(package).named(unresolved[-1])
    )
    elsewhere = [entry.name for _, entry in namesakes if entry.name.endswith(f".{unresolved[-1]}")]
    if owner.kind == "class":  # Do not suggest a class made for the library's own tests.
        elsewhere = [name for name in elsewhere if ".testing." not in name]
    return list(dict.fromkeys([*elsewhere[: MAX_GUESSES - bool(near)], *near]))[:MAX_GUESSES]


def near_names(package: PythonPackage, missing: MissingName) -> list[str]:
    """Return the similarly spelt members of the same owner, or similar keywords for a keyword."""
    owner, unresolved = package.api.walk(missing.name)
    if owner and missing.keyword:
        keywords = [keyword for signature in owner.signatures for keyword in signature.keywords]
        return _closest(missing.keyword, keywords)
    if owner and unresolved:
        return [f"{owner.name}.{name}" for name in _closest(unresolved[0], owner.names())]
    return []


def _closest(name: str, names: list[str]) -> list[str]:
    from rapidfuzz import fuzz, process

    found = process.extract(
        name, sorted(set(names)), scorer=fuzz.ratio, processor=_normalise_name, score_cutoff=70
    )
    return [match for match, _, _ in found[:MAX_GUESSES]]


def _normalise_name(name: str) -> str:
    """Lower-case a name and treat "exception" as "error", since libraries use either word."""
    return name.lower().replace("exception", "error")
