"""Writes a lesson: the imports, calls and examples of a few APIs, in the form of Python code."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from agentcli.apis.entry import Entry
from agentcli.apis.search.words import split_names
from agentcli.base.text import one_line
from agentcli.languages.python.aliases import ALIASES
from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.api.signature import Signature
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import PythonPackage
from agentcli.languages.python.teaching.docstrings import (
    examples_of,
    parameter_note,
    stems_of,
)

MAX_SUMMARY_LENGTH = 160
MAX_BRIEF_LENGTH = 80
MAX_NOTE_LENGTH = 170
MAX_DEFAULT_LENGTH = 20
MAX_TYPE_LENGTH = 50
MIN_NOTE_SCORE = 0.5
MAX_OPTIONAL = 8
MAX_NOTES = 2


class Lesson:
    def __init__(self, apis: Sequence[Entry], libraries: PythonLibraries) -> None:
        self._usages = [
            _Usage(entry, package, symbol, owner)
            for entry in apis
            if (package := libraries.owner_of(entry.name))
            and (symbol := package.api.find(entry.name))
            and (owner := package.api.find(entry.name.rpartition(".")[0]))
        ]

    def import_of(self, name: str) -> str:
        """Return the lesson's statement that binds a name, or "" if it has none."""
        roots = (_import_of(usage.entry.name.partition(".")[0]) for usage in self._usages)
        statements = (*roots, *(usage.spelling[0] for usage in self._usages))
        return next((statement for statement in statements if statement.endswith(f" {name}")), "")

    def in_brief(self, topic: str) -> Iterator[str]:
        """Yield a line on each API. A single one gets its parameters and an example too."""
        wanted = stems_of(topic)
        if len(self._usages) == 1:
            lines = "\n".join(self._usages[0].lines(wanted)).split("\n")
            yield from (line.removeprefix("# ") for line in lines)
            return
        for usage in self._usages:
            call = usage.call(()).partition("  #")[0]
            yield f"{call}: {one_line(usage.entry.summary, MAX_BRIEF_LENGTH)}".rstrip(": ")


@dataclass(frozen=True)
class _Usage:
    """How one API is imported and called."""

    entry: Entry
    package: PythonPackage
    symbol: Symbol
    owner: Symbol

    @cached_property
    def spelling(self) -> tuple[str, str]:
        """Return the import that it needs, if any, and how it is written after that."""
        home, _, owner_name = self.owner.name.rpartition(".")
        name = self.symbol.name.rpartition(".")[2]
        if self.owner.kind == "module":
            if not home and self.symbol.kind != "class":
                return "", f"{_import_of(owner_name).split()[-1]}.{name}"
            return f"from {self.owner.name} import {name}", name
        if {"classmethod", "staticmethod"} & set(self.symbol.main.definition.decorators):
            return f"from {home} import {owner_name}", f"{owner_name}.{name}"
        instance = split_names(owner_name).lower().replace(" ", "_")
        if self.owner.kind != "class":  # It is an accessor, as `series.dt` is.
            return "", f"{home.rpartition('.')[2].lower()}.{instance}.{name}"
        return f"from {home} import {owner_name}", f"{instance}.{name}"

    @cached_property
    def signature(self) -> Signature | None:
        signatures = self.symbol.signatures if self.symbol.kind != "property" else []
        return min(signatures, key=_required_count, default=None)

    def call(self, noted: Container[str]) -> str:
        return self.spelling[1] + (_arguments(self.signature, noted) if self.signature else "")

    def lines(self, wanted: set[str]) -> Iterator[str]:
        """Yield what it does, its call, the parameters that bear on the task, and an example."""
        entry, name = self.entry, self.symbol.name.rpartition(".")[2]
        if entry.summary:
            yield f"# {one_line(entry.summary, MAX_SUMMARY_LENGTH)}"
        notes = _relevant_notes(entry, self.signature, wanted) if self.signature else {}
        yield "\n".join(filter(None, [self.spelling[0], self.call(notes)]))
        for keyword in filter(notes.get, notes):
            yield f"#   {keyword}: {one_line(notes[keyword], MAX_NOTE_LENGTH)}"
        examples = [*examples_of(name, entry.text)] or [*examples_of(name, self.package.readme)]
        if examples:
            yield "# For example:\n" + max(examples, key=lambda code: len(stems_of(code) & wanted))


def _import_of(root: str) -> str:
    alias = next((alias for alias, module in ALIASES.items() if module == root), "")
    return f"import {root} as {alias}" if alias else f"import {root}"


def _relevant_notes(entry: Entry, signature: Signature, wanted: set[str]) -> dict[str, str]:
    """Return the notes on the optional parameters that best match the task.

    A word counts for less the more notes have it, and not at all if the summary has it.
    """
    optional = (name for name, default in _parameters(signature) if default)
    notes = {name: parameter_note(entry.text, name) for name in optional}
    wanted = wanted - stems_of(entry.summary)
    shared = {name: stems_of(f"{name} {note}") & wanted for name, note in notes.items()}
    counts = Counter(stem for stems in shared.values() for stem in stems)
    scores = {
        name: sum(1 / counts[stem] for stem in stems) + len(stems_of(name) & wanted)
        for name, stems in shared.items()
        if not notes[name].lower().startswith("deprecated")
    }
    best = sorted(scores, key=lambda name: -scores[name])[:MAX_NOTES]
    return {name: notes[name] for name in best if scores[name] >= MIN_NOTE_SCORE}


def _arguments(signature: Signature, noted: Container[str]) -> str:
    """Write a call's arguments. Most optional ones are only named, or a model would copy them."""
    parameters = _parameters(signature)
    shown = [
        f"{name}={default if len(default) < MAX_DEFAULT_LENGTH else '...'}" if default else name
        for name, default in parameters
        if name in noted or not default
    ]
    optional = [name for name, default in parameters if default and name not in noted]
    returns = signature.returns.strip("'\"")
    remarks = [
        f"returns {returns}" if 1 < len(returns) <= MAX_TYPE_LENGTH and returns != "Any" else "",
        f"optional: {', '.join(optional[:MAX_OPTIONAL])}" if optional else "",
    ]
    remark = "; ".join(filter(None, remarks))
    return f"({', '.join(shown)})" + (remark and f"  # {remark}")


def _parameters(signature: Signature) -> list[tuple[str, str]]:
    """Return the name and the default of each public parameter."""
    pairs = ((parameter.starred_name, parameter.default) for parameter in signature.parameters)
    return [(name, default) for name, default in pairs if not name.startswith("_")]


def _required_count(signature: Signature) -> int:
    return sum(not default for _, default in _parameters(signature))
