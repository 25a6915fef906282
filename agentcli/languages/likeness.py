"""Tells how much a name looks like the successor of another."""

import re

from rapidfuzz import fuzz

MIN_LIKENESS = 0.55
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


def of_names(old: str, new: str) -> float:
    """From 0 to 1. Names are alike if they share letters in order, or whole words."""
    first, second = _words(old), _words(new)
    shared = len(set(first) & set(second)) / max(len(set(first) | set(second)), 1)
    is_part = bool(first and second) and not (set(first) - set(second) and set(second) - set(first))
    letters = fuzz.ratio("".join(first), "".join(second)) / 100
    # Short words, such as `pick` and `pluck`, share most of their letters by chance.
    return max(letters if letters >= 0.8 else 0.7 * letters, shared, 0.6 * is_part)


def of_texts(old: str, new: str) -> float:
    """From 0 to 1, and 0 for any likeness that two texts of one library have by chance."""
    first, second = (set(_words(text[:600])) for text in (old, new))
    return max(len(first & second) / max(len(first | second), 4) - 0.2, 0) / 0.8


def _words(text: str) -> list[str]:
    return [word.lower().replace("exception", "error") for word in _WORD.findall(text)]
