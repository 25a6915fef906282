"""Finds the scripts in a component of Vue or Svelte."""

import re

SUFFIXES = (".vue", ".svelte")
_SCRIPT = re.compile(
    r"""<!--.*?(?:-->|\Z)|<script\b((?:"[^"]*"|'[^']*'|[^>"'])*+)(?<!/)>(.*?)(?:</script\s*>|\Z)""",
    re.DOTALL | re.IGNORECASE,
)
_LANGUAGE = re.compile(r"""\blang=["']?(tsx?|jsx)""")
_IS_DATA = re.compile(r"""\btype=["']?(?!module|text/(?:java|type)script)\w""")


def scripts_of(text: str) -> str:
    """Return the text with spaces in the place of all else, so that every place stays the same."""
    parts, end = list[str](), 0
    for found in _SCRIPT.finditer(text):
        if found[2] and not _IS_DATA.search(found[1]):
            parts += re.sub(r"[^\n]", " ", text[end : found.start(2)]), found[2]
            end = found.end(2)
    return "".join([*parts, re.sub(r"[^\n]", " ", text[end:])])


def suffix_of(text: str) -> str:
    """Return the ending that a file with only its scripts would have."""
    labels = (_LANGUAGE.search(found[1] or "") for found in _SCRIPT.finditer(text))
    return next((f".{label[1]}" for label in labels if label), ".js")
