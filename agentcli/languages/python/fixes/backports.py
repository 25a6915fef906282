"""Takes a removed definition from the last release that had it, to be copied into the user's file.

That is how people mend a name with no successor, and the code then does what it did before. A
class is never copied for the user's code to name: the library's objects are not of the copy.
"""

import ast
import builtins
from collections.abc import Callable, Iterator

from msgspec import Struct

from agentcli.base.cache import Cache
from agentcli.base.errors import ServiceError
from agentcli.languages.python.api.api import Api
from agentcli.languages.python.api.resolver import Node
from agentcli.languages.python.bindings import names_bound_by
from agentcli.languages.python.fixes import old_code
from agentcli.languages.python.fixes.forwarding import is_literal
from agentcli.languages.python.fixes.names import is_same_object, module_to_import, spellings_of
from agentcli.languages.python.fixes.stripping import stripped
from agentcli.languages.python.fixes.succession import succession_of
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import STDLIB
from agentcli.languages.python.releases.absence import Absence, explain
from agentcli.languages.python.releases.history import MissingName
from agentcli.languages.python.syntax import Function, callee, dotted

MAX_LINES = 60
MAX_DEFINITIONS = 5


class Backport(Struct):
    """Definitions, with a numbered hole for each of `names`. The first is the removed name."""

    code: str = ""  # empty if it cannot be copied
    names: list[tuple[str, str]] = []  # each with the module to import, or "" if it is copied too


def backport_of(absence: Absence, libraries: PythonLibraries) -> Backport:
    package, version, name = absence.package, absence.history.last_seen, absence.missing.name
    if package.name == STDLIB or not absence.history.gone_in:
        return Backport()

    def renamed(other: str) -> str:
        if not package.owns(other):
            return ""
        gone = explain(libraries, package, MissingName(other), old_code.READING_SECONDS)
        succession = succession_of(gone, libraries)
        is_value = any(form and form.kind == "value" for form in succession.forms[:1])
        is_same = succession.is_same or (is_value and not succession.body)
        return succession.new if is_same and not (succession.forward or succession.is_apart) else ""

    cache, key = Cache("backports-4"), (package.build, name, version)
    if (found := cache.load(key, Backport)) is None:
        try:
            old_api = libraries.history.api_at(package, version, old_code.READING_SECONDS)
            found = _Copier(old_api, package.api, renamed).backport(name)
        except (ServiceError, RecursionError):
            return Backport()
        except (LookupError, ValueError):  # It needs something that cannot be copied.
            found = Backport()
        cache.store(key, found)
    return found


