"""Lists every public name of a Python package, spelled as users write it."""

import gc
import re
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace

from agentcli.apis.entry import summary_of
from agentcli.apis.search.index import Contents, Item
from agentcli.base.feedback import Feedback
from agentcli.base.text import plural
from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.api.modules import ModuleFile
from agentcli.languages.python.api.trees import FolderTree
from agentcli.languages.python.docs.usage import CallCounts, prior
from agentcli.languages.python.package import STDLIB, PythonPackage

MAX_NAMES = 200_000
MAX_NESTING = 10
MAX_CLASSES_PER_METHOD = 2  # An inherited method is listed under its most used classes only.
_UNLISTED = frozenset({"tests", "test", "conftest", "setup", "vendor", "vendored", "externals"})
_INTERNAL_STDLIB = frozenset({"posix", "nt", "posixpath", "ntpath", "genericpath", "encodings"})
_LISTED_IN_OVERVIEW = re.compile(r"^[ *-]*(\w+)(?:\(.*?\))?(?:  +| --? |: )(\w.*)", re.MULTILINE)


def catalogue(package: PythonPackage, feedback: Feedback) -> Contents:
    """Return the package's modules, members and methods as the contents of a search index."""
    was_enabled = gc.isenabled()
    gc.disable()  # Collecting among so many syntax nodes would double the time.
    try:
        return _Cataloguer(package, feedback).contents()
    finally:
        if was_enabled:
            gc.enable()


class _Cataloguer:
    def __init__(self, package: PythonPackage, feedback: Feedback) -> None:
        self._package = package
        self._feedback = feedback
        self._modules = package.api.modules
        self._listed: Counter[str] = Counter()
        self._overviews: dict[str, tuple[str, dict[str, str]]] = {"": ("", {})}
        self._folders: set[ModuleFile] = set()
        self._usage = CallCounts([], "")
        self._twins_docs: dict[str, str] = {}

    def contents(self) -> Contents:
        modules = list(self._public_modules())
        members = list(self._members_of(modules))
        self._feedback.status(f"Indexing {self._package.origin}: {plural(len(members), 'name')}")
        roots = tuple(root.replace(".", "/") for root in self._package.roots)
        outlines = self._modules.outlines
        own = (file for file in outlines if file.path.startswith(roots) and not file.is_stub)
        usage = self._usage = CallCounts(
            [file.tree.read(file.path) or b"" for file in own], self._package.readme
        )
        items = [self._item(module, None, 0) for module in modules]
        items += (
            self._item(member, module, usage.calls(member.name)) for member, module in members
        )
        classes = [
            (usage.class_uses(member.name), member)
            for member, _ in members
            if member.kind == "class"
        ]
        classes.sort(key=lambda pair: -pair[0])
        for calls, owner in classes:
            items += self._methods(owner, share=calls / classes[0][0])
        files = [*self._folders, *self._modules.outlines]
        watched = {file.location for file in files if isinstance(file.tree, FolderTree)}
        return Contents(items[:MAX_NAMES], watched)

    def _public_modules(self) -> Iterator[Symbol]:
        is_stdlib = self._package.name == STDLIB
        waiting = deque(
            root for root in self._package.roots if not (is_stdlib and root in _INTERNAL_STDLIB)
        )
        seen = 0
        while waiting and seen < MAX_NAMES:
            name = waiting.popleft()
            if name.count(".") < MAX_NESTING and (module := self._package.api.module(name)):
                seen += 1
                self._feedback.status(f"Indexing {self._package.origin}: {plural(seen, 'module')}")
                self._folders.update(self._modules.folders(name))
                children = (
                    child for child in self._modules.children(name) if child not in _UNLISTED
                )
                waiting += (f"{name}.{child}" for child in children if not child.startswith("_"))
                yield module

    def _members_of(self, modules: list[Symbol]) -> Iterator[tuple[Symbol, Symbol]]:
        """Return each member with its module. An object comes once, under its most usual name."""
        members = [(member, module) for module in modules for member in _members(module)]
        members = self._without_twins(members)
        members.sort(key=lambda pair: _name_rank(*pair))
        return (pair for pair in members if pair[0].kind != "module" and self._claim(pair[0], 1))

    def _without_twins(self, members: list[tuple[Symbol, Symbol]]) -> list[tuple[Symbol, Symbol]]:
        """Leave out `speedy_py.f` if `speedy` exports a compiled `f`, which then gets its docs."""
        undocumented = {member.name for member, _ in members if member.nodes[1:] and not member.doc}
        kept = []
        for member, module in members:
            front, _, ending = module.name.rpartition("_")
            public = front + member.name.removeprefix(module.name)
            if ending.isalnum() and public in undocumented:
                self._twins_docs[public] = self._twins_docs.get(public) or member.doc
            else:
                kept.append((member, module))
        return kept

    def _methods(self, owner: Symbol, share: float) -> Iterator[Item]:
        for member in _members(owner):
            node = member.main
            is_foreign = node.module.path == "builtins" and not owner.name.startswith("builtins.")
            is_accessor = bool(node.definition.argument) and owner.kind == "class"
            if is_foreign or (member.kind == "value" and not (is_accessor or node.definition.doc)):
                continue
            if self._claim(member, MAX_CLASSES_PER_METHOD):
                yield self._item(member, owner, self._usage.method_calls(member.name, share))
                if is_accessor:
                    yield from self._methods(member, share)

    def _claim(self, symbol: Symbol, limit: int) -> bool:
        """Count one more listing of the symbol, and return whether it is within the limit."""
        place = f"{symbol.location} {symbol.name.rpartition('.')[2]}"
        self._listed[place] += 1
        return self._listed[place] <= limit

    def _item(self, symbol: Symbol, owner: Symbol | None, calls: float) -> Item:
        entry = self._package.entry(symbol)
        entry = replace(entry, text=entry.text or self._twins_docs.get(symbol.name, ""))
        if owner and owner.name not in self._overviews:
            summaries = dict(_LISTED_IN_OVERVIEW.findall(owner.doc))
            self._overviews[owner.name] = summary_of(owner.doc)[:100], summaries
        context, summaries = self._overviews[owner.name if owner else ""]
        is_method = bool(owner and owner.kind != "module")
        weight = prior(entry, calls, is_method, symbol.kind == "module")
        gloss = summaries.get(symbol.name.rpartition(".")[2], "")
        fame = 0 if entry.deprecated else self._usage.fame(symbol.name)
        return Item(entry, weight, context, gloss, fame)


def _members(owner: Symbol) -> Iterator[Symbol]:
    return filter(None, map(owner.member, owner.names()))


def _name_rank(member: Symbol, module: Symbol) -> tuple[bool, int, bool]:
    """Return a sort key that puts an object's most usual name first.

    A package's re-export is a good name to use. A plain module's import, as in `pylab`, is not.
    """
    is_borrowed = all(node.module.path != module.name for node in member.nodes)
    is_package = module.main.module.file.is_package
    is_exported = member.name.rpartition(".")[2] in (module.main.module.outline.exports or ())
    return is_borrowed and not (is_package or is_exported), member.name.count("."), is_borrowed
