"""Following names through imports, aliases and base classes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from agentcli.languages.python.api.modules import ModuleFile, Modules
from agentcli.languages.python.api.outline import Definition, Outline

MAX_DEPTH = 60  # imports and aliases followed in a row
_WRAPPED_TYPE = re.compile(r"(?:[\w.]*(?:Final|ClassVar|Optional)\[)?['\"]?([\w.]+)")
_BUILT_IN = {it: it.lower() for it in ("Dict", "FrozenSet", "List", "Set", "Tuple")} | {
    "TypedDict": "dict"
}
_EMPTY_BASES = frozenset({"Generic", "Protocol", "object"})


class Resolver:
    """One view of the modules: through their source where there is any, or through their stubs."""

    def __init__(self, modules: Modules, prefers_stubs: bool) -> None:
        self.modules = modules
        self.depth = 0
        self._prefers_stubs = prefers_stubs
        self._loaded: dict[str, ModuleNode | None] = {}

    def module(self, name: str) -> ModuleNode | None:
        if name not in self._loaded:
            files = self.modules.files(name)
            file = min(
                files,
                key=lambda it: (not it.is_text, it.is_stub != self._prefers_stubs),
                default=None,
            )
            self._loaded[name] = ModuleNode(self, name, file) if file else None
        return self._loaded[name]


class Node:
    """A definition, where it was written."""

    def __init__(self, definition: Definition, name: str, parent: Node) -> None:
        self.definition = definition
        self.name = name
        self.parent = parent
        self.module: ModuleNode = parent.module
        self.path: str = f"{parent.path}.{name}"
        self._members: dict[str, Node | None] = {}

    def member(self, name: str) -> Node | None:
        resolver = self.module.resolver
        if name not in self._members and resolver.depth < MAX_DEPTH:
            self._members[name] = self._while_looking(name)  # Circles of imports end here.
            resolver.depth += 1
            try:
                found = self._look_up(name)
            finally:
                resolver.depth -= 1
                del self._members[name]
            if found is None and resolver.depth:  # It may only have met such a circle.
                return None
            self._members[name] = found
        return self._members.get(name)

    def public_member(self, name: str) -> Node | None:
        """A member as code outside sees it."""
        return self.member(name)

    def names(self) -> list[str]:
        return list(dict.fromkeys(name for it in self.lineage for name in it.definition.members))

    @property
    def is_open(self) -> bool:
        """Whether it may have members that cannot be seen without running it."""
        return not self.lineage or any(
            "__getattr__" in it.definition.members or None in it.bases for it in self.lineage
        )

    @cached_property
    def bases(self) -> list[Node | None]:
        """`None` stands for one that cannot be read."""
        names = (it for it in self.definition.bases if it.rpartition(".")[2] not in _EMPTY_BASES)
        found = (self.parent.evaluate(_BUILT_IN.get(it.rpartition(".")[2], it)) for it in names)
        return [it if it and it.definition.kind == "class" else None for it in found]

    @cached_property
    def lineage(self) -> list[Node]:
        """The classes whose members it has, the nearest first."""
        self.lineage = []  # A class that derives from its own name must not loop.
        if self.definition.kind != "class":
            return self.instance_of.lineage if self.instance_of else []
        line = [self, *(it for base in self.bases if base for it in base.lineage)]
        return list(dict.fromkeys(reversed(line)))[::-1]

    @cached_property
    def instance_of(self) -> Node | None:
        definition = self.definition
        is_property = definition.kind == "property"
        found = self.class_named(
            definition.signatures[0].returns if is_property else definition.type
        )
        if found and found.member("__get__"):  # An accessor gives the class that it was given.
            return self.class_named(definition.argument)
        return found

    def class_named(self, annotation: str) -> Node | None:
        name = _WRAPPED_TYPE.match(annotation)
        found = self.module.evaluate(name[1]) if name else None
        is_class = found and found.definition.kind == "class" and found.name != "Any"
        return found if is_class else None

    def evaluate(self, dotted: str) -> Node | None:
        """What a dotted name means inside this class or module."""
        first, *rest = dotted.split(".")
        builtins = self.module.resolver.module("builtins")
        found = self.member(first) if first in self.definition.members else None
        found = found or self.module.member(first) or (builtins and builtins.member(first))
        for name in rest:
            found = found and found.member(name)
        return found or None

    def _while_looking(self, name: str) -> Node | None:
        return None

    def _look_up(self, name: str) -> Node | None:
        owner = next((it for it in self.lineage if name in it.definition.members), None)
        if owner is self:
            return self._follow(name)
        return owner.member(name) if owner else None

    def _follow(self, name: str) -> Node | None:
        definition = self.definition.members[name]
        if definition.kind == "import":
            module_name, _, member = definition.target.partition(":")
            module = self.module.resolver.module(module_name)
            found = module.member(member) if module and member else module
            return found or self._opaque(name, definition.line)
        if definition.target and (found := self.evaluate(definition.target)):
            return found
        return Node(definition, name, self)

    def _opaque(self, name: str, line: int = 1) -> Node:
        return Node(Definition("value", line), name, self)


class ModuleNode(Node):
    def __init__(self, resolver: Resolver, name: str, file: ModuleFile) -> None:
        self.resolver = resolver
        self.file = file
        self.outline: Outline = resolver.modules.outline(name, file)
        self.definition = self.outline.top
        self.name, self.path = name.rpartition(".")[2], name
        self.module = self.parent = self
        self._members = {}

    def public_member(self, name: str) -> Node | None:
        own = self.definition.members.get(name)
        if own and self.file.is_stub and name not in (self.outline.exports or []):
            is_listed = own.is_reexport or self.outline.exports_more
            is_for_types = own.kind == "import" and not is_listed
            if is_for_types or "type_check_only" in own.decorators:
                return self._while_looking(name)
        return self.member(name)

    def names(self) -> list[str]:
        """Those that it offers to users, without its submodules or what it only imports to use."""
        return list(self._offered)

    @property
    def is_open(self) -> bool:
        stars = [star.outline for star in self._stars()]
        is_unread = len(stars) < len(self.outline.stars)
        unlisted = (it for it in stars if it.exports is None or it.exports_more)
        return self.outline.is_dynamic or is_unread or any(it.is_dynamic for it in unlisted)

    @cached_property
    def _offered(self) -> dict[str, None]:
        self._offered = {}
        outline = self.outline
        names = list(outline.exports or [])
        if outline.exports is None or outline.exports_more:
            names += (name for name, it in outline.top.members.items() if self._is_own(it))
            names += (name for star in self._stars() for name in star.names())
        return dict.fromkeys(names)

    def _is_own(self, definition: Definition) -> bool:
        if definition.kind != "import" or definition.is_reexport:
            return True
        source, _, member = definition.target.partition(":")
        is_sibling = source.partition(".")[0].lstrip("_") == self.path.partition(".")[0]
        is_facade = self.file.is_package or self.name == "api"
        return bool(member) and is_sibling and is_facade and not self.file.is_stub

    def _stars(self) -> Iterator[ModuleNode]:
        return filter(None, map(self.resolver.module, reversed(self.outline.stars)))

    def _while_looking(self, name: str) -> Node | None:
        return self.resolver.module(f"{self.path}.{name}")

    def _look_up(self, name: str) -> Node | None:
        if name in self.definition.members:
            return self._follow(name)
        for star in self._stars():
            exports = None if star.outline.exports_more else star.outline.exports
            is_given = not name.startswith("_") if exports is None else name in exports
            found = star.public_member(name) if is_given else None
            if found and not (isinstance(found, ModuleNode) and self._while_looking(name)):
                return found
        if submodule := self._while_looking(name):
            return submodule
        return self._opaque(name) if name in (self.outline.exports or []) else None
