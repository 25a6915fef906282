"""Which library object an expression of a program stands for."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.check.imports import Imports
from agentcli.languages.python.check.program import Program
from agentcli.languages.python.package import PythonPackage

_TYPE_NAME = re.compile(r"(?:<class ')?([A-Za-z_][\w.]*)(?:\[.*\])?(?:'>)?")
_UNINFORMATIVE = frozenset({"Unknown", "Any", "None", "Never", "object", "type", "Divergent"})


@dataclass(frozen=True)
class Known:
    package: PythonPackage
    symbol: Symbol

    def member(self, name: str) -> "Known | None":
        found = self.package.api.find(f"{self.symbol.name}.{name}")
        return Known(self.package, found) if found else None


class Symbols:
    def __init__(
        self,
        program: Program,
        imports: Imports,
        local: set[str],
        types: Mapping[ast.Attribute, str],
    ) -> None:
        self._program = program
        self._imports = imports
        self._local = local
        self._types = types
        self._named: dict[str, Known | None] = {}
        self._owners: dict[ast.Attribute, Known | None] = {}
        self.homes = [target for *_, target in program.imported()]  # where class names are sought

    @property
    def nearby_modules(self) -> list[str]:
        """For each of the homes: its top package, its parent and itself."""
        parts = ((it.partition(".")[0], it.rsplit(".", 1)[0], it) for it in self.homes)
        return list(dict.fromkeys(name for names in parts for name in names))

    def named(self, name: str) -> Known | None:
        if name not in self._named:
            package = self.package_of(name)
            symbol = package.api.find(name) if package else None
            self._named[name] = Known(package, symbol) if package and symbol else None
        return self._named[name]

    def package_of(self, name: str) -> PythonPackage | None:
        is_local = name.partition(".")[0] in self._local
        return self._imports.owner_of(name) if name and not is_local else None

    def of(self, node: ast.expr) -> Known | None:
        if isinstance(node, ast.Attribute):
            owner = self.owner(node)
            return owner.member(node.attr) if owner else None
        return self.named(self._program.full_name(node))

    def owner(self, node: ast.Attribute) -> Known | None:
        """What the attribute is taken from: a module, a class, or the class of a value."""
        if node not in self._owners:
            name = self._program.full_name(node.value)
            self._owners[node] = self.named(name) if name else self._class_before(node)
        return self._owners[node]

    def type_before(self, node: ast.Attribute) -> str:
        """The name of the class before the dot, if ty sees exactly one."""
        text = self._types.get(node, "")
        text = re.sub(r'^Literal\[".*"\]$|^LiteralString$', "str", text)
        outside_brackets = re.sub(r"\[.*?\](?=$| \|)", "", text)
        match = _TYPE_NAME.fullmatch(outside_brackets)
        return match[1] if match and match[1] not in _UNINFORMATIVE else ""

    def is_from_class(self, node: ast.Attribute) -> bool:
        """Whether the attribute is taken from a class itself, rather than from an instance."""
        return bool(self._program.full_name(node.value)) or self._types.get(node, "")[:1] == "<"

    def _class_before(self, node: ast.Attribute) -> Known | None:
        name = self.type_before(node)
        if not name:
            is_accessor = isinstance(node.value, ast.Attribute) and not self._program.is_called(
                node.value
            )
            inner = self.of(node.value) if is_accessor else None
            return (
                inner
                if inner and inner.symbol.main.definition.argument and inner.symbol.main.lineage
                else None
            )
        if name in self._program.defined:
            return self._library_base(name, node.attr)
        found = (self.named(it) for it in self._possible_names(name, node.value))
        classes = [it for it in found if it and it.symbol.kind == "class"]
        is_unique = len({it.symbol.main.path for it in classes}) == 1
        return classes[0] if is_unique else None

    def _possible_names(self, name: str, value: ast.expr) -> Iterator[str]:
        """ty gives only a short name. It is sought in what is imported, then near its maker."""
        near = [f"{module}.{name}" for module in dict.fromkeys([*self.nearby_modules, "builtins"])]
        if found := [it for it in ([name] if "." in name else near) if self.named(it)]:
            yield from found
            return
        makers = self._program.imported_callees
        for maker in [*([value.func] if isinstance(value, ast.Call) else []), *makers]:
            known = self.of(maker)
            for each in known.symbol.nodes if known else ():
                if inner := each.module.member(name):
                    yield inner.path

    def _library_base(self, name: str, attribute: str) -> Known | None:
        """For the program's own class, the one library class that it derives from."""
        program = self._program
        for node in program.classes.get(name, []):
            if len(node.bases) == 1:
                is_own = attribute in program.defined or attribute in program.own_attributes
                return None if is_own else self.of(node.bases[0])
        return None
