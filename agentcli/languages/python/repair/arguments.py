"""Proposes arguments that a call now needs, and keywords for those that it passes by position."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice

from packaging.version import InvalidVersion, Version

from agentcli.apis.guides.advice import Note, snippets_in
from agentcli.base.errors import ServiceError
from agentcli.check.spans import Span, TextEdit
from agentcli.languages.python.api.api import Api
from agentcli.languages.python.fixes import old_code
from agentcli.languages.python.fixes.forwarding import is_literal
from agentcli.languages.python.fixes.parameter_evidence import code_of
from agentcli.languages.python.package import STDLIB
from agentcli.languages.python.releases.history import MissingName
from agentcli.languages.python.repair.calls import FailedCall, keywords_of, with_argument
from agentcli.languages.python.repair.code import Proposal, Site, Sites
from agentcli.languages.python.repair.library import Library
from agentcli.languages.python.repair.parameters import default_of
from agentcli.languages.python.syntax import parse, source_of
from agentcli.languages.repairs import Basis, Case

MAX_VALUES = 3  # that are tried for one parameter
MAX_MAJORS = 2  # that are compared
_OPPOSITES = {"True": "False", "False": "True"}
_REQUIRED = re.compile(
    r"requir|missing|must (?:be )?(?:provid|pass|specif|suppl|set)", re.IGNORECASE
)
_VALUE = r"""([\w.]+(?:\(\))?|\[?['"][\w.-]+['"]\]?)(?=[,)\s]|$)"""


@dataclass(frozen=True)
class Arguments:
    call: FailedCall
    case: Case
    library: Library

    def advised(self) -> Iterator[Proposal]:
        message = self.case.failure.message
        if re.search(r"positional arguments? but \d+ (?:\S+ )*(?:were|was) given", message):
            yield from self._by_keyword()
        for name in self._required:
            yield from self._old_default(name)

    def guessed(self) -> Iterator[Proposal]:
        yield from self._settings()
        for name in self._required:
            yield from self._usual_values(name)
        if self.case.failure.callee and not self._required:
            yield from self._changed_defaults()

    @property
    def _required(self) -> list[str]:
        message = self.case.failure.message
        quoted = re.findall(r"""['"`](\w+)['"`]""", message) if _REQUIRED.search(message) else []
        return [name for name in quoted if name in self.call.unpassed][:1]

    @cached_property
    def _earlier(self) -> Mapping[str, Api]:
        """The last releases of the major versions before this one, by their names."""
        package, libraries = self.call.package, self.library.libraries
        found: dict[str, Api | None] = {}
        if package.name == STDLIB:
            return {}
        with suppress(ServiceError, InvalidVersion):
            majors = {_major(package.version)}
            for version in libraries.history.older_series(package, old_code.READING_SECONDS):
                if _major(version) not in majors and len(found) < MAX_MAJORS:
                    majors.add(_major(version))
                    found[f"{package.name} {version}"] = self.library.api_at(package, version)
        return {origin: api for origin, api in found.items() if api}

    def _by_keyword(self) -> Iterator[Proposal]:
        function = self.call.function
        today = next(iter(function.signatures), None)
        kinds = {parameter.kind for parameter in today.parameters} if today else set()
        if not today or "keyword" not in kinds or "*" in kinds:
            return
        kept = today.places
        given = self.call.node.args
        absence = self.library.absence(
            self.call.package, MissingName(function.name, places=len(given))
        )
        old = api.find(function.name) if (api := self.library.old_api(absence)) else None
        last = f"{self.call.package.name} {absence.history.last_seen}"
        orders: list[tuple[list[str], str, Basis]] = [
            (
                old.signatures[0].keywords if old and old.signatures else [],
                f"their order in {last}",
                "library",
            ),
            (
                [source_of(it).rpartition(".")[2] for it in given],
                "what the values are called",
                "guess",
            ),
            (today.keywords, "their order today", "guess"),
        ]
        for order, reason, basis in orders:
            if (names := order[len(kept) : len(given)]) and set(names) <= set(self.call.parameters):
                summary = f"Pass {', '.join(names)} to {function.name} by keyword."
                rewrite = partial(_named, dict(enumerate(names, len(kept))))
                yield Proposal(summary, f"That is {reason}.", basis, self.call.sites, rewrite)

    def _old_default(self, name: str) -> Iterator[Proposal]:
        """It is in the old signature, or the old code put it in the place of `None`."""
        for origin, api in self._earlier.items():
            with suppress(ServiceError):
                symbol = api.find(self.call.function.name)
                lines = (it for each in code_of(symbol) for it in ast.walk(each))
                assigned = (it for it in lines if isinstance(it, ast.Assign))
                values = [
                    source_of(it.value) for it in assigned if source_of(it.targets[0]) == name
                ]
                default = default_of(symbol, name)
                for value in [*values, default] if default else ():
                    evidence = f"That was its value in {origin}, if it was left out."
                    yield from self._passing(name, value, evidence, "library")

    def _usual_values(self, name: str) -> Iterator[Proposal]:
        """Try what the library's own code and guides give to a parameter of this name."""
        package, assigned = self.call.package, re.compile(rf"\b{name} ?= ?{_VALUE}")
        texts = [*self.library.prose(package).values(), *self.library.sources(package).values()]
        counts = Counter(
            value for text in texts if name in text for value in assigned.findall(text)
        )
        evidence = f"The code and guides of {package.origin} pass that."
        values = [value for value, _ in counts.most_common() if value != "None"]
        found = (it for value in values for it in self._passing(name, value, evidence, "guess"))
        yield from islice(found, MAX_VALUES)

    def _settings(self) -> Iterator[Proposal]:
        """An error may name the setting that would end it, or the one that causes it."""
        for words in self.case.words:
            for code, *_ in snippets_in(words, ""):
                name, value = map(str.strip, code.partition("=")[::2])
                if name in self.call.unpassed and value:
                    is_default = value == default_of(self.call.function, name)
                    value = _OPPOSITES.get(value, "") if is_default else value
                    yield from self._passing(name, value, str(Note("The error", words)), "guess")

    def _changed_defaults(self) -> Iterator[Proposal]:
        function = self.call.function
        for origin, api in self._earlier.items():
            with suppress(ServiceError):
                for name in self.call.unpassed:
                    before = default_of(api.find(function.name), name)
                    now = default_of(function, name)
                    if before and now != before and is_literal(now or "_"):
                        evidence = f"Its default was {before} in {origin}, and is {now} now."
                        is_open = before == "None" or not is_literal(before)
                        value = _OPPOSITES.get(now, before) if is_open else before
                        yield from self._passing(name, value, evidence, "guess")

    def _passing(self, name: str, value: str, evidence: str, basis: Basis) -> Iterator[Proposal]:
        function, api = self.call.function, self.library.api
        written, full = value.removesuffix("()"), ""
        if not value or isinstance(parse(value), SyntaxError):
            return
        if not is_literal(value):
            home = old_code.global_name(function.nodes[0].module, written.partition(".")[0])
            names = (written, f"{function.name.partition('.')[0]}.{written}")
            symbols = map(api.find, (*names, ".".join([home, *written.split(".")[1:]])))
            if not (symbol := next((it for it in symbols if it and it.kind != "module"), None)):
                return
            full = self.library.shortest(symbol.name)
        position = self.call.parameters.index(name)

        def lacks(site: Site) -> bool:
            assert isinstance(site.node, ast.Call)
            unpacks = any(isinstance(each, ast.Starred) for each in site.node.args)
            is_open = unpacks or any(not each.arg for each in site.node.keywords)
            is_open &= site != self.call.site
            return not is_open and name not in keywords_of(site) and len(site.node.args) <= position

        def rewrite(site: Site) -> list[TextEdit]:
            text, imports = site.spelling(full, api) if full else (written, [])
            return [*imports, with_argument(site, f"{name}={text}{value.removeprefix(written)}")]

        sites = self.call.sites
        reached, others, doubtful = (
            list(filter(lacks, each)) for each in (sites.reached, sites.others, sites.doubtful)
        )
        # A call that works as it is must not get another setting, nor any call a guessed one.
        lacking = Sites(reached, others, doubtful)
        lacking = lacking if basis == "library" else lacking.only_reached
        yield Proposal(
            f"Pass {name}={value} to {function.name}.", evidence, basis, lacking, rewrite
        )


def _named(names: Mapping[int, str], call: Site) -> list[TextEdit]:
    assert isinstance(call.node, ast.Call)
    values = call.node.args
    if len(values) > max(names) + 1 or any(isinstance(each, ast.Starred) for each in values):
        return []
    starts = {
        name: call.at(values[at]).extent[:2] for at, name in names.items() if at < len(values)
    }
    return [TextEdit(Span(*start, *start), f"{name}=") for name, start in starts.items()]


def _major(version: str) -> tuple[int, ...]:
    """Before 1.0, each minor version may break things."""
    release = Version(version).release
    return release[: 1 if release[0] else 2]
