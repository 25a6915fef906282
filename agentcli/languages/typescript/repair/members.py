"""Renames a function or a method that a package has lost, and calls a class as one."""

from __future__ import annotations

import re
from collections.abc import Iterator

from agentcli.apis.guides.advice import Note, snippets_in
from agentcli.check.findings import TextEdit
from agentcli.languages import likeness
from agentcli.languages.repairs import Basis, Case, Repair
from agentcli.languages.typescript.check.fixes import renaming
from agentcli.languages.typescript.packages import NodePackage
from agentcli.languages.typescript.repair import code
from agentcli.languages.typescript.repair.exports import Packages
from agentcli.languages.typescript.script import Script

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
        edits = {it: _renamed(owner, word, new, it, case) for it in code.scripts_in(case)}
        yield from code.repairs_of(f"Replace {word} with {new}.", evidence, basis, edits, case)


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


def notes_for(case: Case, packages: Packages) -> list[Note]:
    owner, word = _lost(case)
    found = _imported(case, packages) if word else {}
    return [note for package in found for note in packages.notes_on(package, word, owner)]


def _lost(case: Case) -> tuple[str, str]:
    found = _LOST.search(case.failure.message)
    word = found[2] or found[4] if found else ""
    return (found[1] or "", word) if found and word != "default" else ("", "")


def _imported(case: Case, packages: Packages) -> dict[NodePackage, str]:
    """Return the packages that the project imports, each with a module, the nearest first."""
    found: dict[NodePackage, str] = {}
    for script in code.scripts_in(case):
        for source in script.imports if len(found) < MAX_PACKAGES else ():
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


def _renamed(owner: str, word: str, new: str, script: Script, case: Case) -> list[TextEdit]:
    """Rename it where it is imported, and on the objects that have the failing one's name."""
    imported = [
        it for source in script.imports for it in source.names if script.written(it) == word
    ]
    edits = [it for node in imported for it in renaming(script, node, new, "unsafe").edits]
    if imported and any(case.is_asserted(script.document, edit.span) for edit in edits):
        joint = ": " if "shorthand" in imported[0].type else " as "
        edits = [code.replaced(imported[0], f"{new}{joint}{word}", script)]
    failing = {
        place.line for place in case.failure.places[:1] if place.path == script.document.name
    }
    for node in (node for node in script.members if script.written(node) == word):
        before = re.findall(r"[\w$]+", script.written(node.prev_named_sibling))[-1:]
        if before == [owner] or script.full_name(node) or script.span_of(node).line in failing:
            edits.append(code.replaced(node, new, script))
    return edits
