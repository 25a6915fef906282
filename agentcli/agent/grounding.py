"""Facts about the libraries and the sums in a question, given to the model before it can guess."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from agentcli.agent.tokens import count_tokens
from agentcli.errors import AgentError
from agentcli.library.absence import explain
from agentcli.library.entry import Entry, plain
from agentcli.library.library import Library
from agentcli.library.mentions import dotted_names, named_packages
from agentcli.library.package import PythonPackage
from agentcli.library.releases.history import Sought
from agentcli.messages import Source
from agentcli.packages.popular import popular_names
from agentcli.packages.wanted import Ecosystem, Wanted
from agentcli.text import one_line
from agentcli.tools.arithmetic import evaluate

MAX_TOKENS = 200
MAX_PACKAGES = 6
MAX_NAMES = 32
MAX_SUMS = 2
HISTORY_SECONDS = 5.0
_NUMBER = r"\d{1,30}(?:\.\d{1,30})?"
_SUM = re.compile(
    rf"(?:^|(?<=[a-z:] )){_NUMBER}(?:(?: ?(?:\*\*?|\+) ?| [-/] ){_NUMBER})++"
    r"(?=[?.]?(?:$| [A-Za-z]))"
)
_LATEST = re.compile(
    r"\b(?:latest|newest|current|most recent) (?:(?:version|release) (?:of|for) (?:the )?"
    r"|(?=\S+ (?:version|release)\b))`?([a-z](?:[\w.-]{0,60}\w)?)",
    re.IGNORECASE | re.ASCII,
)
_BARE_NAME = re.compile(r"(?<![\w.])(?:`(\w+)`|(\w+)\(|([A-Z][a-z]+[A-Z]\w*|[a-z]+_\w+))", re.ASCII)


@dataclass(frozen=True)
class Fact:
    text: str
    source: Source | None = None


def facts_for(question: str, library: Library) -> list[Fact]:
    packages = named_packages(library, question)[:MAX_PACKAGES]
    facts = [Fact(f"{it.origin} is installed.", _package_source(it)) for it in packages]
    facts += islice(_sums(question), MAX_SUMS)
    room = MAX_TOKENS - sum(count_tokens(fact.text) for fact in facts)
    for entry in _entries(question, library, packages):
        text = entry.text.partition("\n")[0] if entry.kind == "absent" else _in_brief(entry)
        if text and count_tokens(text) <= room and text not in (fact.text for fact in facts):
            room -= count_tokens(text)
            facts.append(
                Fact(text, Source(f"{entry.origin}: {entry.name}", entry.location or entry.name))
            )
    return facts


def latest_versions(question: str, library: Library) -> Iterator[Fact]:
    """For follow-ups: far from its examples, a small model stops calling and invents a version."""
    for name in _LATEST.findall(question)[:MAX_PACKAGES]:
        for wanted in (Wanted(it, name.lower()) for it in (Ecosystem.PYPI, Ecosystem.NPM)):
            # Any other word may be no package at all, or a private one.
            if wanted.key in popular_names(wanted.ecosystem):
                with contextlib.suppress(AgentError):
                    if package := library.packages.find(wanted).package:
                        where = wanted.ecosystem.label
                        yield Fact(f"The latest {name} on {where} is {package.latest}.")


def subjects_of(question: str, library: Library) -> dict[str, str]:
    """The classes of the named packages that a question speaks of, by their names in lower case."""
    words = dict.fromkeys(re.findall(r"(?<=[a-z,] )[A-Z]\w+", question))
    packages = named_packages(library, question)[:MAX_PACKAGES]
    found = (
        it.api.find(f"{root}.{word}") for word in words for it in packages for root in it.roots
    )
    return {
        it.name.rpartition(".")[2].lower(): it.name for it in found if it and it.kind == "class"
    }


def _sums(question: str) -> Iterator[Fact]:
    """A small model would sooner guess a product than call for it."""
    if "```" in question or re.match(r"(?i)\s*why\b", question):  # There the sum is the subject.
        return
    for expression in _SUM.findall(question):
        with contextlib.suppress(AgentError):
            yield Fact(f"{expression} = {one_line(evaluate(expression), 60)}")


def _entries(question: str, library: Library, packages: list[PythonPackage]) -> Iterator[Entry]:
    names = dotted_names(question)
    bare = dict.fromkeys(["".join(groups) for groups in _BARE_NAME.findall(question)])
    for name in [*names, *bare][:MAX_NAMES]:
        first = name.partition(".")[0]
        inside = (
            f"{root}.{name}"
            for it in packages
            for root in it.roots
            if it.api.find(f"{root}.{first}")
        )
        full = name if "." in name and library.owner_of(name) else next(inside, "")
        package = library.owner_of(full) if full else None
        if package and (symbol := package.api.find(full)):
            yield package.entry(symbol)
        elif package:
            absence = explain(library, package, Sought(full), HISTORY_SECONDS)
            if absence.has_evidence or absence.is_certain:
                yield absence.entry()
            if symbol := package.api.find(absence.replacement):
                yield package.entry(symbol)


def _in_brief(entry: Entry) -> str:
    if entry.deprecated:
        return f"{entry.name} is deprecated: {one_line(plain(entry.deprecated), 160)}"
    return entry.brief_signature(160)


def _package_source(package: PythonPackage) -> Source:
    files = (file for root in package.roots for file in package.api.modules.files(root))
    return Source(package.origin, next((file.location for file in files), package.origin))
