"""Splits what follows a slash command."""

import re

_WORD = re.compile(r""""([^"]*)"|'([^']*)'(?!\S)|(\S+)""")


def split_words(text: str) -> list[str]:
    """Split text into words, keeping quoted text together.

    Unlike in a shell, a lone apostrophe or a backslash is an ordinary character.
    """
    return ["".join(groups) for groups in _WORD.findall(text)]
