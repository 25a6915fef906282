"""Renames a function or a method that a package has lost, and calls a class as one."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from agentcli.apis.guides.advice import Note, snippets_in
from agentcli.check.spans import TextEdit
from agentcli.languages import likeness
from agentcli.languages.repairs import Basis, Case, Repair
from agentcli.languages.typescript.check.fixes import renaming_edits
from agentcli.languages.typescript.packages import NodePackage
from agentcli.languages.typescript.repair import code
from agentcli.languages.typescript.repair.exports import Packages
from agentcli.languages.typescript.script import Script

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_LOOK_ALIKES = 2
MAX_PACKAGES = 5  # whose changelogs are read for one failure
_LOST = re.compile(
    r"(?:([\w$]+)\.)?([\w$]+)(?:\(\.*\))?\)? (?:is not a (?:function|constructor)|is not defined"
    r"|(?:is|was|has been) (?:removed|deprecated|renamed|no longer))"
    r"|(?:export named|exported member(?: named)?|Named export|Property) '()([\w$]+)'"
)
_NEEDS_NEW = re.compile(r"Class constructors? (\w* ?)cannot be invoked without 'new'")


def renames(case: Case, packages: Packages) -> Iterator[Repair]:
    owner, word = _lost(case)
    for new, evidence, basis in _successors(owner, word, case, packages) if word else ():
        edits, others = dict[Script, list[TextEdit]](), []
        for script in code.scripts_in(case):
            sure, rest = _members(owner, word, script, case, may_spread=basis == "library")
            imports = _imports(word, new, script, case) if basis == "library" or not edits else []
            edits[script] = [*imports, *(code.replaced(node, new, script) for node in sure)]
            others += [code.place_of(node, script) for node in rest]
        yield from code.repairs_of(
            f"Replace {word} with {new}.", evidence, basis, edits, case, others
        )


def constructions(case: Case) -> Iterator[Repair]:
    if not (_NEEDS_NEW.search(case.failure.message) and case.failure.places):
        return
    script, line = next(code.scripts_in(case)), case.failure.places[0].line
    here = (it for it in script.find("(call_expression) @it") if script.span_of(it).line == line)
    names = dict.fromkeys(script.written(call.children[0]) for call in here)
    for name in (name for name in names if name.partition(".")[0] in script.bindings):
        edits = {
            each: [
                TextEdit(each.span(call.start_byte, call.start_byte), "new ")
                for call in each.find("(call_expression) @it")
                if each.written(call.children[0]) == name
            ]
            for each in code.scripts_in(case)
            if each.bindings.get(first := name.partition(".")[0]) == script.bindings[first]
        }
        evidence = str(Note("The error", case.failure.message))
        yield from code.repairs_of(f"Call {name} with new.", evidence, "library", edits, case)


def inner_exports(case: Case, packages: Packages) -> Iterator[Repair]:
    """`helpers.Parser` may hold a whole module, which now exports `Parser` by name."""
    owner, word = _lost(case)
    if not (owner and case.failure.places and "is not a" in case.failure.message):
        return
    package = packages.of(word.lower(), case.documents[case.failure.places[0].path])
    shape = packages.exports(package, package.name).required if package else None
    if package and shape and not shape.is_callable and word in shape.members:
        edits = {
            script: [
                code.replaced(node, f"{word}.{word}", script)
                for node in script.members
                if node.parent and code.is_called(node.parent)
                if script.written(node.parent) == f"{owner}.{word}"
            ]
            for script in code.scripts_in(case)
        }
        evidence = f"{package.origin} is no function, and exports {word}."
        yield from code.repairs_of(
            f"Take {word} from {owner}.{word}.", evidence, "guess", edits, case
        )


def notes_for(case: Case, packages: Packages) -> list[Note]:
    owner, word = _lost(case)
    found = _imported(case, packages) if word else {}
    modules = {script.bindings.get(owner) for script in code.scripts_in(case)}
    owners = {package: "" if module in modules else owner for package, module in found.items()}
    ranked = sorted(owners, key=owners.__getitem__)  # That which is the owner comes first.
    return [
        note for it in ranked[:MAX_PACKAGES] for note in packages.notes_on(it, word, owners[it])
    ]


def _lost(case: Case) -> tuple[str, str]:
    found = _LOST.search(case.failure.message)
    word = found[2] or found[4] if found else ""
    return (found[1] or "", word) if found and word != "default" else ("", "")


def _imported(case: Case, packages: Packages) -> dict[NodePackage, str]:
    """Return the packages that the project imports, each with a module, the nearest first."""
    found: dict[NodePackage, str] = {}
    for script in code.scripts_in(case):
        for source in script.imports:
            if package := packages.of(source.module, script.document):
                found.setdefault(package, source.module)
    return found


def _successors(
    owner: str, word: str, case: Case, packages: Packages
) -> Iterator[tuple[str, str, Basis]]:
    for note in (Note("The error", case.failure.message), *notes_for(case, packages)):
        for snippet in (it for it in snippets_in(note.text, word) if it.is_advised):
            new = snippet.code.partition("(")[0].rpartition(".")[2]
            if new != word and new.isidentifier():
                yield new, str(note), "library"
    for script in code.scripts_in(case):
        taken = (it for it in script.imports if {owner, word} & it.bindings.keys())
        for source in taken:
            if not (package := packages.of(source.module, script.document)):
                continue
            exports = packages.exports(package, source.module)
            shapes = filter(None, (exports.required, exports.imported, exports.default))
            scores = {it: likeness.of_names(word, it) for shape in shapes for it in shape.members}
            best = sorted(scores, key=lambda it: -scores[it]) if word not in scores else []
            for new in (it for it in best[:MAX_LOOK_ALIKES] if scores[it] >= likeness.MIN_LIKENESS):
                yield new, f"{package.origin} lacks {word}, and {new} is like it.", "guess"
            return


def _imports(word: str, new: str, script: Script, case: Case) -> list[TextEdit]:
    """An imported name keeps its old spelling in the file if an assertion or a variable has it."""
    names = (node for source in script.imports for node in source.names)
    if not (node := next((each for each in names if script.written(each) == word), None)):
        return []
    edits = renaming_edits(script, node, new)
    is_shadowed = len(edits) > 1 + len(code.uses_of(node, script))
    if is_shadowed or any(case.is_asserted(script.document, edit.span) for edit in edits):
        return [
            code.replaced(
                node, f"{new}{': ' if 'shorthand' in node.type else ' as '}{word}", script
            )
        ]
    return edits


def _members(
    owner: str, word: str, script: Script, case: Case, may_spread: bool
) -> tuple[list[Node], list[Node]]:
    """Return the members that surely are the lost one, and those that only may be."""
    members = {
        it: it.prev_named_sibling or it for it in script.members if script.written(it) == word
    }
    failing = [node for node in members if code.has_failed(node, script, case)]

    def variable(node: Node) -> tuple[str, Node]:
        return script.written(members[node]), code.scope_of(members[node], script)

    def is_same(node: Node) -> bool:
        is_imported = script.full_name(node) and variable(node)[1] == script.tree
        return bool(is_imported) or variable(node) in map(variable, failing)

    sure = [node for node in members if node in failing or (may_spread and is_same(node))]
    rest = (node for node in members if node not in sure)
    return sure, [node for node in rest if is_same(node) or variable(node)[0] == owner]
