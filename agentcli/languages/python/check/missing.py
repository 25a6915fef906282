"""Deciding what a name that a library does not show amounts to."""

import ast
import re
from dataclasses import dataclass, replace

from agentcli.apis.entry import plain
from agentcli.base.text import one_line
from agentcli.check.findings import Finding, Severity
from agentcli.languages.python.check.fixes import fix_by_other_call, fix_for
from agentcli.languages.python.check.program import Located, Program
from agentcli.languages.python.check.symbols import Known
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import STDLIB
from agentcli.languages.python.releases.absence import Absence, explain, guesses, near_names
from agentcli.languages.python.releases.history import MissingName
from agentcli.languages.python.releases.recipes import needs_arguments
from agentcli.languages.python.releases.successors import calls_advised

HISTORY_SECONDS = 15.0
SHORTEST_TYPO = 6  # Shorter names one edit apart are often different things, as toml and html are.
SHORTEST_WITH_CHANGED_LETTER = 12  # That edit most easily makes another word: xlabel, clabel.


@dataclass(frozen=True)
class Missing:
    node: Located
    owner: Known
    name: str
    is_proven: bool  # by ty, or by a signature with no way to take more
    is_flagged: bool = False  # by ty, in a module that may yet make names at run time
    is_keyword: bool = False
    may_be_data: bool = False  # such as a column, read as an attribute

    @property
    def sought(self) -> MissingName:
        owner = self.owner.symbol.name
        return (
            MissingName(owner, self.name)
            if self.is_keyword
            else MissingName(f"{owner}.{self.name}")
        )


def judge_missing(library: PythonLibraries, program: Program, missing: Missing) -> Finding | None:
    """`None` if it cannot be decided."""
    package, sought = missing.owner.package, missing.sought
    absence = explain(library, package, sought, HISTORY_SECONDS)
    severity = _severity(library, missing, absence)
    if severity is None:
        return None
    sure = absence.replacement or ("" if absence.has_evidence else _typo_of(missing))
    advised = sure or absence.recipe
    offers = [advised] if advised else guesses(library, package, sought)
    if sure or severity == "error":
        severity, absence = "error", replace(absence, is_certain=True)
    old = missing.name if missing.is_keyword else sought.name
    node = missing.node
    fix = fix_for(program, node, old, sure) if sure else None
    if fix and missing.is_keyword and re.search(rf"\b{sure} ?= ?[^`\s]", absence.note):
        fix = replace(fix, is_drop_in=False)  # The advice gives a value too.
    if fix and not missing.is_keyword and needs_arguments(sure, absence.note):
        fix = replace(fix, is_drop_in=False)
    if isinstance(node, ast.keyword) and not sure and severity == "error":
        calls = calls_advised(package, sought, absence.note)
        offers, fix = calls or offers, fix_by_other_call(program, node, sought, calls)
    return Finding(
        program.document.name,
        (node.end_lineno or node.lineno) if isinstance(node, ast.Attribute) else node.lineno,
        str(sought).removeprefix("builtins."),
        "unknown-keyword" if missing.is_keyword else "missing-name",
        severity,
        absence.in_words().removeprefix("builtins."),
        tuple(offer.removeprefix("builtins.") for offer in offers),
        fix,
        _help(missing, absence, sure),
    )


def _severity(library: PythonLibraries, missing: Missing, absence: Absence) -> Severity | None:
    past, symbol = absence.history, missing.owner.symbol
    if missing.may_be_data:
        return "error" if past.gone_in and past.note else None
    is_disowned = absence.note != past.note  # Today's version has words of its own about it.
    if symbol.kind == "module" and not is_disowned and _is_listed(missing):
        return None
    if past.gone_in or past.added_in or (past.last_seen and missing.is_flagged):
        return "error"
    if missing.is_proven:
        return None if _is_on_a_subclass(library, missing) else "error"
    if absence.has_evidence:
        return (
            "error"
            if absence.note and not past.last_seen and symbol.kind == "module"
            else "warning"
        )
    is_suspect = symbol.is_open and not missing.is_keyword and missing.owner.package.name != STDLIB
    return "warning" if is_suspect and symbol.kind in ("module", "class") else None


def _is_listed(missing: Missing) -> bool:
    """A lazy module lists its names in strings. Another may copy them out of its own enums."""
    module, name = missing.owner.symbol.nodes[0].module, re.escape(missing.name)
    source = module.file.tree.read(module.file.path) if module.file.is_text else None
    pattern = rf"\n +{name} = \d" + ("" if missing.is_flagged else rf"""|['".]{name}['"]""")
    return module.is_open and bool(re.search(pattern.encode(), source or b""))


def _is_on_a_subclass(library: PythonLibraries, missing: Missing) -> bool:
    """A value may be of a subclass of the class that its maker's annotation names."""
    package, symbol = missing.owner.package, missing.owner.symbol
    is_built_in = symbol.name.startswith("builtins.") and not symbol.name.endswith(
        ("Error", "Exception")
    )
    if missing.is_keyword or symbol.kind != "class" or is_built_in:
        return False
    paths = {node.path for node in symbol.nodes}
    for _, entry in library.index_of(package).named(missing.name):
        other = package.api.find(entry.name.rpartition(".")[0])
        if other and any(it.path in paths for node in other.nodes for it in node.lineage[1:]):
            return True
    return False


def _typo_of(missing: Missing) -> str:
    """The one name beside it that is all but the same."""
    offers = near_names(missing.owner.package, missing.sought)
    close = [it for it in offers if _is_slip(missing.name, it.rpartition(".")[2])]
    return close[0] if len(close) == 1 else ""


def _is_slip(written: str, real: str) -> bool:
    """A letter dropped, added, swapped or changed."""
    from rapidfuzz.distance import OSA

    one, other = (name.replace("_", "").lower() for name in (written, real))
    is_changed = len(one) == len(other) and sorted(one) != sorted(other)
    shortest = SHORTEST_WITH_CHANGED_LETTER if is_changed else SHORTEST_TYPO
    edits = int(max(len(one), len(other)) >= shortest)
    return OSA.distance(one, other) <= edits


def _help(missing: Missing, absence: Absence, sure: str) -> str:
    package = missing.owner.package
    shown = missing.owner.symbol if missing.is_keyword else package.api.find(sure)
    signature = package.entry(shown).brief_signature(160) if shown else ""
    return " ".join(filter(None, [one_line(plain(absence.note), 240), signature]))
