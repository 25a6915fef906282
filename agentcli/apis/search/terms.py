"""The words of a question, each weighed by how rare it is, for finding the part that answers it."""

import re
from collections.abc import Iterable, Sequence

from agentcli.apis.search.words import split_names

SHORT_QUESTION = 7  # words that are worth searching for


class Terms:
    def __init__(self, weighted: Iterable[tuple[Sequence[str], float]] = ()) -> None:
        """Each word comes as its stem and those of its synonyms."""
        self._patterns = [(_pattern(stems), weight) for stems, weight in weighted]
        self._total = sum(weight for _, weight in self._patterns) or 1

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def share_in(self, text: str) -> float:
        """Return how much of the question's weight the text has, from 0 to 1."""
        words = f"{text} {split_names(text)}".lower() if self else ""
        return sum(weight for word, weight in self._patterns if word.search(words)) / self._total

    def coverage_by(self, text: str) -> float:
        """Return that share, as if the question were short. No text has all of a long story."""
        return min(self.share_in(text) * max(len(self._patterns) / SHORT_QUESTION, 1), 1)


def _pattern(stems: Sequence[str]) -> re.Pattern[str]:
    """A stem starts its words, but for the `i` that stands for a last `y`."""
    starts = (re.sub("i$", "[iy]", re.escape(stem)) + r"e?s?\b" * (len(stem) < 4) for stem in stems)
    return re.compile(rf"\b(?:{'|'.join(starts)})")
