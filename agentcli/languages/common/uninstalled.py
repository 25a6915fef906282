"""Notices that a question is about a library that the user does not have."""

import re
from collections.abc import Callable, Container, Mapping

from agentcli.apis.search.words import question_words
from agentcli.base.markdown import prose_of

MAX_RANK = 3000  # Rarer names are more often plain words.


def uninstalled_in(
    question: str, ranks: Mapping[str, int], known: Container[str], is_plain: Callable[[str], bool]
) -> str:
    """Return the word that names the most popular package, if it is no plain word."""
    words = re.findall(r"@?[a-z][\w/-]*\w", prose_of(question).lower(), re.ASCII)
    words = list(filter(question_words, words))
    popular = (word for word in words if ranks.get(word, MAX_RANK) < MAX_RANK and word not in known)
    return next((word for word in sorted(popular, key=ranks.__getitem__) if not is_plain(word)), "")
