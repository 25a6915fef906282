"""Walks the expressions of a program, and works out the value of each."""

import ast
from collections.abc import Callable
from typing import Any

from agentcli.languages.python.bindings import parameters_of
from agentcli.languages.python.inference import availability, guards
from agentcli.languages.python.inference.classes import class_views
from agentcli.languages.python.inference.guards import Guards
from agentcli.languages.python.inference.members import Members, Owner
from agentcli.languages.python.inference.observer import Access, Observer
from agentcli.languages.python.inference.parameters import Argument, Arguments
from agentcli.languages.python.inference.project_modules import is_own
from agentcli.languages.python.inference.scopes import Scope
from agentcli.languages.python.inference.values import (
    Certainty,
    Class,
    Function,
    Instance,
    Marker,
    Module,
    Value,
    at_most,
    join,
)
from agentcli.languages.python.syntax import PATCHED, dotted

MAX_JOINED_ITEMS = 20  # of a literal, whose class is taken for that of all
_TYPE_TESTS = frozenset({"isinstance", "issubclass", "hasattr", "getattr", "callable", "type"})
_OPERATORS = {
    ast.Add: "__add__",
    ast.Sub: "__sub__",
    ast.Mult: "__mul__",
    ast.Div: "__truediv__",
    ast.Mod: "__mod__",
}
_CONTAINERS = {ast.List: "list", ast.Set: "set", ast.ListComp: "list", ast.SetComp: "set"}
_FLAG = Marker.FLAG


