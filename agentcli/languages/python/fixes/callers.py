"""Holds a fix against the project's code, which may override, patch or import the old name."""

import ast
import re
import sys
from collections.abc import Iterator
from functools import lru_cache

from agentcli.check.documents import Document
from agentcli.check.findings import Finding
from agentcli.check.fix import (
    AddImport,
    Copy,
    DropImport,
    Fix,
    Inline,
    Rename,
    RenamePackage,
    Rewrite,
)
from agentcli.check.neighbours import Neighbours
from agentcli.languages.python.api.api import Api, Symbol
from agentcli.languages.python.bindings import bound_names, imported_names
from agentcli.languages.python.check.evidence import Evidence
from agentcli.languages.python.check.program import Program
from agentcli.languages.python.syntax import callee, dotted, strings

_PATCHES = re.compile(r"(?:^|\.)(?:patch(?:\.object|\.multiple)?|setattr|spy)$")
_OF_A_MOCK = r"assert_\w*(?:call|await)|return_value|side_effect|called\b|call_(?:args|count)"


def vetted(
    document: Document, finding: Finding, project: Neighbours, evidence: Evidence
) -> Fix | None:
    """Return the fix, a less safe or more careful form of it, or `None` if it would do harm."""
    fix = finding.fix
    if not fix or isinstance(fix.action, AddImport | RenamePackage):
        return fix
    owner, _, name = finding.name.partition("(")[0].rpartition(".")
    if _is_patched(name, _module_name(document), project) or _spoils_text(document, finding, name):
        return None
    symbol = evidence.api.find(owner)
    if symbol and symbol.kind == "class":
        if _is_overridden_in_library(symbol, name, evidence):
            fix = fix.at_most("unsafe")  # The value may be of that subclass.
        return _minding_classes(fix, symbol, name, project, evidence.api)
    bound = (word for word, full in _imports(document).items() if f".{full}".endswith(f".{name}"))
    if any(_is_imported_from(document, word, project) for word in bound):
        return None if isinstance(fix.action, DropImport) else fix.keeping_name()
    return fix


def _is_overridden_in_library(owner: Symbol, name: str, evidence: Evidence) -> bool:
    subclasses = evidence.subclasses_with(owner, name) or ()
    return any(name in subclass.definition.members for subclass in subclasses)


def _spoils_text(document: Document, finding: Finding, name: str) -> bool:
    """An f-string prints the code of `{x=}`, and before Python 3.12 cannot hold its own quotes."""
    assert finding.fix
    action = finding.fix.action
    calls = action.calls if isinstance(action, Rename) else ()
    template = action.template if isinstance(action, Inline | Copy) else ""
    constants = (each.constant for call in calls for each in call.arguments)
    has_quotes = re.search(r"""["'\\]""", "".join([template, *constants]))
    lines = {finding.line, *(call.span.line for call in calls)}
    for text in _f_strings(document):
        if any(text.lineno <= line <= (text.end_lineno or 0) for line in lines):
            parts = (part for value in text.values for part in strings(value))
            shown = (part for part in parts if part.rstrip().endswith("="))
            if (has_quotes and name in ast.unparse(text)) or any(f".{name}" in it for it in shown):
                return True
    return False


def _minding_classes(
    fix: Fix, owner: Symbol, name: str, project: Neighbours, api: Api
) -> Fix | None:
    """A new name passes by the overrides of the old one, and may meet a member of the project's."""
    new = fix.new.rpartition(".")[2] if isinstance(fix.action, Rename | Rewrite) else ""
    rivals = _classes_with(name, project)
    namesakes = _classes_with(new, project) if new.isidentifier() else []
    if any(_may_extend(each, owner, project, api) for each in (*rivals, *namesakes)):
        return None
    return fix.at_most("unsafe") if rivals else fix  # One may stand in for the library's class.


@lru_cache(maxsize=256)
def _classes_with(member: str, project: Neighbours) -> list[tuple[Document, ast.ClassDef]]:
    def has_member(node: ast.ClassDef) -> bool:
        stored = (each for each in ast.walk(node) if _is_stored(each, member))
        return member in bound_names(node.body) or any(
            dotted(each) == f"self.{member}" for each in stored
        )

    binding = rf"(?m)def {member}\b|(?:^|[:;=]|self\.)[ \t]*{member} *(?::|=[^=])"
    documents = _matching(binding, member, project)
    return [(each, node) for each in documents for node in _classes(each) if has_member(node)]