class _Copier:
    """Raises `LookupError` for what the new version lacks, if that cannot be copied either."""

    def __init__(self, old: Api, new: Api, renamed: Callable[[str], str]) -> None:
        self._old = old
        self._new = new
        self._renamed = renamed
        self._names: list[tuple[str, str]] = []
        self._copied: dict[str, str] = {}  # the hole of each definition, by its path
        self._definitions: list[ast.stmt] = []

    def backport(self, name: str) -> Backport:
        self._copy(name)
        code = "\n\n\n".join(map(ast.unparse, self._definitions))
        if code.count("\n") >= MAX_LINES:
            raise LookupError(name)
        self._require_private_classes(name)
        return Backport(code, self._names)

    def _require_private_classes(self, name: str) -> None:
        """A copied class may only be one that the other copies make, and no base or exception."""
        nodes = [node for definition in self._definitions for node in ast.walk(definition)]
        raised = {node.exc for node in nodes if isinstance(node, ast.Raise)}
        made = {node.func for node in nodes if isinstance(node, ast.Call) and node not in raised}
        classes = {each.name for each in self._definitions if isinstance(each, ast.ClassDef)}
        named = (node.id for node in nodes if isinstance(node, ast.Name) and node not in made)
        if classes & {self._hole(name, ""), *(each.partition(".")[0] for each in named)}:
            raise LookupError(name)

    def _copy(self, name: str) -> str:
        """Add a definition after those that it needs, and return its hole."""
        node, statement = self._source_of(name)
        if node.path not in self._copied:
            if len(self._copied) == MAX_DEFINITIONS:
                raise LookupError(name)
            self._require_members(statement, node)
            hole = self._copied[node.path] = self._hole(name, "")
            self._definitions.append(self._portable(statement, node, hole))
        return self._copied[node.path]

    def _require_members(self, statement: ast.stmt, node: Node) -> None:
        """A check cannot see that a copy uses a lost member of a class from its old module."""
        used = {each.attr for each in ast.walk(statement) if isinstance(each, ast.Attribute)}
        members = node.module.definition.members
        for name in (name for name in members if members[name].kind == "class"):
            old, new = (api.find(f"{node.module.path}.{name}") for api in (self._old, self._new))
            if old and new and used.intersection(old.names()).difference(new.names()):
                raise LookupError(name)

    def _source_of(self, name: str) -> tuple[Node, ast.stmt]:
        symbol = self._old.find(name)
        for node in symbol.nodes if symbol and symbol.kind != "module" else ():
            if node.parent is not node.module:
                break
            statement = old_code.statement_of(node)
            if statement and _can_be_copied(statement):
                return node, statement
            if served := self._served(node):
                return served
        raise LookupError(name)

    def _served(self, node: Node) -> tuple[Node, ast.stmt] | None:
        """Return the value that a module's `__getattr__` hands out. The library leaves it be."""
        getter = old_code.statement_of(node.module, "__getattr__")
        if not isinstance(getter, Function):
            return None
        if literal := old_code.served_literal(getter, node.name):
            return node, ast.parse(f"_ = {literal}").body[0]
        imported = old_code.inner_imports(getter, node.module)
        for name in old_code.served_names(getter, node.name):
            symbol = self._old.find(imported.get(name) or old_code.global_name(node.module, name))
            if symbol and isinstance(found := old_code.statement_of(symbol.nodes[0]), ast.Assign):
                return symbol.nodes[0], found
        return None

    def _portable(self, statement: ast.stmt, node: Node, hole: str) -> ast.stmt:
        """Return a statement with a hole for its own name, and for each global that it uses."""
        imported = old_code.inner_imports(statement, node.module)
        statement = stripped(statement, node.module)
        if isinstance(statement, ast.Assign):
            statement.targets = [ast.Name(hole)]
        elif isinstance(statement, Function | ast.ClassDef):
            statement.name = hole
        local, copier = set(_local_names(statement)) | {hole}, self

        class Speller(ast.NodeTransformer):
            def visit(self, part: ast.AST) -> ast.AST:
                name = dotted(part) if isinstance(part, ast.Name | ast.Attribute) else ""
                first, *rest = name.split(".")
                if not name or name != ast.unparse(part) or first in local:
                    return self.generic_visit(part)
                start = imported.get(first) or old_code.global_name(node.module, first)
                return ast.Name(copier._spelling(start, rest))

        return ast.fix_missing_locations(Speller().visit(statement))  # type: ignore[return-value]

    def _spelling(self, name: str, members: list[str]) -> str:
        """Return the hole for what a dotted name takes from a module, and its further members."""
        while members and (self._old.module(name) or self._new.module(name)):
            name, members = f"{name}.{members[0]}", members[1:]
        survivor = name if name.startswith("builtins.") else self._survivor(name)
        if survivor.startswith("builtins.") or hasattr(builtins, survivor):
            start = survivor.removeprefix("builtins.")
        elif survivor:
            is_module = self._new.module(survivor)
            module = survivor if is_module else module_to_import(self._new, survivor)
            start = self._hole(survivor, module)
        else:
            start = self._copy(name)
        return ".".join([start, *members])

    def _survivor(self, name: str) -> str:
        """Return the best name that this object has in the new version, or ""."""
        old = self._old.find(name)
        spellings = [
            spelling
            for spelling in sorted(spellings_of(name), key=lambda it: ("._" in it, it.count(".")))
            if (other := self._old.find(spelling)) or spelling == name
            if not old or is_same_object(old, other)
        ]
        kept = (symbol for symbol in map(self._new.find, spellings) if symbol)
        found = next((symbol.name for symbol in kept if not symbol.deprecated), "")
        return found or ("" if "._" in spellings[0] else self._renamed(spellings[0]))

    def _hole(self, name: str, module: str) -> str:
        if (name, module) not in self._names:
            self._names.append((name, module))
        return f"__hole{self._names.index((name, module))}__"


def _can_be_copied(statement: ast.stmt) -> bool:
    """A list, a dict or an object may be one that the library filled, so a copy would be dead."""
    if isinstance(statement, Function):
        return bool(old_code.real_work(statement))  # An empty one stands for compiled code.
    if not isinstance(statement, ast.Assign) or len(names_bound_by(statement)) != 1:
        return isinstance(statement, ast.ClassDef)
    value = statement.value
    is_fixed = isinstance(value, ast.Constant | ast.Tuple) and is_literal(ast.unparse(value))
    is_cache = "cache" in names_bound_by(statement)[0].lower()  # It may start empty.
    return is_fixed or is_cache or (isinstance(value, ast.Call) and callee(value) == "re.compile")


def _local_names(statement: ast.stmt) -> Iterator[str]:
    """Yield the names that are bound anywhere inside a definition. A method's name is not."""
    for node in ast.walk(statement):
        if isinstance(node, ast.Global):
            raise LookupError(node.names[0])
        if isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(node, ast.Name) and isinstance(getattr(node, "ctx", None), ast.Store):
            yield node.id
        elif isinstance(node, ast.ExceptHandler) and node.name:
            yield node.name
        elif isinstance(node, Function):
            yield from old_code.inner_definitions(node)
