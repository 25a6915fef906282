"""Finds likely uses of the names that edits remove, in any language that has a grammar.

With no types at hand, these are warnings.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from agentcli.base.grammars import has_grammar, syntax_tree, text_of
from agentcli.check import components
from agentcli.check.findings import Finding
from agentcli.check.spans import Span
from agentcli.project.code.names import declared_in, is_declaration, leaves_of
from agentcli.project.code.versions import Versions

if TYPE_CHECKING:
    from tree_sitter import Node

_ACCESS = (".", "?.", "optional_chain", "->", "::")
_KEYS = "keyword_argument pair object field_initializer object_pattern pair_pattern".split()
_BUILT_IN_METHODS = {*dir(str), *dir(list), *dir(dict), *dir(set), *"push has map filter".split()}
_EVERYDAY_NAMES = {*dir(Path), *"close data id key length read size text type value write".split()}
_IMPORT = re.compile(r"(?:import|use|require)\b[^;]{0,2000}?(?:;|from .*|$)", re.MULTILINE)
_SELVES = ("self", "this", "cls", "$this")


class _Removed(NamedTuple):
    name: str
    owner: str  # its class, or ""
    home: Path


def stale_names(versions: Versions, is_judged: Callable[[Path, bool], bool]) -> list[Finding]:
    """`is_judged` says whether a language has judged a file exactly, given whether for members."""
    removed = list(_removed(versions))
    unjudged = [each for each in removed if not is_judged(each.home, bool(each.owner))]
    # No compiler has read a component's script.
    searches = (unjudged, has_grammar), (removed, lambda path: path.suffix in components.SUFFIXES)
    return [
        finding
        for names, is_wanted in searches
        for path in (versions.holding({it.name for it in names}, is_wanted) if names else ())
        for finding in _uses_in(path, names, versions)
    ]


def _removed(versions: Versions) -> Iterator[_Removed]:
    changed = list(filter(has_grammar, versions.changed))
    now = {path: declared_in(path.name, versions.after.text(path)) for path in changed}
    kept = {(it.owner, it.name) for names in now.values() for it in names}
    for path in changed:
        before = declared_in(path.name, versions.before.text(path))
        owners_with_new_names = {it.owner for it in now[path] - before}
        for each in sorted(before - now[path]):
            # A method that only overrides is still there, unless another takes its place.
            is_override = each.inherits and (
                each.name in _BUILT_IN_METHODS
                or re.search(
                    rf"\bsuper(?:\(\))?\.{re.escape(each.name)}\b", versions.before.text(path)
                )
            )
            may_be_inherited = is_override and each.owner not in owners_with_new_names
            is_moved = (each.owner, each.name) in kept and not each.is_imported_by_path
            if not (is_moved or may_be_inherited):
                yield _Removed(each.name, each.owner, path)


def _uses_in(path: Path, removed: list[_Removed], versions: Versions) -> Iterator[Finding]:
    means = cache(lambda each, receiver: _means(each, receiver, path, versions))
    by_name: dict[str, list[_Removed]] = {}
    for each in removed:
        by_name.setdefault(each.name, []).append(each)
    name, text = _source(path, versions)
    for leaf in leaves_of(syntax_tree(name, text.encode(errors="replace"))):
        for each in by_name.get(text_of(leaf), ()):
            receiver = _receiver(leaf, each)
            if receiver is not None and not is_declaration(leaf) and means(each, receiver):
                line, title = leaf.start_point.row + 1, f"{each.owner}.{each.name}".lstrip(".")
                message = f"The edits remove {title}, which seems to be used here."
                span, file = Span(line, 0, line, 0), versions.name_of(path)
                yield Finding(file, span, title, "missing-name", "warning", message)
                break


def _source(path: Path, versions: Versions) -> tuple[str, str]:
    """Return a file's name and text for the parser. Of a component, only the scripts stay."""
    text = versions.after.text(path)
    if path.suffix not in components.SUFFIXES:
        return path.name, text
    parts = re.split(r"</?script\b[^>\n]*>", text)
    return "a.ts", "".join(it if at % 2 else "\n" * it.count("\n") for at, it in enumerate(parts))


def _receiver(leaf: Node, removed: _Removed) -> str | None:
    """Return what stands before the dot, "" for a use with none, or `None` if it is no use."""
    before, parent = leaf.prev_sibling, leaf.parent
    if before and before.type in _ACCESS:
        receiver = text_of(before.prev_sibling)
        return receiver if removed.owner or receiver == removed.home.stem else None
    if not removed.owner:
        return ""
    if parent and parent.type in _KEYS and leaf.next_sibling:
        for _ in range(3):  # as in `User(name=...)` or `const user: User = {name: ...}`
            parent = parent.parent or parent
        return removed.owner if _has_word(text_of(parent)[:200], removed.owner) else None
    return None


def _means(removed: _Removed, receiver: str, path: Path, versions: Versions) -> bool:
    """Return whether this file is likely to mean the removed thing by that name."""
    name, text = _source(path, versions)
    own = _owners_of(removed.name, name, text)
    if not removed.owner:
        return "" not in own and _takes_it_from_its_home(removed, path, text)
    if _is_instance(receiver, removed.owner, text):
        return True
    if receiver in _SELVES:
        return not own and _has_word(text, removed.owner)
    if own - {""} or removed.name in _BUILT_IN_METHODS or _is_module(receiver, text):
        return False
    return _is_only_candidate(removed, path, versions) and not _was_gone_through(
        removed, path, versions
    )


def _owners_of(name: str, file_name: str, text: str) -> set[str]:
    return {each.owner for each in declared_in(file_name, text) if each.name == name}


def _takes_it_from_its_home(removed: _Removed, path: Path, text: str) -> bool:
    """A file that imports the name from another module means another thing by it."""
    sources = [
        statement for statement in _IMPORT.findall(text) if _has_word(statement, removed.name)
    ]
    is_near = path.parent == removed.home.parent or _has_word(text, removed.home.stem)
    return is_near and all(_has_word(source, _module(removed.home)) for source in sources)


def _is_instance(receiver: str, owner: str, text: str) -> bool:
    """Return whether the receiver is the class, or is declared or made as one of it."""
    owner, variable = re.escape(owner), re.escape(receiver.rpartition(".")[2])
    is_typed = re.search(rf"\b{variable}(?:\??: *&?| = (?:new )?){owner}\b", text)
    return bool(is_typed or re.match(rf"(?:new )?{owner}\b", receiver))


def _is_module(receiver: str, text: str) -> bool:
    return bool(re.search(rf"\bimport (?:\* as )?{re.escape(receiver.split('.')[0])}\b", text))


def _is_only_candidate(removed: _Removed, path: Path, versions: Versions) -> bool:
    """Return whether the file knows of the class, and of no other there that has such a member."""
    text, home = versions.after.text(path), removed.home
    others = _owners_of(removed.name, home.name, versions.after.text(home)) - {""}
    is_related = path == home or _has_word(text, removed.owner) or _has_word(text, _module(home))
    return is_related and not any(_has_word(text, other) for other in others)


def _was_gone_through(removed: _Removed, path: Path, versions: Versions) -> bool:
    """Where the model has changed some uses of an everyday name, the rest are likely others."""
    old, new = (it.text(path).count(f".{removed.name}") for it in (versions.before, versions.after))
    return removed.name in _EVERYDAY_NAMES and new < old


def _module(path: Path) -> str:
    return path.parent.name if path.stem in ("index", "mod", "__init__") else path.stem


def _has_word(text: str, word: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text))
