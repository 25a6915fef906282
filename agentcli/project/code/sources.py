"""Finds definitions in the project by their name or by a question's words. There is no index."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from heapq import nlargest
from itertools import islice
from pathlib import Path

from msgspec import Struct

from agentcli.base.errors import UsageError
from agentcli.base.grammars import has_grammar
from agentcli.base.paths import holds_home
from agentcli.base.text import MEGABYTE
from agentcli.project.code.outline import Definition, outline_of
from agentcli.project.editing.drafts import is_test
from agentcli.project.files.access import ProjectFiles

MAX_FILES = 50_000
MAX_FILE_BYTES = MEGABYTE // 2
MAX_BYTES = 300 * MEGABYTE
OUTLINED_FILES = 16  # the best by their words
ASIDE_WEIGHT = 0.3  # for tests and examples, which say the words but do not do the work
NAME_WEIGHT = 0.7
PLACE_WEIGHT = 0.4  # for a word in the name of the class or the file
TYPICAL_LENGTH = 1500  # of a definition, in characters
_IS_ASIDE = re.compile(
    r"(?:^|/)(?:docs?|examples?|benchmarks?|vendor|third_party|dist|build)/|versioneer"
)
_BETWEEN_WORDS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_KIND_WEIGHTS = {"function": 1.0, "class": 0.75, "value": 0.5}
Term = Sequence[str]  # the stem of a word, and then those of its synonyms


class Place(Struct, frozen=True):
    """A definition in a file."""

    path: Path
    definition: Definition
    coverage: float = 1.0  # the share of a question's words that it has, by their rarity
    has_word_in_name: bool = True  # or in that of its class or file


class Sources:
    def __init__(self, files: ProjectFiles) -> None:
        self._files = files

    @property
    def is_empty(self) -> bool:
        return not self._texts

    def has_import(self, library: str) -> bool:
        """Return whether a file seems to import the library. Its module may have a shorter name."""
        module = re.escape(library.lower().removeprefix("python-").partition("-")[0])
        pattern = re.compile(rf"""(?:import|from|require\() ?['"@]?[\w./-]*{module}\b""".encode())
        return any(map(pattern.search, self._texts.values()))

    def defining(self, name: str) -> list[Place]:
        """Return the definitions of `name` or `Owner.name`. Those of tests are a last resort."""
        owner, _, leaf = name.rpartition(".")
        word = leaf.lower().encode()
        written = (
            rf"(?:def|class|fn|func|function|type|struct|enum|const) {re.escape(leaf.lower())}\b"
        )
        declares = re.compile(written.encode())
        holders = [path for path, text in self._texts.items() if word in text]
        holders.sort(
            key=lambda path: (self._is_aside(path), not declares.search(self._texts[path]))
        )
        found = [
            Place(path, definition)
            for path in holders[:OUTLINED_FILES]
            for definition in self.outline(path)
            if definition.name == leaf
            if owner.rpartition(".")[2] in ("", definition.owner, path.stem, path.parent.name)
        ]
        return [place for place in found if not self._is_aside(place.path)] or found

    def matching(self, terms: Sequence[Term]) -> list[Place]:
        """Return the definitions that have a question's words, the best first."""
        counts = {
            path: [text.count(term[0].encode()) for term in terms]
            for path, text in self._texts.items()
        }
        having = [sum(map(bool, column)) for column in zip(*counts.values(), strict=True)]
        rarities = [math.log(1 + len(counts) / (1 + files)) for files in having]

        def score_of_file(path: Path) -> float:
            length, name = len(self._texts[path]) / (20 * TYPICAL_LENGTH), path.stem.lower()
            shares = (
                _saturated(n, length) + (term[0] in name)
                for n, term in zip(counts[path], terms, strict=True)
            )
            return _dot(rarities, shares) * self._weight_of(path)

        best_files = nlargest(OUTLINED_FILES, counts, key=score_of_file)
        bodies = dict(body for path in best_files for body in self._bodies(path))
        return self._ranked(bodies, terms)

    def outline(self, path: Path) -> list[Definition]:
        return _outline(path, self._files.text_or_empty(str(path)))

    def _ranked(self, bodies: dict[Place, str], terms: Sequence[Term]) -> list[Place]:
        """Score by BM25 over the body, with more for a word in the name."""
        counts = {place: [_count(term, body) for term in terms] for place, body in bodies.items()}
        having = Counter(index for row in counts.values() for index, n in enumerate(row) if n)
        rarities = [math.log(1 + len(counts) / (1 + having[index])) for index in range(len(terms))]

        def coverage(place: Place) -> float:
            return _dot(rarities, map(bool, counts[place])) / sum(rarities)

        def score(place: Place) -> float:
            definition, length = place.definition, len(bodies[place]) / TYPICAL_LENGTH
            name, home = _words(definition.name), _words(f"{definition.owner} {place.path.stem}")
            shares = (
                _saturated(count, length)
                + NAME_WEIGHT * min(_count(term, name), 1)
                + PLACE_WEIGHT * min(_count(term, home), 1)
                for count, term in zip(counts[place], terms, strict=True)
            )
            weight = self._weight_of(place.path) * _KIND_WEIGHTS[definition.kind]
            return _dot(rarities, shares) * weight * math.sqrt(coverage(place))

        def has_word_in_name(place: Place) -> bool:
            names = _words(f"{place.definition.name} {place.definition.owner} {place.path.stem}")
            return any(f" {term[0]}" in names for term in terms)

        return [
            Place(place.path, place.definition, coverage(place), has_word_in_name(place))
            for place in nlargest(50, (place for place in counts if any(counts[place])), key=score)
        ]

    def _bodies(self, path: Path) -> Iterator[tuple[Place, str]]:
        """Yield each definition with its words. A class goes without its methods."""
        text = self._files.text_or_empty(str(path))
        lines, outline = text.split("\n"), _outline(path, text)
        for definition, following in zip(outline, [*outline[1:], None], strict=False):
            last = min(definition.last, following.first - 1) if following else definition.last
            yield Place(path, definition), _words("\n".join(lines[definition.first - 1 : last]))

    def _is_aside(self, path: Path) -> bool:
        name = path.as_posix().removeprefix(self._files.root.as_posix())
        return is_test(name) or bool(_IS_ASIDE.search(name))

    def _weight_of(self, path: Path) -> float:
        return ASIDE_WEIGHT if self._is_aside(path) else 1.0

    @cached_property
    def _texts(self) -> dict[Path, bytes]:
        """Return the source files in lower case. They only choose what the gate then reads."""
        texts, bytes_left = {}, MAX_BYTES
        listing = () if holds_home(self._files.root) else self._files.listing()  # It is no project.
        for path in filter(has_grammar, islice(listing, MAX_FILES)):
            with suppress(OSError, UsageError):
                data = self._files.start_of(path, MAX_FILE_BYTES)
                if len(data) < MAX_FILE_BYTES and (bytes_left := bytes_left - len(data)) > 0:
                    texts[path] = data.lower().replace(b"\0", b"")  # UTF-16 has a zero a letter.
        return texts


def _outline(path: Path, text: str) -> list[Definition]:
    return outline_of(path.name, text) if text and has_grammar(path) else []


def _count(term: Term, text: str) -> float:
    stem, *synonyms = term
    return text.count(f" {stem}") or 0.4 * any(
        f" {other}" in text for other in synonyms if other[3:]
    )


def _words(code: str) -> str:
    """Return the words of code in lower case, each after a space."""
    return " " + _BETWEEN_WORDS.sub(" ", code).lower()


def _saturated(count: float, length: float) -> float:
    return count / (count + 0.6 + 0.6 * length)


def _dot(weights: Sequence[float], values: Iterator[float]) -> float:
    return sum(weight * value for weight, value in zip(weights, values, strict=True))
