"""Follows a path through modules, `pub use` and glob imports."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from agentcli.base.grammars import text_of
from agentcli.languages.common.files import source_text
from agentcli.languages.rust.crates import Crate, Crates
from agentcli.languages.rust.items import Item, Module
from agentcli.languages.rust.uses import name_of

MAX_MODULES = 5000
MAX_STEPS = 60  # through re-exports, for one name
_PLAIN_DERIVES = frozenset(
    """
    derive Clone Copy Debug Default Deserialize Eq Error Hash Ord PartialEq PartialOrd Serialize
    """.split()
)


@dataclass
class Found:
    """No items and `is_sure` means that the name does not exist."""

    items: list[Item] = field(default_factory=list)
    is_sure: bool = True

    def add(self, other: Found) -> None:
        self.items += (item for item in other.items if item not in self.items)
        self.is_sure &= other.is_sure


class Paths:
    def __init__(self, crates: Crates) -> None:
        self.crates = crates
        self.root = cache(_root)
        self.everything = cache(self._everything)
        self._words = cache(_words)
        self._asked: set[tuple[Module, str]] = set()  # to end cycles of glob imports

    def follow(self, start: Found, path: Sequence[str]) -> Found:
        for name in path:
            start, owners = Found(is_sure=start.is_sure), start.items
            for owner in owners:
                start.add(self.member(owner, name))
        return start

    def member(self, owner: Item, name: str) -> Found:
        """Return what `use` finds in a module or an enum."""
        if owner.kind not in ("mod_item", "enum_item"):
            return Found(is_sure=False)
        if name == "super" and owner.inner.parent:
            return Found([_as_item(owner.inner.parent)])
        return self._in(owner.inner, name)

    def associated(self, owner: Item) -> Iterator[Item]:
        """Yield the members of a type or a trait, with those of the crate's impls for it."""
        has_members = owner.kind in ("enum_item", "trait_item", "struct_item")
        impls = [
            impl
            for impl in self.everything(owner.module.crate).get(f"impl {owner.name}", ())
            if owner in (self._in(impl.module, owner.name).items or [owner])
        ]
        for holder in [owner] * has_members + impls:
            is_of_trait = holder.node and holder.node.child_by_field_name("trait")
            is_all_public = is_of_trait or holder.kind in ("enum_item", "trait_item")
            members = (item for items in holder.inner.items.values() for item in items)
            yield from (item for item in members if is_all_public or item.is_public)

    def public_names(self, module: Module, depth: int = 0) -> Iterator[str]:
        for name, items in module.items.items():
            for item in (each for each in items if each.is_public):
                if name == "*" and item.use and depth < 3:
                    for source in self._from(module, item.use.path).items:
                        yield from self.public_names(source.inner, depth + 1)
                elif name not in ("", "*", "_"):
                    yield name

    def _in(self, module: Module, name: str) -> Found:
        if (module, name) in self._asked or len(self._asked) > MAX_STEPS:
            return Found(is_sure=len(self._asked) <= MAX_STEPS)
        self._asked.add((module, name))
        try:
            return self._look_in(module, name)
        finally:
            self._asked.discard((module, name))

    def _look_in(self, module: Module, name: str) -> Found:
        found = Found()
        for item in module.items.get(name, ()):
            found.add(self._target(item))
        for glob in () if found.items else module.items.get("*", ()):
            found.add(self.follow(self._from(module, glob.use.path if glob.use else ()), [name]))
        # An exported macro is at the crate's root, wherever it is defined.
        if not (found.items or module.parent) and f"macro_rules! {name}" in self._words(
            module.crate
        ):
            macros = self.everything(module.crate).get(f"macro {name}", [])
            found.add(Found(macros, is_sure=bool(macros)))
        if found.is_sure and not found.items:
            found.is_sure = not self._may_be_made(module, name)
        return found

    def _target(self, item: Item) -> Found:
        if item.kind == "extern_crate_declaration" and item.node:
            return self._crate(item.module, name_of(item.node.child_by_field_name("name")))
        if not item.use:
            return Found([item])
        found = self._from(item.module, item.use.path)
        return found if found.items else Found([item])  # It exists, wherever it comes from.

    def _from(self, module: Module, path: Sequence[str]) -> Found:
        """Resolve a path as code inside a crate writes it."""
        first, *rest = path or ("self",)
        root = self.root(module.crate)
        if first in ("self", "crate", "$crate"):
            start = Found([_as_item(module) if first == "self" else root])
        elif first == "super":
            start = self.member(_as_item(module), first)
        else:  # Before 2018, a path started at the root.
            start = self._in(module, first) if first in module.items else Found()
            start = start if start.items else self._crate(module, first)
            start = start if start.items else self._in(module, first)
            start = start if start.items else self.member(root, first)
            start.is_sure &= bool(start.items)
        return self.follow(start, rest)

    def _crate(self, module: Module, name: str) -> Found:
        crate = module.crate if name == "self" else self.crates.used_by(module.crate, name)
        return Found([self.root(crate)]) if crate else Found(is_sure=False)

    def _may_be_made(self, module: Module, name: str) -> bool:
        """A macro can make any name that the crate spells, or that it can put together."""
        for item in (item for items in module.items.values() for item in items):
            derives = " ".join(note for note in item.notes if note.startswith("#[derive"))
            if item.name in name and set(re.findall(r"\w+", derives)) - _PLAIN_DERIVES:
                return True
        if not module.is_open:
            return False
        text, words = source_text(module.file), self._words(module.crate)
        is_foreign = any(f"macro_rules! {call}" not in words for call in _macros_called_in(text))
        return not text or is_foreign or name in words or "paste" in words

    def _everything(self, crate: Crate) -> dict[str, list[Item]]:
        """Return a crate's impls by their type, and its exported macros."""
        found: dict[str, list[Item]] = {}
        modules = [self.root(crate).inner]
        for module in modules:
            for item in (item for items in module.items.values() for item in items):
                if item.kind == "mod_item" and not item.has("cfg(test)"):
                    modules += [item.inner] if len(modules) < MAX_MODULES else []
                elif item.kind == "impl_item" and item.node:
                    written = text_of(item.node.child_by_field_name("type")).partition("<")[0]
                    found.setdefault(f"impl {written.rpartition(':')[2]}", []).append(item)
                elif item.kind == "macro_definition" and item.is_public:
                    found.setdefault(f"macro {item.name}", []).append(item)
        return found


def _root(crate: Crate) -> Item:
    return _as_item(Module(crate, crate.root, crate.root.parent))


def _as_item(module: Module) -> Item:
    item = Item(module.crate.name, "mod_item", module)
    item.inner = module
    return item


def _macros_called_in(text: str) -> set[str]:
    return set(re.findall(r"(?m)^(?:\w+::)*(\w+)!", text)) - {"cfg_if", "compile_error"}


def _words(crate: Crate) -> set[str]:
    texts = map(source_text, crate.root.parent.rglob("*.rs"))
    code = (re.sub(r"(?m)^\s*//.*", "", text) for text in texts)
    return {word for text in code for word in re.findall(r"macro_rules! \w+|\w+", text)}