def _may_extend(
    start: tuple[Document, ast.ClassDef], owner: Symbol, project: Neighbours, api: Api
) -> bool:
    """Return whether a class derives from the library's, or is mixed into one that does."""
    family = [start]
    for _, node in family:
        family += (each for each in _subclasses(node.name, project) if each not in family)
    paths = {node.path for node in owner.nodes}
    for document, node in family:
        for base in _bases(document, node):
            own = _classes_named(base.rpartition(".")[2], project)
            family += (each for each in own if each not in family)
            if found := api.find(base) or api.find(f"builtins.{base}"):
                lineage = [each for view in found.nodes for each in view.lineage]
                is_standard = found.name.partition(".")[0] in sys.stdlib_module_names
                is_unread = not lineage or any(None in each.bases for each in lineage)
                if any(each.path in paths for each in lineage) or (is_unread and not is_standard):
                    return True
            elif all(other is node for _, other in own):  # It could be anything.
                return True
    return False


def _bases(document: Document, node: ast.ClassDef) -> Iterator[str]:
    """Yield each base by its full name, as far as the imports give it."""
    for base in map(dotted, node.bases):
        first, dot, rest = base.partition(".")
        yield _imports(document).get(first, first) + dot + rest


def _subclasses(name: str, project: Neighbours) -> Iterator[tuple[Document, ast.ClassDef]]:
    for document in project.mentioning(name):
        for node in _classes(document):
            if any(base.rpartition(".")[2] == name for base in _bases(document, node)):
                yield document, node


def _classes_named(name: str, project: Neighbours) -> list[tuple[Document, ast.ClassDef]]:
    documents = _matching(rf"class {name}\b", name, project) if name else []
    return [(each, node) for each in documents for node in _classes(each) if node.name == name]


@lru_cache(maxsize=256)
def _is_patched(name: str, module: str, project: Neighbours) -> bool:
    """Return whether code puts something else in the name's place, or watches it on a mock.

    A patch of the name that `module` has imported does not count, since that name can stay.
    """
    if _matching(rf"\.{name}\.(?:{_OF_A_MOCK})", name, project):
        return True
    patch = rf"""(?:patch|setattr|spy)[^)]{{0,300}}\b{name}["'=]|["']{name}["']:"""
    patch += rf"|\.{name} *(?:[-+*/%&|^<>@]{{0,2}}=[^=]|[,:].*=)"
    for document in _matching(patch, name, project):
        for node in ast.walk(_tree(document)):
            if isinstance(node, ast.Call) and _PATCHES.search(callee(node)):
                parts = [dotted(each) or "".join(strings(each)) for each in node.args[:2]]
                targets = [f".{part}" for part in (*parts[:1], ".".join(parts))]
                if callee(node).endswith(".multiple"):
                    targets += (f"{targets[0]}.{each.arg}" for each in node.keywords)
            elif isinstance(node, ast.Call) and callee(node) == "type" and node.args[2:]:
                targets = [f".{member}" for member in strings(node.args[2])]
            else:
                targets = [f".{dotted(node)}"] if _is_stored(node, name) else []
            for target in (each for each in targets if each.endswith(f".{name}")):
                if not target.endswith((f".{module}.{name}", f".self.{name}")):
                    return True
    return False


@lru_cache(maxsize=256)
def _is_imported_from(document: Document, name: str, project: Neighbours) -> bool:
    """Return whether other code may reach a name that the document imports."""
    if any(re.search(rf"\b{name}(?:\(|$)", text) for text in strings(_tree(document))):
        return True  # in a doctest, an annotation or a look-up by name
    module = _module_name(document)
    others = [each for each in project.mentioning(name) if each.name != document.name]
    if others and _matching(rf"\b{module} import \*", module, project):
        return True
    for other in set(others).intersection(project.mentioning(module)):
        for node in ast.walk(_tree(other)):
            match node:
                case ast.ImportFrom(str(source), aliases) if source.rpartition(".")[2] == module:
                    if any(alias.name == name for alias in aliases):
                        return True
                case ast.Attribute(attr=word) | ast.Constant(str(word)):
                    if word.rpartition(".")[2] == name:
                        return True
    return False


def _module_name(document: Document) -> str:
    path = document.path
    return "" if not path else path.parent.name if path.stem == "__init__" else path.stem


def _is_stored(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Attribute) and node.attr == name and isinstance(node.ctx, ast.Store)


def _matching(pattern: str, word: str, project: Neighbours) -> list[Document]:
    """Only these documents are worth parsing."""
    return [each for each in project.mentioning(word) if re.search(pattern, each.text)]


@lru_cache(maxsize=256)
def _classes(document: Document) -> list[ast.ClassDef]:
    return [node for node in ast.walk(_tree(document)) if isinstance(node, ast.ClassDef)]


@lru_cache(maxsize=256)
def _f_strings(document: Document) -> list[ast.JoinedStr]:
    return [node for node in ast.walk(_tree(document)) if isinstance(node, ast.JoinedStr)]


@lru_cache(maxsize=256)
def _imports(document: Document) -> dict[str, str]:
    return imported_names(_tree(document), package="@")


@lru_cache(maxsize=256)
def _tree(document: Document) -> ast.Module:
    return Program(document).tree
