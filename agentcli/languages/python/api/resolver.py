"""Follows names through imports, aliases and base classes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from msgspec import structs

from agentcli.languages.python.api.modules import ModuleFile, Modules
from agentcli.languages.python.api.outline import Definition, Outline

MAX_DEPTH = 60  # imports and aliases followed in a row
_WRAPPED_TYPE = re.compile(r"(?:[\w.]*(?:Final|ClassVar|Optional)\[)?['\"]?([\w.]+)")
_BUILT_IN = {
    "Dict": "dict",
    "FrozenSet": "frozenset",
    "List": "list",
    "Set": "set",
    "Tuple": "tuple",
    "TypedDict": "dict",
}
_TYPING = ("typing", "typing_extensions")
EMPTY_BASES = frozenset({"Generic", "Protocol", "object"})


class Resolver:
    """Loads modules as nodes, from either their source or their stubs when both exist."""

    def __init__(self, modules: Modules, prefers_stubs: bool) -> None:
        self.modules = modules
        self.depth = 0
        self._prefers_stubs = prefers_stubs
        self._loaded: dict[str, ModuleNode | None] = {}

    def module(self, name: str) -> ModuleNode | None:
        if not self._loaded.get(name):  # A tree that has it may have been added since.
            files = self.modules.files(name)
            file = min(
                files,
                key=lambda file: (not file.is_text, file.is_stub != self._prefers_stubs),
                default=None,
            )
            self._loaded[name] = ModuleNode(self, name, file) if file else None
        return self._loaded[name]


class Node:
    """A definition, together with the class or module that contains it."""

    def __init__(self, definition: Definition, name: str, parent: Node) -> None:
        self.definition = definition
        self.name = name
        self.parent = parent
        self.module: ModuleNode = parent.module
        self.path: str = f"{parent.path}.{name}"
        self._members: dict[str, Node | None] = {}

    def member(self, name: str) -> Node | None:
        """Return the member with this name, following imports, aliases and base classes."""
        resolver = self.module.resolver
        if name not in self._members and resolver.depth < MAX_DEPTH:
            # A circular import that comes back to this name gets this answer, and stops.
            self._members[name] = self._submodule(name)
            resolver.depth += 1
            try:
                found = self._look_up(name)
            finally:
                resolver.depth -= 1
                del self._members[name]
            if found is None and resolver.depth:  # Do not cache: a cycle may have hidden it.
                return None
            self._members[name] = found
        return self._members.get(name)

    def public_member(self, name: str) -> Node | None:
        """Return a member if code in other modules can use it."""
        return self.member(name)

    def names(self) -> list[str]:
        """Return the names of all members, including inherited ones."""
        names = (name for owner in self.lineage for name in owner.definition.members)
        return list(dict.fromkeys(names))

    @property
    def is_open(self) -> bool:
        """Return whether the node may have members that appear only at run time."""
        return not self.lineage or any(
            "__getattr__" in owner.definition.members or None in owner.bases
            for owner in self.lineage
        )

    @cached_property
    def bases(self) -> list[Node | None]:
        """Return the base classes, with `None` for each one that cannot be read."""
        bases: list[Node | None] = []
        for name in self.definition.bases:
            base, leaf = self.parent.evaluate(name), name.rpartition(".")[2]
            if base is self or base is None or base.module.path in _TYPING:
                if leaf in EMPTY_BASES:
                    continue
                base = self.parent.evaluate(_BUILT_IN[leaf]) if leaf in _BUILT_IN else base
            if base is None or base.path != "builtins.object":
                is_class = base and base.definition.kind == "class" and base is not self
                bases.append(base if base and is_class and base.name != "Any" else None)
                if is_class and base and base.definition.has_rival:
                    bases.append(None)  # It stands for the class of the other branch.
        return bases

    @cached_property
    def lineage(self) -> list[Node]:
        """Return the classes that this node gets its members from, the nearest first."""
        self.lineage = []  # A class that derives from its own name must not loop.
        if self.definition.kind != "class":
            return self.instance_of.lineage if self.instance_of else []
        classes = [self, *(ancestor for base in self.bases if base for ancestor in base.lineage)]
        return list(dict.fromkeys(reversed(classes)))[::-1]

    @cached_property
    def instance_of(self) -> Node | None:
        """Return the class of this value or property, if it is known."""
        definition = self.definition
        is_property = definition.kind == "property"
        found = self.class_named(
            definition.signatures[0].returns if is_property else definition.type
        )
        if found and found.member("__get__"):  # A descriptor stands for the class passed to it.
            return self.class_named(definition.argument)
        return found

    def class_named(self, annotation: str) -> Node | None:
        """Return the class that an annotation names, or `None` if it is unknown or `Any`."""
        name = _WRAPPED_TYPE.match(annotation)
        found = self.module.evaluate(name[1]) if name else None
        is_class = found and found.definition.kind == "class" and found.name != "Any"
        return found if is_class else None

    def evaluate(self, dotted: str) -> Node | None:
        """Return the node that a dotted name refers to inside this class or module."""
        first, *rest = dotted.split(".")
        builtins = self.module.resolver.module("builtins")
        found = self.member(first) if first in self.definition.members else None
        found = found or self.module.member(first) or (builtins and builtins.member(first))
        for name in rest:
            found = found and found.member(name)
        return found or None

    def _submodule(self, name: str) -> Node | None:
        """Return the submodule with this name. Only a module can have one."""
        return None

    def _look_up(self, name: str) -> Node | None:
        owner = next((node for node in self.lineage if name in node.definition.members), None)
        if owner is self:
            return self._follow(name)
        return owner.member(name) if owner else None

    def _follow(self, name: str) -> Node | None:
        """Return the node for one of this node's own members, following an import or alias."""
        definition = self.definition.members[name]
        if definition.kind == "import":
            return self._imported(name, definition)
        is_alias = definition.target and not definition.has_rival
        if is_alias and (found := self.evaluate(definition.target)):
            return found
        return Node(definition, name, self)

    def _imported(self, name: str, definition: Definition) -> Node:
        """Return what an import gives. Of several branches, only those that can work count."""
        targets = [definition.target, *definition.rival_targets]
        if definition.fallback:
            first = self.module.imported(definition.target.partition(":")[0])
            # If the library's own Python module is optional, what it imports in turn decides.
            is_own = first and first.file.path.endswith(".py") and first.top == self.module.top
            targets += [definition.fallback] if is_own or not first else []
        found = list(filter(None, map(self._target, targets)))
        return self._one_of(found, name, definition.has_rival) or self._opaque(
            name, definition.line
        )

    def _target(self, target: str) -> Node | None:
        module_name, _, member = target.partition(":")
        module = self.module.imported(module_name)
        if not (module and member):
            return module
        return module.member(member) or (self._opaque(member) if module.is_open else None)

    def _one_of(self, found: list[Node], name: str, has_rival: bool = False) -> Node | None:
        """Return the first node, marked as uncertain if another may be in force instead."""
        if not found or not (has_rival or len({node.path for node in found}) > 1):
            return next(iter(found), None)
        first = found[0]
        if not isinstance(first, ModuleNode):
            return Node(structs.replace(first.definition, has_rival=True), first.name, first.parent)
        has_stub = any(file.is_stub for file in first.resolver.modules.files(self.module.path))
        return first if has_stub else Node(Definition("value", has_rival=True), name, self)

    def _opaque(self, name: str, line: int = 1) -> Node:
        """Return a node for a name that exists, but whose definition cannot be read."""
        return Node(Definition("value", line), name, self)


