"""Extracts the keywords of a text."""

import re

_COMMON = frozenset(
    """
    a about after all also am an and any are as at be been before but by can could did do does each
    for from get had has have how i if in into is it its long many may me much must my no not of on
    or our s should so some such t tell than that the their them then there these they this those to
    us use used was we were what when where which while who whom whose why will with would you your
    """.split()
)


def keywords_of(text: str) -> list[str]:
    """Return the distinct words of a text in lower case, without common ones such as "the"."""
    return [word for word in dict.fromkeys(re.findall(r"\w+", text.lower())) if word not in _COMMON]


def stems(text: str) -> set[str]:
    """Return rough stems of the text's keywords, so that "retries" matches "retried"."""
    return {word.rstrip("s")[:5] for word in keywords_of(text)}
