"""Finds the replacement for a removed name in the library's own notes."""

import re
import sys
from collections.abc import Iterator

from agentcli.apis.markup.inline import plain
from agentcli.base.regex import lazy_regex
from agentcli.languages.python.aliases import spelt_out
from agentcli.languages.python.api.api import Api, Symbol
from agentcli.languages.python.api.deprecations import SIGN
from agentcli.languages.python.package import PythonPackage
from agentcli.languages.python.releases.history import MissingName, NameHistory

_ADVICE_PHRASE = lazy_regex(
    r"\b(?:use|using|favou?r of|replaced? (?:it |this )?(?:by|with)|renamed|moved to|now in|prefer"
    r"|superseded by|alias (?:of|for)|switch to|alternative|call|equivalent to|import)\b",
    re.IGNORECASE,
)
_WORD = lazy_regex(r"""([`'"]?)\.?([A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)(\(?)""")
_SENTENCE_END = lazy_regex(r"\.\s+[A-Z]|\.?$")
_FROM_MODULE = lazy_regex(r"""from [`'"]*([\w.]+)""")
_IMPORT_LINE = lazy_regex(r"from ([\w.]+) import")


def removal_note(api: Api, name: str) -> str:
    """Return what this version says about a name that it has removed, or ""."""
    owner, unresolved = api.walk(name)
    if not (owner and unresolved and owner.kind == "module"):
        return ""
    module = owner.nodes[0].module
    targets = (member.target.partition(":")[0] for member in module.definition.members.values())
    helpers = (path for path in dict.fromkeys(targets) if SIGN.search(path) or "migrat" in path)
    for source in (module, *filter(None, map(module.resolver.module, helpers))):
        for key in (f"{owner.name}.{unresolved[0]}", unresolved[0]):
            is_about_owner = "." in key or source is module or "." not in owner.name
            if is_about_owner and key in source.outline.removed:
                return source.outline.removed[key]
    return ""


def renamed_keyword_note(symbol: Symbol, keyword: str) -> str:
    """Return the docstring's sentence that says which parameter replaced `keyword`, or ""."""
    for sentence in re.split(r"(?<=\.)\s|\n\n|::.*", symbol.doc):
        is_named = re.search(rf"""[`'"*]{re.escape(keyword)}[`'"*=]""", sentence)
        if is_named and re.search("replace|renamed", sentence):
            return " ".join(sentence.split())
    return ""


def successor(
    package: PythonPackage, missing: MissingName, notes: list[str], history: NameHistory
) -> str:
    """Return the name that replaces a missing one, or "" if none exists in this version.

    The replacement for a keyword is another keyword.
    """
    api = package.api
    old = missing.keyword or missing.name.rpartition(".")[2]
    for note in map(plain, notes):
        for name, is_code in _advised_names(note, old):
            if missing.keyword:
                symbol = api.find(missing.name)
                if symbol and name != missing.keyword and symbol.taker_of(name):
                    return name
            elif found := _resolve(api, name, missing.name, is_code):
                return found
    if history.alias_of and not missing.keyword:
        return _public_name(api, history.alias_of, missing.name)
    return ""


def calls_advised(package: PythonPackage, missing: MissingName, note: str) -> list[str]:
    """Return the sibling functions that `note` advises calling in place of a removed keyword."""
    owner = missing.name.rpartition(".")[0]
    leaves = (name.rpartition(".")[2] for name, _ in _advised_names(plain(note), missing.keyword))
    found = (package.api.find(f"{owner}.{leaf}") for leaf in dict.fromkeys(leaves))
    functions = (symbol.name for symbol in found if symbol and symbol.kind == "function")
    return [name for name in functions if name != missing.name]


def _advised_names(note: str, old: str) -> Iterator[tuple[str, bool]]:
    """Yield each name after a phrase such as "use", and whether it is written as code."""
    if leading := re.search(r"`([\w.]+)`(?: \w+)? replaces ", note):
        yield leading[1], True
    for phrase in _ADVICE_PHRASE.finditer(note):
        end = _SENTENCE_END.search(note, phrase.end())
        clause = note[phrase.end() : end.start() if end else None]
        # A plain word in capitals is more often an abbreviation than a constant.
        words = sorted(
            _WORD.finditer(clause), key=lambda word: word[0].isalpha() and word[0].isupper()
        )
        from_module = _FROM_MODULE.search(clause) or _IMPORT_LINE.search(note)
        for word in words:
            name = word[2]
            is_code = bool(word[1] or word[3] or re.search(r"[._]|.[A-Z]", name))
            if is_code or len(words) == 1 or clause[word.end() :].startswith(" instead"):
                if from_module:
                    yield f"{from_module[1]}.{name}", True
                yield name, is_code
        if from_module:
            yield f"{from_module[1]}.{old}", True


def _resolve(api: Api, name: str, old: str, is_code: bool) -> str:
    """Return the full name of an advised `name`, looking in the scopes around `old`, or ""."""
    *owners, leaf = old.split(".")
    scopes = [".".join(owners[:length]) for length in range(len(owners), 0, -1)]
    tail = name.partition(".")[2]  # as it was written
    name = spelt_out(name)
    candidates = [name] if tail else []
    candidates += [f"{scope}.{name}" for scope in scopes]
    candidates += [f"{scope}.{tail}" for scope in scopes if tail]  # from `df.map` or `self.map`
    candidates += [f"builtins.{name}", name] if is_code else []
    for candidate in candidates:
        symbol = api.find(candidate)
        if symbol and symbol.kind == "module":  # "Moved to a.b" names the new module.
            symbol = symbol.member(leaf) or (symbol if _was_module(leaf, candidate) else None)
        is_other = symbol and not f"{old}.".startswith(f"{symbol.name}.")
        if symbol and is_other and not _is_workaround(symbol.name, old):
            return symbol.name.removeprefix("builtins.")
    return ""


def _is_workaround(name: str, old: str) -> bool:
    """Return whether `name` is a differently named function of another library.

    Such advice shows how to manage without the old name, but is not a direct replacement.
    """
    new_parts, old_parts = name.split("."), old.split(".")
    is_own_or_stdlib = new_parts[0] in (old_parts[0], *sys.stdlib_module_names)
    return not is_own_or_stdlib and new_parts[-1] != old_parts[-1]


def _was_module(leaf: str, candidate: str) -> bool:
    return candidate.rpartition(".")[2].lstrip("_") == leaf


def _public_name(api: Api, target: str, old: str) -> str:
    """Return a short public name in this version for `target`, which `old` pointed to, or ""."""
    owner, leaf = old.rpartition(".")[0], target.rpartition(".")[2]
    parts = target.split(".")
    in_parents = (".".join([*parts[:length], leaf]) for length in range(1, len(parts)))
    for candidate in (f"{owner}.{leaf}", *in_parents, f"builtins.{target}"):
        symbol: Symbol | None = api.find(candidate)
        if symbol and candidate != old and "._" not in f".{candidate}":
            return candidate.removeprefix("builtins.")
    return ""