class ModuleNode(Node):
    """A module, read from one file."""

    def __init__(self, resolver: Resolver, name: str, file: ModuleFile) -> None:
        self.resolver = resolver
        self.file = file
        self.outline: Outline = resolver.modules.outline(name, file)
        self.definition = self.outline.top
        self.name, self.path = name.rpartition(".")[2], name
        self.top = name.partition(".")[0]
        self.package = name if file.is_package else name.rpartition(".")[0]
        self.module = self.parent = self
        self._members = {}

    def imported(self, name: str) -> ModuleNode | None:
        """Return the module that this one gets by importing `name`."""
        return self.resolver.module(self.resolver.modules.redirect(name, self.file))

    def public_member(self, name: str) -> Node | None:
        own = self.definition.members.get(name)
        if own and self.file.is_stub and name not in (self.outline.exports or []):
            is_listed = own.is_reexport or self.outline.exports_more
            is_for_types = own.kind == "import" and not is_listed
            if is_for_types or "type_check_only" in own.decorators:
                return self._submodule(name)
        return self.member(name)

    def names(self) -> list[str]:
        """Return the public names, without submodules or imports for the module's own use."""
        return list(self._public_names)

    @property
    def is_open(self) -> bool:
        stars = [star.outline for star in self.stars()]
        has_unread_star = len(stars) < len(self.outline.stars)
        unlisted = (star for star in stars if star.exports is None or star.exports_more)
        has_dynamic_star = any(star.is_dynamic for star in unlisted)
        return self.outline.is_dynamic or has_unread_star or has_dynamic_star

    @cached_property
    def _public_names(self) -> dict[str, None]:
        self._public_names = {}  # Circular star imports must not loop.
        outline = self.outline
        names = list(outline.exports or [])
        if outline.exports is None or outline.exports_more:
            members = outline.top.members
            names += (name for name, member in members.items() if self._is_public(member))
            names += (name for star in self.stars() for name in star.names())
        return dict.fromkeys(names)

    def _is_public(self, definition: Definition) -> bool:
        """Return whether a name is defined here, or is imported in order to export it."""
        if definition.kind != "import" or definition.is_reexport:
            return True
        source, _, member = definition.target.partition(":")
        is_sibling = source.partition(".")[0].lstrip("_") == self.top
        is_facade = self.file.is_package or self.name == "api"
        return bool(member) and is_sibling and is_facade and not self.file.is_stub

    def stars(self) -> Iterator[ModuleNode]:
        """Yield the readable modules that are imported with `*`, the last import first."""
        return filter(None, map(self.imported, reversed(self.outline.stars)))

    def with_open_stars(self) -> list[ModuleNode]:
        """Return this module, and those of its `*` imports that may give more than they list."""
        found = [self]
        for current in found:
            stars = (star for star in current.stars() if star not in found)
            found += (it for it in stars if it.outline.exports is None or it.outline.exports_more)
        return found

    def _submodule(self, name: str) -> Node | None:
        return self.resolver.module(f"{self.path}.{name}")

    def _only_uses_built_in(self, name: str) -> bool:
        """Return whether it imports a built-in, which the computed part of `__all__` would lack."""
        own, listed = self.definition.members.get(name), self.outline.exports
        return bool(own and listed and name not in listed and own.target == f"builtins:{name}")

    def _look_up(self, name: str) -> Node | None:
        if name in self.definition.members:
            return self._follow(name)
        given: list[Node] = []
        for star in self.stars():
            exports = None if star.outline.exports_more else star.outline.exports
            is_exported = not name.startswith("_") if exports is None else name in exports
            is_exported &= not star._only_uses_built_in(name)
            found = star.public_member(name) if is_exported else None
            if found and not (isinstance(found, ModuleNode) and self._submodule(name)):
                given.append(found)
                if star not in map(self.imported, self.outline.conditional_stars):
                    break
        if given:
            return self._one_of(given, name)
        if submodule := self._submodule(name):
            return submodule
        return self._opaque(name) if name in (self.outline.exports or []) else None
