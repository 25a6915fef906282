"""Reads what a module's `__getattr__` does with one name."""

import ast
import re
from enum import Enum, auto

from agentcli.languages.python.api.resolver import ModuleNode, Node
from agentcli.languages.python.bindings import imported_names, names_bound_by, statements_in
from agentcli.languages.python.syntax import callee, dotted, parse, strings

MAX_TABLE_DEPTH = 3  # of tables that are made from other tables
_GROWING_METHODS = ("add", "append", "extend", "insert", "update")


class Fate(Enum):
    REFUSED = auto()  # It is in a table of names that raise.
    SERVED = auto()
    DEPRECATED = auto()  # It is served with a warning.
    UNLISTED = auto()  # Only listed names are served, and no table that we can read has it.
    EXCLUDED = auto()  # The same, and all of the tables are written out.
    UNKNOWN = auto()
    NO_GETTER = auto()


class ModuleGetters:
    def __init__(self) -> None:
        self._trees: dict[ModuleNode, list[ast.stmt]] = {}

    def fate(self, module: ModuleNode, name: str) -> Fate:
        if module.member("__getattr__") is None:
            return Fate.NO_GETTER
        getter = self._getter(module)
        if getter is None:
            return Fate.UNKNOWN
        home, function = getter
        spellings = {name, f"{module.path}:{name}", f"{module.path}.{name}"}
        branches = [part for part in statements_in(function.body) if isinstance(part, ast.If)]
        tables, local = [], _literals_in(function)
        for branch in branches:
            match branch.test:
                case ast.Compare(ast.Name(), [ast.In() | ast.Eq()], [table]):
                    table = local.get(dotted(table), table)
                    tables.append(table)
                    if not spellings.isdisjoint(self._strings_in(table, home, 0)) and (
                        fate := _fate_of(branch.body)
                    ):
                        return fate
        if _may_serve_any(function.body):
            return Fate.UNKNOWN
        are_written = all(self._is_written_out(table, home) for table in tables)
        return Fate.EXCLUDED if are_written and 0 < len(tables) == len(branches) else Fate.UNLISTED

    def consulted(self, module: ModuleNode) -> list[Node]:
        """Return the globals in which the getter may look a name up, as in `getattr(new, name)`."""
        if not (getter := self._getter(module)):
            return []
        home, function = getter
        imported = imported_names(ast.Module([function], []), home.package)
        found = []
        for name in {dotted(node) for node in ast.walk(function)} - {""}:
            local = home.imported(imported[name]) if name in imported else None
            found.append(local or home.evaluate(name))
        return [node for node in found if node and node.module.path != "builtins"]

    def _is_written_out(self, table: ast.expr, module: ModuleNode) -> bool:
        """Return whether a table is a literal, or a name for one that nothing adds to."""
        if not isinstance(table, ast.Name):
            items = table.elts if isinstance(table, ast.List | ast.Tuple | ast.Set) else [table]
            return all(isinstance(item, ast.Constant) for item in items)
        statements = self._statements(module)
        calls = {callee(part.value) for part in statements if isinstance(part, ast.Expr)}
        is_grown = any(f"{table.id}.{method}" in calls for method in _GROWING_METHODS)
        match [part for part in statements if table.id in names_bound_by(part)]:
            case [ast.Assign(_, ast.List() | ast.Tuple() | ast.Set() as value)]:
                return not is_grown and self._is_written_out(value, module)
        return False

    def _getter(self, module: ModuleNode) -> tuple[ModuleNode, ast.FunctionDef] | None:
        """Return the function with its module. A factory of such functions is looked into."""
        node: Node | None = module.member("__getattr__")
        is_made = node is not None and node.definition.kind == "value"
        if node and is_made:
            node = node.module.evaluate(node.definition.type) if node.definition.type else None
        if node is None:
            return None
        body = self._statements(node.module)
        found = [
            part
            for part in body
            if isinstance(part, ast.FunctionDef) and part.lineno == node.definition.line
        ]
        if found and is_made:
            found = [part for part in found[0].body if isinstance(part, ast.FunctionDef)]
        return (node.module, found[0]) if len(found) == 1 else None

    def _strings_in(self, table: ast.AST, module: ModuleNode, depth: int) -> set[str]:
        """Return the keys of a table, following the names that it is made from."""
        if isinstance(table, ast.Dict):
            return {text for key in table.keys if key for text in strings(key)}
        found = set(strings(table))
        names = {node.id for node in ast.walk(table) if isinstance(node, ast.Name)}
        for node in filter(None, map(module.member, names)) if depth < MAX_TABLE_DEPTH else ():
            for statement in (
                self._statements(node.module) if node.definition.kind == "value" else ()
            ):
                match statement:
                    case ast.Assign([ast.Subscript(owner, key)]) if dotted(owner) == node.name:
                        found.update(strings(key))
                    case ast.Assign(_, value) | ast.AnnAssign(_, _, ast.expr() as value):
                        if node.name in names_bound_by(statement):
                            found |= self._strings_in(value, node.module, depth + 1)
        if not found and isinstance(table, ast.Name):  # A table that the module deletes afterwards.
            for statement in self._statements(module):
                if isinstance(statement, ast.Assign) and table.id in names_bound_by(statement):
                    found.update(strings(statement.value))
        return found

    def _statements(self, module: ModuleNode) -> list[ast.stmt]:
        if module not in self._trees:
            source = module.file.tree.read(module.file.path) if module.file.is_text else None
            tree = parse(source or b"")
            self._trees[module] = (
                list(statements_in(tree.body)) if isinstance(tree, ast.Module) else []
            )
        return self._trees[module]


def _literals_in(function: ast.FunctionDef) -> dict[str, ast.expr]:
    """Return the tables that a function writes out itself, by name."""
    return {
        dotted(part.targets[0]): part.value
        for part in function.body
        if isinstance(part, ast.Assign)
        and isinstance(part.value, ast.Dict | ast.List | ast.Tuple | ast.Set)
    }


def _fate_of(body: list[ast.stmt]) -> Fate | None:
    """Return what a branch does, or `None` if it goes on to the next."""
    statements = list(statements_in(body))
    if any(isinstance(part, ast.Return) for part in statements):
        calls = (callee(part.value) for part in statements if isinstance(part, ast.Expr))
        return (
            Fate.DEPRECATED
            if any(re.search("warn|deprecat", name) for name in calls)
            else Fate.SERVED
        )
    return Fate.REFUSED if isinstance(body[-1], ast.Raise) else None


def _may_serve_any(body: list[ast.stmt]) -> bool:
    """Return whether a value may be returned for a name that has not been found in a table."""
    for statement in body:
        match statement:
            case ast.If(ast.Compare(ast.Name(), [ast.In() | ast.Eq()])):
                if _may_serve_any(statement.orelse):
                    return True
            case ast.If(ast.Compare(ast.Name(), [ast.NotIn() | ast.NotEq()]), [*_, ast.Raise()]):
                return False
            case ast.Assign(_, ast.Call(ast.Attribute(_, "get"), [ast.Name()])):
                return False  # The rest depends on what the table held.
            case _ if any(map(_returns_something_new, statements_in([statement]))):
                return True
    return False


def _returns_something_new(statement: ast.stmt) -> bool:
    match statement:
        case ast.Return(ast.Subscript(ast.Call(ast.Name("globals")))):
            return False  # If the module had the name, the getter would not have been called.
    return isinstance(statement, ast.Return)
