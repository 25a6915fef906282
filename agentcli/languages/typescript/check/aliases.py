"""The module names that a project's build tools resolve themselves, so that no package need exist.

Their settings are programs, which are never run. So this takes every name that a table of aliases
spells, and does not ask where it leads.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from tree_sitter import Node

from agentcli.base.grammars import captures, syntax_tree, text_of
from agentcli.project.files.access import ProjectFiles

_FOLDERS = (".", "build", "config", "configs", "scripts", "webpack", ".storybook", ".vitepress")
_SETTINGS = re.compile(
    r"(?i:.*(?:conf|webpack|alias|rc\.|overrides).*|package\.|deno\.|main\.)"
    r"(?:[cm]?[jt]s|jsonc?)|\.\w+rc"
)
_TABLE = re.compile(r"alias|external|remotes|fallback|NameMapper|^\W*(?:imports|browser)\W*$", re.I)
_HOLDERS = """
    (pair) @it (variable_declarator) @it (assignment_expression) @it (call_expression) @it
    (function_declaration) @it
"""
_PARTS = """
    (pair key: (property_identifier) @it) (string_fragment) @it (regex_pattern) @it
    (shorthand_property_identifier) @it (identifier) @it
    (assignment_expression left: (member_expression property: (_) @it))
"""
_PLAIN_START = re.compile(r"[\^(]*((?:[\w@~#$/-]|\\[^\w])*)")


class Aliases:
    """Those of the settings in some folders. `module in aliases` also holds below an alias."""

    def __init__(self, folders: list[Path], files: ProjectFiles) -> None:
        homes = (home for each in folders for name in _FOLDERS if (home := each / name).is_dir())
        paths = (
            path for home in homes for path in home.glob("*") if _SETTINGS.fullmatch(path.name)
        )
        found = (_aliases_in(path.name, files.text_or_empty(str(path))) for path in paths)
        self._prefixes = tuple(f"{alias}/" for aliases in found for alias in aliases if alias)

    def __contains__(self, module: str) -> bool:
        return f"{module}/".startswith(self._prefixes)


@lru_cache(maxsize=256)
def _aliases_in(name: str, text: str) -> frozenset[str]:
    is_script = name.endswith(("js", "ts"))
    tree = syntax_tree("a.ts", (text if is_script else f"({text})").encode(errors="replace"))
    holders = captures("a.ts", _HOLDERS, tree)
    variables = {_head(each): each for each in holders if each.type.endswith(("tor", "tion"))}
    tables = (
        [tree] if "alias" in name.lower() else [it for it in holders if _TABLE.search(_head(it))]
    )
    return frozenset(_names_in(tables, variables))


def _head(holder: Node) -> str:
    """Return what a node is called: its key, its variable, or the function that it calls."""
    return text_of(holder.named_children[0])[-200:] if holder.named_children else ""


def _names_in(tables: list[Node], variables: dict[str, Node]) -> Iterator[str]:
    """Yield the names in these tables, and in the variables that they are made from."""
    for table in tables:
        for part in captures("a.ts", _PARTS, table):
            text = text_of(part)
            if part.type.endswith("identifier") and text in variables:
                tables.append(variables.pop(text))
            if part.type != "identifier" and (start := _PLAIN_START.match(text)):
                is_pattern = part.type == "regex_pattern" or text.startswith("^")
                yield (start[1].replace("\\", "") if is_pattern else text).rstrip("/*$")