class ExpressionWalker:
    def __init__(self, members: Members, observer: Observer, text: str) -> None:
        self.members = members
        self.observer = observer
        self.scope = Scope("module", set())
        self.guards: Guards = guards.NONE
        self.receiver: Value = None  # `self` or `cls` of the method that is being walked
        self.stars: list[Value] = []  # the modules that are imported with `*`
        self.unresolved: list[tuple[ast.Name, Scope, Guards]] = []
        self.rebound: set[str] = set()  # by `global` or `nonlocal`
        self.passed: dict[tuple[str, int], Value] = {}  # to the program's functions, by position
        # What a test swaps for a mock is no longer the library's object.
        self._patched = set(PATCHED.findall(text))
        self._tested: set[str] = set()  # by the `hasattr` calls of the current test
        self._handlers: dict[type, Callable[[Any], Value]] = {
            ast.Name: self._name,
            ast.Attribute: self._attribute,
            ast.Call: self.call,
            ast.Constant: self._constant,
            ast.Subscript: self._subscript,
            ast.BinOp: self._operation,
            ast.BoolOp: self._and_or,
            ast.IfExp: self._choice,
            ast.Tuple: self._tuple,
            ast.Dict: self._dictionary,
            ast.Await: lambda node: members.calls.awaited(self.value(node.value)),
            ast.NamedExpr: self._named,
            ast.Lambda: self._lambda,
            **dict.fromkeys((ast.List, ast.Set), self._container),
            **dict.fromkeys((ast.Compare, ast.UnaryOp), self._comparison),
            **dict.fromkeys(
                (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp), self._comprehension
            ),
        }

    def value(self, node: ast.expr) -> Value:
        return self._handlers.get(type(node), self._other)(node)

    def guarded_value(self, node: ast.expr, added: Guards) -> Value:
        before = self.guards
        self.guards = before | added
        value = self.value(node)
        self.guards = before
        return value

    def test(self, node: ast.expr) -> Guards:
        """Walk a condition, and return the guards of the code that depends on it."""
        outer, self._tested = self._tested, set()
        found = guards.ALL if self.value(node) is _FLAG else frozenset(self._tested)
        self._tested |= outer
        return found

    def narrow(self, test: ast.expr) -> None:
        """Give a variable the class that a true `isinstance` has shown."""
        match test:
            case ast.BoolOp(ast.And(), parts):
                for part in parts:
                    self.narrow(part)
            case ast.Call(
                ast.Name("isinstance"), [ast.Name(name), ast.Name() | ast.Attribute() as kind]
            ):
                if name in self.scope.names and isinstance(found := self.peek(kind), Class):
                    self.scope.current[name] = Instance(found.symbol, Certainty.DECLARED)

    def peek(self, node: ast.expr) -> Value:
        """Return the value of a dotted name, without reporting it again."""
        if isinstance(node, ast.Attribute):
            return self.members.attribute(self.peek(node.value), node.attr)
        return self.look_up(node.id)[1] if isinstance(node, ast.Name) else None

    def look_up(self, name: str) -> tuple[bool, Value]:
        is_bound, value = self.scope.look_up(name)
        if is_bound:
            return True, None if name in self.rebound else value
        for star in reversed(self.stars):
            member = self.members.member(star, name) if isinstance(star, Module) else None
            if member or not isinstance(star, Module):
                return True, member.value if member else None
        built_in = self.members.classes.built_in(name)
        return (True, self.members.value_of(built_in)) if built_in else (False, None)

    def assign(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(name):
                self.scope.bind(name, value)
            case ast.Tuple(parts) | ast.List(parts):
                for part, item in zip(parts, self._unpacked(value, parts), strict=True):
                    self.assign(part, item)
            case ast.Starred(inner):
                self.assign(inner, None)
            case ast.Attribute(owner, name):
                if self.value(owner) is not self.receiver or self.receiver is None:
                    self._patched.add(name)
            case _:
                self._other(target)

    def _unpacked(self, value: Value, parts: list[ast.expr]) -> list[Value]:
        if isinstance(value, Instance) and value.is_fixed:
            is_plain = not any(isinstance(part, ast.Starred) for part in parts)
            fits = is_plain and len(value.arguments) == len(parts)
            return list(value.arguments) if fits else [None] * len(parts)
        return [_FLAG if value is _FLAG else self.members.calls.item_of(value)] * len(parts)

    def _name(self, node: ast.Name) -> Value:
        is_bound, value = self.look_up(node.id)
        if not is_bound:
            self.unresolved.append((node, self.scope, self.guards))
        if value is None:
            return _FLAG if availability.looks_like_flag(node.id) else None
        return None if node.id in self.scope.untyped else value

    def _attribute(self, node: ast.Attribute, is_called: bool = False) -> Value:
        owner, name = self.value(node.value), node.attr
        member = self.members.member(owner, name) if isinstance(owner, Owner) else None
        self.observer.accessed(Access(node, owner, member, is_called, self.guards))
        if owner is _FLAG or availability.names_a_version(name):
            return _FLAG
        if member is None or member.value is None:
            return _FLAG if availability.looks_like_flag(name) else None
        is_swapped = (
            name in self._patched
            and member.value is not _FLAG
            and not isinstance(member.value, Module)
        )
        if is_swapped or (self.scope.untyped and dotted(node) in self.scope.untyped):
            return None
        return member.value

    def call(self, node: ast.Call, is_used: bool = True) -> Value:
        function = node.func
        if isinstance(function, ast.Attribute):
            callee, name = self._attribute(function, is_called=True), function.attr
        else:
            callee, name = self.value(function), getattr(function, "id", "")
        arguments = self._arguments(node)
        self.observer.called(node, callee, arguments, self.guards)
        if (
            name in _TYPE_TESTS
            and arguments.positional
            and self._tests_library(node, name, arguments)
        ):
            return _FLAG
        if name == "super" and isinstance(function, ast.Name):
            return self._super(node)
        if isinstance(callee, Function) and is_own(callee.symbol.name):
            self.passed |= {
                (name, place): given.value for place, given in enumerate(arguments.positional)
            }
        if name == "importorskip":
            self.guards |= {guards.IMPORT}
        result = self.members.calls.result(callee, arguments) if is_used else None
        return _FLAG if _is_about_versions(node, name, arguments, result) else result

    def _arguments(self, node: ast.Call) -> Arguments:
        arguments = Arguments([], {})
        for given in node.args:
            argument = self._argument(given)
            arguments.has_unpacking |= isinstance(given, ast.Starred)
            if not arguments.has_unpacking:
                arguments.positional.append(argument)
        for keyword in node.keywords:
            argument = self._argument(keyword.value)
            if keyword.arg:
                arguments.keywords[keyword.arg] = argument
            else:
                arguments.has_unpacking = True
        return arguments

    def _argument(self, node: ast.expr) -> Argument:
        if isinstance(node, ast.Constant):
            is_small = not isinstance(node.value, int) or node.value.bit_length() < 64
            return Argument(self._constant(node), repr(node.value) if is_small else "")
        return Argument(self.value(node))

    def _tests_library(self, node: ast.Call, name: str, arguments: Arguments) -> bool:
        """Note that a value's class is tested. Return whether a library is asked what it has."""
        subject = arguments.positional[0].value
        if name in ("hasattr", "getattr"):
            if isinstance(subject, Module | Class) and not is_own(subject.symbol.main.module.path):
                return name == "hasattr" or len(arguments.positional) == 3
            self._tested.update(f".{given.literal[1:-1]}" for given in arguments.positional[1:2])
        if isinstance(subject, Instance) and subject is not self.receiver:
            self.forget_class(node.args[0])
        return False

    def forget_class(self, node: ast.expr) -> None:
        """Stop trusting the class of a variable or an attribute, since the code does not."""
        if isinstance(node, ast.Name) and node.id in self.scope.current:
            self.scope.current[node.id] = None
        else:
            self.scope.untyped.add(dotted(node))

    def _super(self, node: ast.Call) -> Value:
        receiver = self.receiver
        if not isinstance(receiver, Instance | Class) or len(node.args) not in (0, 2):
            return None
        bases = class_views(receiver.symbol)[0].bases
        if len(bases) != 1 or bases[0] is None:
            return None if bases else Marker.OWN
        symbol = self.members.classes.symbol_of(bases[0])
        return type(receiver)(symbol, Certainty.DECLARED)

    def _constant(self, node: ast.Constant) -> Value:
        if node.value is None:
            return Marker.NONE
        return self.members.classes.literal(type(node.value).__name__)

    def _subscript(self, node: ast.Subscript) -> Value:
        owner, index = self.value(node.value), self._argument(node.slice)
        if not isinstance(owner, Instance):
            return owner if owner is _FLAG or isinstance(owner, Class) else None
        if self.scope.untyped and dotted(node) in self.scope.untyped:
            return None
        if owner.is_fixed and index.literal.isdecimal():
            position = int(index.literal)
            return owner.arguments[position] if position < len(owner.arguments) else None
        return self.members.calls.method(owner, "__getitem__", index)

    def _operation(self, node: ast.BinOp) -> Value:
        left, right = self.value(node.left), self._argument(node.right)
        method = _OPERATORS.get(type(node.op))
        if not (method and isinstance(left, Instance)):
            return None
        # The right side may take over, as an array does from a number.
        if left.symbol.name.startswith("builtins."):
            is_same = (
                isinstance(right.value, Instance) and right.value.symbol.main is left.symbol.main
            )
            if not is_same and (left.symbol.name, method) != ("builtins.str", "__mod__"):
                return None
        return at_most(Certainty.DECLARED, self.members.calls.method(left, method, right))

    def _and_or(self, node: ast.BoolOp) -> Value:
        before, values = self.guards, []
        for part in node.values:
            values.append(self.value(part))
            self.guards |= guards.ALL if values[-1] is _FLAG else frozenset(self._tested)
        self.guards = before
        if isinstance(node.op, ast.Or) and isinstance(values[-1], Instance) and _FLAG not in values:
            # In `options or {}`, the stand-in shows what the unknown value is meant to be.
            return at_most(Certainty.DECLARED, join(value for value in values if value is not None))
        return join(values)

    def _choice(self, node: ast.IfExp) -> Value:
        added = self.test(node.test)
        return join((self.guarded_value(node.body, added), self.guarded_value(node.orelse, added)))

    def _comparison(self, node: ast.Compare | ast.UnaryOp) -> Value:
        parts = [node.left, *node.comparators] if isinstance(node, ast.Compare) else [node.operand]
        values = [self.value(part) for part in parts]
        is_python_2_test = {*map(dotted, parts)} == {"str", "bytes"}
        return _FLAG if _FLAG in values or is_python_2_test else None

    def _tuple(self, node: ast.Tuple) -> Value:
        items = tuple(self.value(item) for item in node.elts)
        symbol = self.members.classes.built_in("tuple")
        is_fixed = len(items) <= MAX_JOINED_ITEMS and not any(
            isinstance(item, ast.Starred) for item in node.elts
        )
        return (
            Instance(symbol, Certainty.EXACT, items if is_fixed else (), is_fixed)
            if symbol
            else None
        )

    def _container(self, node: ast.List | ast.Set) -> Value:
        items = [self.value(item) for item in node.elts]
        return self.members.classes.literal(_CONTAINERS[type(node)], _item_class(items))

    def _dictionary(self, node: ast.Dict) -> Value:
        self._other(node)
        return self.members.classes.literal("dict")

    def _comprehension(
        self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
    ) -> Value:
        outer, before = self.scope, self.guards
        parts = (part for loop in node.generators for part in ast.walk(loop.target))
        inner = Scope("inline", {part.id for part in parts if isinstance(part, ast.Name)}, outer)
        inner.untyped = outer.untyped
        for loop in node.generators:
            iterable = self.value(loop.iter)  # The first is worked out in the scope around it.
            self.scope = inner
            self.assign(
                loop.target, None if loop.is_async else self.members.calls.item_of(iterable)
            )
            for condition in loop.ifs:
                self.guards |= self.test(condition)
        results = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        items = [self.value(result) for result in results if result]  # `{**d for ...}` has no value
        self.scope, self.guards = outer, before
        if isinstance(node, ast.ListComp | ast.SetComp):
            return self.members.classes.literal(_CONTAINERS[type(node)], _item_class(items))
        return self.members.classes.literal("dict") if isinstance(node, ast.DictComp) else None

    def _named(self, node: ast.NamedExpr) -> Value:
        value, scope = self.value(node.value), self.scope
        while scope.kind == "inline" and scope.parent:
            scope = scope.parent
        scope.names.add(node.target.id)
        scope.bind(node.target.id, value)
        return value

    def _lambda(self, node: ast.Lambda) -> Value:
        for default in filter(None, (*node.args.defaults, *node.args.kw_defaults)):
            self.value(default)
        outer = self.scope
        self.scope = Scope(
            "inline", {parameter.arg for parameter in parameters_of(node.args)}, outer
        )
        self.scope.untyped = outer.untyped
        self.value(node.body)
        self.scope = outer
        return Marker.OWN

    def _other(self, node: ast.expr) -> Value:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                self.value(child)
        name = {ast.JoinedStr: "str", ast.Slice: "slice"}.get(type(node))
        return self.members.classes.literal(name) if name else None


def _item_class(items: list[Value]) -> Value:
    """Return what the items of a new list or set are. Others may be added later."""
    item = join(items) if len(items) <= MAX_JOINED_ITEMS else None
    return at_most(Certainty.GUESSED, item) if isinstance(item, Instance) else None


def _is_about_versions(node: ast.Call, name: str, arguments: Arguments, result: Value) -> bool:
    """Return whether a call reads, converts or compares a version."""
    if isinstance(result, Instance | Class | Function | Module):
        if not result.symbol.name.startswith(("builtins.", "packaging.", "importlib.")):
            return False
    elif result not in (None, _FLAG):
        return False
    has_flag = any(argument.value is _FLAG for argument in arguments.positional)
    return has_flag or availability.asks_for_version(node, name)
