"""Finds what an old release said, in its code, of a name that it was about to lose."""

import re
from itertools import islice

from agentcli.apis.guides.advice import Note, notes_on
from agentcli.languages.common.files import source_text
from agentcli.languages.typescript.docs.declarations import declarations
from agentcli.languages.typescript.packages import SCRIPTS, TYPINGS, NodePackage

MAX_FILES = 500
_ALIAS = re.compile(
    r"\s*(?!this|self)[\w.]+\.(?!exports)(\w+) = (?:\w+\.)*(?!null|true|false)([a-z]\w+);?"
)
_WARNING = re.compile(r"""(?i)(?=.*deprecat)[^'"`]*(['"`])(.* .*?)\1""")


def warnings_about(word: str, package: NodePackage) -> list[Note]:
    texts = {
        file.relative_to(package.folder).as_posix(): _as_items(file.name, text, word)
        for file in islice(package.files((*SCRIPTS, *TYPINGS)), MAX_FILES)
        if word in (text := source_text(file))
    }
    return notes_on(word, "", texts, package.origin)


def _as_items(file: str, code: str, word: str) -> str:
    """Return only the deprecations and the aliases, each on its own line, as items of a list."""
    items = [_item(line, word) for line in code.split("\n")]
    for it in declarations(file, code) if file.endswith(TYPINGS) else ():
        if it.deprecation and it.path[-1] == word:
            items[it.line - 1] = f"- `{it.path[-1]}` @deprecated {it.deprecation}"
    return "\n".join(items)


def _item(line: str, word: str) -> str:
    if alias := _ALIAS.fullmatch(line[:200]):
        return f"- `{alias[1]}` -> `{alias[2]}` (an alias)" * (alias[1] == word != alias[2])
    return f"- {found[2]}" if (found := _WARNING.match(line[:500])) else ""
