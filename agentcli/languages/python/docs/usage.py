"""Estimates how often each name is used, so that search ranks common names higher."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from agentcli.apis.entry import Entry
from agentcli.languages.python.aliases import ALIASES
from agentcli.languages.python.package import STDLIB

EVERYDAY_CALL_WORTH = 30  # One everyday call counts as this many in the package itself.
README_CALL_WORTH = 5
MAX_README_FAME = 5
USE_WEIGHT = 0.2
METHOD_DISCOUNT = 0.7  # A method helps only someone who already has such an object.
DEPTH_DISCOUNT = 0.9
SUBMODULE_DISCOUNT = 0.85
WORD_DISCOUNT = 0.95  # A long name matches more questions by chance.
BYSTANDER_DISCOUNT = 0.5  # Modules and exceptions share words with what does the job.
UNDOCUMENTED_DISCOUNT = 0.7
DEPRECATED_WEIGHT = 0.4
_CALL = re.compile(rb"\b(\w++)\.(\w++)\(")
_SHOWN = re.compile(r"\b(\w++)\(|\bimport (\w++)")
_CLASS = re.compile(rb"[A-Z]\w++")
_SHORT_NAMES = {name.rpartition(".")[2]: alias for alias, name in ALIASES.items()}


@cache
def everyday_calls() -> Counter[str]:
    """Return how often a set of everyday programs calls each name."""
    _credit, *lines = Path(__file__).with_name("everyday_calls.txt").read_text().splitlines()
    return Counter({name: int(count) for name, count in map(str.split, lines)})


class CallCounts:
    """Counts calls in a package's own code and examples, and in a set of everyday programs."""

    def __init__(self, sources: Sequence[bytes], readme: str) -> None:
        self._in_readme = Counter(map("".join, _SHOWN.findall(readme)))
        sources = [*sources, *[readme.encode()] * README_CALL_WORTH]
        self._classes = Counter(name for source in sources for name in _CLASS.findall(source))
        found = Counter(call for source in sources for call in _CALL.findall(source))
        self._own = Counter({b".".join(call).decode(): count for call, count in found.items()})
        for (owner, name), count in found.items():
            if owner not in (b"self", b"cls") and owner.decode() not in ALIASES:
                self._own[f".{name.decode()}"] += count
        self._everyday = everyday_calls()
        self._everyday_roots = {"builtins", *(name.partition(".")[0] for name in self._everyday)}

    def calls(self, name: str) -> float:
        """Return the weighted number of calls of a function or class."""
        owner, leaf = f".{name}".split(".")[-2:]
        spellings = {owner, _SHORT_NAMES.get(owner, owner)}
        own = sum(self._own[f"{spelling}.{leaf}"] for spelling in spellings if spelling)
        return own + EVERYDAY_CALL_WORTH * self._everyday[name]

    def fame(self, name: str) -> int:
        """Return how often others call a name: everyday programs, or else the package's README."""
        return self._everyday[name] or min(
            self._in_readme[name.rpartition(".")[2]], MAX_README_FAME
        )

    def class_uses(self, name: str) -> float:
        """Count a class's calls and mentions. It is more often a base or a type than called."""
        mentions = self._classes[name.rpartition(".")[2].encode()]
        return 1 + self.calls(name) + mentions / name.count(".") ** 2

    def method_calls(self, name: str, share: float) -> float:
        """Estimate a method's calls. A call does not show its class, so each gets a `share`."""
        leaf = f".{name.rpartition('.')[2]}"
        everyday = self._everyday[leaf] if name.partition(".")[0] in self._everyday_roots else 0
        return self.calls(name) + share * (self._own[leaf] + EVERYDAY_CALL_WORTH * everyday)


def prior(entry: Entry, calls: float, is_method: bool, is_module: bool) -> float:
    """Return the weight of an entry in search results, whatever the query is."""
    if entry.deprecated:
        return DEPRECATED_WEIGHT
    discount = DEPTH_DISCOUNT ** entry.name.count(".") * (METHOD_DISCOUNT if is_method else 1)
    if entry.package != STDLIB:  # What a library wants used, it puts near its top.
        discount *= SUBMODULE_DISCOUNT ** max(entry.name.count(".") - 1 - is_method, 0)
    discount *= WORD_DISCOUNT ** entry.name.rpartition(".")[2].count("_")
    if is_module or entry.name.endswith(("Error", "Exception", "Warning")):
        discount *= BYSTANDER_DISCOUNT
    if not (entry.text or entry.signature):
        discount *= UNDOCUMENTED_DISCOUNT
    return (1 + USE_WEIGHT * math.log1p(calls)) * discount
