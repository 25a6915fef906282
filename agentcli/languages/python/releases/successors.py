"""Reading, from a library's own words, which of today's names replaces an old one."""

import re
import sys
from collections.abc import Iterator

from agentcli.apis.entry import plain
from agentcli.languages.python.aliases import spelt_out
from agentcli.languages.python.api.api import Api, Symbol
from agentcli.languages.python.api.deprecations import SIGN
from agentcli.languages.python.package import PythonPackage
from agentcli.languages.python.releases.history import MissingName, NameHistory

_CUE = re.compile(
    r"\b(?:use|using|favou?r of|replaced? (?:it |this )?(?:by|with)|renamed|moved to|now in|prefer"
    r"|superseded by|alias (?:of|for)|switch to|alternative|call|equivalent to|import)\b",
    re.IGNORECASE,
)
_WORD = re.compile(r"""([`'"]?)\.?([A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)(\(?)""")
_SENTENCE_END = re.compile(r"\.\s+[A-Z]|\.?$")
_HOME = re.compile(r"""from [`'"]*([\w.]+)""")
_IMPORT_LINE = re.compile(r"from ([\w.]+) import")


def present_note(api: Api, name: str) -> str:
    """What today's version says about a name that it no longer has."""
    owner, missing = api.walk(name)
    if not (owner and missing and owner.kind == "module"):
        return ""
    module = owner.nodes[0].module
    targets = (it.target.partition(":")[0] for it in module.definition.members.values())
    helpers = (it for it in dict.fromkeys(targets) if SIGN.search(it) or "migrat" in it)
    for each in (module, *filter(None, map(module.resolver.module, helpers))):
        for key in (f"{owner.name}.{missing[0]}", missing[0]):
            if key in each.outline.removed and (
                "." in key or each is module or "." not in owner.name
            ):
                return each.outline.removed[key]
    return ""


def present_keyword_note(symbol: Symbol, keyword: str) -> str:
    """A line of today's docstring that says which parameter took an old one's place."""
    for sentence in re.split(r"(?<=\.)\s|\n\n|::.*", symbol.doc):
        is_named = re.search(rf"""[`'"*]{re.escape(keyword)}[`'"*=]""", sentence)
        if is_named and re.search("replace|renamed", sentence):
            return " ".join(sentence.split())
    return ""


def successor(
    package: PythonPackage, sought: MissingName, notes: list[str], past: NameHistory
) -> str:
    """Only a name that exists today counts. For a keyword, it is another keyword."""
    api = package.api
    for note in map(plain, notes):
        for name, is_marked in _advised(note, sought.keyword or sought.name.rpartition(".")[2]):
            if sought.keyword:
                symbol = api.find(sought.name)
                if symbol and name != sought.keyword and symbol.has_keyword(name):
                    return name
            elif found := _resolve(api, name, sought.name, is_marked):
                return found
    if past.alias_of and not sought.keyword:
        return _public_name(api, past.alias_of, sought.name)
    return ""


def calls_advised(package: PythonPackage, sought: MissingName, note: str) -> list[str]:
    """The functions that took over a keyword's job, beside the one that had it."""
    owner = sought.name.rpartition(".")[0]
    leaves = (name.rpartition(".")[2] for name, _ in _advised(plain(note), sought.keyword))
    found = (package.api.find(f"{owner}.{leaf}") for leaf in dict.fromkeys(leaves))
    return [it.name for it in found if it and it.kind == "function" and it.name != sought.name]


def _advised(note: str, old: str) -> Iterator[tuple[str, bool]]:
    """The names after each word of advice, and whether they are written as code."""
    if leading := re.search(r"`([\w.]+)`(?: \w+)? replaces ", note):
        yield leading[1], True
    for cue in _CUE.finditer(note):
        end = _SENTENCE_END.search(note, cue.end())
        clause = note[cue.end() : end.start() if end else None]
        words = list(_WORD.finditer(clause))
        home = _HOME.search(clause) or _IMPORT_LINE.search(note)
        for word in words:
            name = word[2]
            is_marked = bool(word[1] or word[3] or re.search(r"[._]|.[A-Z]", name))
            if is_marked or len(words) == 1 or clause[word.end() :].startswith(" instead"):
                if home:
                    yield f"{home[1]}.{name}", True
                yield name, is_marked
        if home:
            yield f"{home[1]}.{old}", True


def _resolve(api: Api, name: str, old: str, is_marked: bool) -> str:
    *owners, leaf = old.split(".")
    scopes = [".".join(owners[:length]) for length in range(len(owners), 0, -1)]
    tail = name.partition(".")[2]  # as it was written
    name = spelt_out(name)
    options = [name] if tail else []
    options += [f"{scope}.{name}" for scope in scopes]
    options += [f"{scope}.{tail}" for scope in scopes if tail]  # from `df.map` or `self.map`
    options += [f"builtins.{name}", name] if is_marked else []
    for option in options:
        symbol = api.find(option)
        if symbol and symbol.kind == "module":  # "Moved to a.b" names the new home.
            symbol = symbol.member(leaf) or (symbol if _was_module(leaf, option) else None)
        if symbol and symbol.name != old and not _is_part_of_a_recipe(symbol.name, old):
            return symbol.name.removeprefix("builtins.")
    return ""


def _is_part_of_a_recipe(name: str, old: str) -> bool:
    """Another library's function under another name shows how to do without, but is no heir."""
    new_parts, old_parts = name.split("."), old.split(".")
    is_at_home = new_parts[0] in (old_parts[0], *sys.stdlib_module_names)
    return not is_at_home and new_parts[-1] != old_parts[-1]


def _was_module(leaf: str, option: str) -> bool:
    return option.rpartition(".")[2].lstrip("_") == leaf


def _public_name(api: Api, target: str, old: str) -> str:
    """Today's name for what the old one pointed at, by the shortest way."""
    owner, leaf = old.rpartition(".")[0], target.rpartition(".")[2]
    parts = target.split(".")
    homes = (".".join([*parts[:length], leaf]) for length in range(1, len(parts)))
    for option in (f"{owner}.{leaf}", *homes, f"builtins.{target}"):
        symbol: Symbol | None = api.find(option)
        if symbol and option != old and "._" not in f".{option}":
            return option.removeprefix("builtins.")
    return ""
