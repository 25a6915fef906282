"""Walks the statements of a program in the order in which they run, keeping track of variables."""

import ast
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from agentcli.languages.python.api.resolver import Node
from agentcli.languages.python.bindings import (
    bound_names,
    captured_names,
    parameters_of,
    statements_in,
)
from agentcli.languages.python.inference import guards
from agentcli.languages.python.inference.annotations import substitute
from agentcli.languages.python.inference.expressions import ExpressionWalker
from agentcli.languages.python.inference.guards import Guards
from agentcli.languages.python.inference.members import Members
from agentcli.languages.python.inference.observer import Import, Observer
from agentcli.languages.python.inference.own_module import OwnModule
from agentcli.languages.python.inference.scopes import Scope, Variables, merge
from agentcli.languages.python.inference.values import (
    Certainty,
    Class,
    Instance,
    Marker,
    Module,
    Value,
    at_most,
)
from agentcli.languages.python.syntax import Function, dotted, nodes_in, static_outcome

LAZY_ANNOTATIONS = (3, 14)  # the version from which annotations are not evaluated


class _Body(NamedTuple):
    """A function's body, which waits until the scope around it has been walked."""

    node: Function
    scope: Scope
    guards: Guards
    receiver: Value


class ProgramWalker(ExpressionWalker):
    """Reports every import, attribute, call and undefined name of a program to an observer."""

    def __init__(self, members: Members, observer: Observer, own: OwnModule, text: str) -> None:
        super().__init__(members, observer, text)
        self._own = own
        self._version = members.api.modules.version
        self._may_rebind = "global " in text or "nonlocal " in text
        self._are_annotations_lazy = self._version >= LAZY_ANNOTATIONS
        self._bodies: deque[_Body] = deque()
        self._class: Class | None = None  # whose body is being walked
        self._file_guards = guards.NONE
        self._statements: dict[type, Callable[[Any], object]] = {
            ast.Expr: self._expression,
            ast.Assign: self._assign,
            ast.AnnAssign: self._annotated_assign,
            ast.AugAssign: self._augmented_assign,
            ast.If: self._if,
            ast.While: self._while,
            ast.Assert: self._assert,
            ast.Match: self._match,
            ast.ClassDef: self._class_definition,
            **dict.fromkeys((ast.For, ast.AsyncFor), self._for),
            **dict.fromkeys((ast.With, ast.AsyncWith), self._with),
            **dict.fromkeys((ast.Try, ast.TryStar), self._try),
            **dict.fromkeys((ast.Import, ast.ImportFrom), self._import),
            **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef), self._function_definition),
        }

    def walk(self, tree: ast.Module) -> None:
        self.scope.names = bound_names(tree.body)
        for node in nodes_in(tree) if self._may_rebind else ():
            if isinstance(node, ast.Global | ast.Nonlocal):
                self.rebound.update(node.names)
                self.scope.names.update(node.names)
        self._block(tree.body)
        while self._bodies:
            self._function_body(self._bodies.popleft())
        has_open_star = any(
            not isinstance(star, Module) or star.symbol.is_open for star in self.stars
        )
        for name, scope, active in self.unresolved:
            if not scope.binds(name.id):
                self.observer.undefined(name, guards.ALL if has_open_star else active)

    def _block(self, body: list[ast.stmt], added: Guards = guards.NONE) -> None:
        before = self.guards
        self.guards = before | added
        for statement in body:
            self._statements.get(type(statement), self._other_statement)(statement)
        self.guards = before

    def _branch(self, start: Variables, body: list[ast.stmt], added: Guards) -> list[Variables]:
        """Walk a block from these variables. Return those at its end, if it has one."""
        self.scope.current = dict(start)
        self._block(body, added)
        return [] if guards.leaves(body) else [self.scope.current]

    def _expression(self, node: ast.Expr) -> None:
        if isinstance(node.value, ast.Call):
            self.call(node.value, is_used=False)
        else:
            self.value(node.value)

    def _if(self, node: ast.If) -> None:
        on_true = on_false = self.test(node.test)
        # The branch that the project's own Python takes is checked like any other code.
        outcome = static_outcome(node.test, self._version) if on_true == guards.ALL else None
        if dotted(node.test).endswith("TYPE_CHECKING"):
            on_true, on_false = frozenset({guards.NEVER_RUN}), guards.NONE
        elif outcome is not None:
            on_true, on_false = (guards.NONE, on_true) if outcome else (on_true, guards.NONE)
        start = dict(self.scope.current)
        self.narrow(node.test)
        ends = self._branch(self.scope.current, node.body, on_true)
        other_ends = self._branch(start, node.orelse, on_false)
        self.scope.current = merge(ends + other_ends or [start])
        if not (ends and other_ends):  # The rest of the block is the other branch.
            self.guards |= on_true if ends else on_false

    def _while(self, node: ast.While) -> None:
        self.scope.forget(bound_names(node.body))
        self._loop(node, self.test(node.test))

    def _for(self, node: ast.For | ast.AsyncFor) -> None:
        iterable = self.value(node.iter)
        self.scope.forget(bound_names(node.body))
        item = self.members.calls.item_of(iterable) if isinstance(node, ast.For) else None
        self.assign(node.target, item)
        self._loop(node, guards.NONE)

    def _loop(self, node: ast.While | ast.For | ast.AsyncFor, added: Guards) -> None:
        self._block(node.body, added)
        self._block(node.orelse)
        if any(isinstance(part, ast.Break | ast.Continue) for part in statements_in(node.body)):
            self.scope.forget(bound_names(node.body + node.orelse))

    def _try(self, node: ast.Try | ast.TryStar) -> None:
        added, start = guards.of_handlers(node.handlers), dict(self.scope.current)
        self._block(node.body, added)
        is_optional = guards.IMPORT in added and any(
            isinstance(part, ast.Import | ast.ImportFrom) for part in node.body
        )
        ends = self._branch(self.scope.current, node.orelse, guards.NONE)
        for handler in node.handlers:
            self.scope.current = dict(start)
            self.scope.forget(bound_names(node.body))
            caught = self.value(handler.type) if handler.type else None
            if handler.name:
                error = (
                    Instance(caught.symbol, Certainty.DECLARED)
                    if isinstance(caught, Class)
                    else None
                )
                self.scope.bind(handler.name, error)
            # A fallback runs only where the first way is missing.
            is_fallback = is_optional or guards.of_handlers([handler]) - {guards.IMPORT}
            ends += self._branch(
                self.scope.current, handler.body, guards.ALL if is_fallback else guards.NONE
            )
        self.scope.current = merge(ends or [start])
        for part in (part for handler in node.handlers for part in handler.body if is_optional):
            match part:
                case ast.Assign([ast.Name(name)], ast.Constant(bool())):
                    self.scope.bind(name, Marker.FLAG)
        self._block(node.finalbody)

    def _with(self, node: ast.With | ast.AsyncWith) -> None:
        added = guards.NONE
        for item in node.items:
            manager = self.value(item.context_expr)
            added |= guards.of_context(item.context_expr)
            if item.optional_vars:
                is_async = isinstance(node, ast.AsyncWith)
                self.assign(item.optional_vars, self.members.calls.entered(manager, is_async))
        self._block(node.body, added)

    def _match(self, node: ast.Match) -> None:
        added = self.test(node.subject)
        self.forget_class(node.subject)
        start = self.scope.current
        ends = [dict(start)]
        for case in node.cases:
            self.scope.current = dict(start)
            for part in nodes_in(case.pattern):
                if isinstance(part, ast.MatchValue | ast.MatchClass):
                    self.value(part.value if isinstance(part, ast.MatchValue) else part.cls)
            for name in captured_names(case.pattern):
                self.scope.bind(name, None)
            condition = self.test(case.guard) if case.guard else guards.NONE
            ends += self._branch(self.scope.current, case.body, added | condition)
        self.scope.current = merge(ends)

    def _assert(self, node: ast.Assert) -> None:
        self.value(node.test)
        if node.msg:
            self.value(node.msg)
        self.narrow(node.test)

    def _assign(self, node: ast.Assign) -> None:
        value = self.value(node.value)
        if self.scope.kind == "class" and isinstance(value, Instance):
            value = at_most(Certainty.DECLARED, value)
        for target in node.targets:
            self.assign(target, value)
            if dotted(target) == "pytestmark" and any(map(guards.is_skip, _items(node.value))):
                self._file_guards = guards.ALL

    def _annotated_assign(self, node: ast.AnnAssign) -> None:
        declared = self._annotation(node.annotation, is_evaluated=self.scope.kind != "function")
        if node.value:
            value = self.value(node.value)
            if isinstance(value, Instance) and isinstance(declared, Instance):
                if declared.symbol.main is value.symbol.main:  # as in `names: list[str] = []`
                    value = value._replace(arguments=declared.arguments, is_fixed=declared.is_fixed)
            elif value is None or value is Marker.NONE:
                value = declared
            self.assign(node.target, value)

    def _augmented_assign(self, node: ast.AugAssign) -> None:
        before, added = self.value(node.target), self.value(node.value)
        if isinstance(node.target, ast.Name):
            is_same = isinstance(before, Instance) and isinstance(added, Instance)
            self.scope.bind(node.target.id, before if is_same and before == added else None)

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            if getattr(node, "module", "") == "__future__" and alias.name == "annotations":
                self._are_annotations_lazy = True
            is_in_function = self.scope.kind == "function"
            value = self.observer.imported(Import(node, alias, self.guards, is_in_function))
            if value is Marker.ABSENT and is_in_function:  # The rest is for another platform.
                self.guards = guards.ALL
            if guards.IMPORT in self.guards and isinstance(node, ast.Import):
                # If the submodule is missing, the code does not go on to use it.
                submodules = {f".{part}" for part in alias.name.split(".")[1:]}
                self.guards |= submodules
                self._file_guards |= submodules
            if alias.name == "*":
                self.stars.append(value)
            else:
                self.scope.bind((alias.asname or alias.name).partition(".")[0], value)

    def _function_definition(self, node: Function) -> None:
        added = self._decorators(node)
        for default in filter(None, (*node.args.defaults, *node.args.kw_defaults)):
            self.value(default)
        outer = self.scope
        self._declare_type_parameters(node)
        scope = Scope("function", bound_names(node.body), outer)
        receiver = self._receiver_of(node) if outer.kind == "class" else None
        for position, parameter in enumerate(parameters_of(node.args)):
            scope.names.add(parameter.arg)
            value = self._parameter(node, parameter, position)
            scope.bind(parameter.arg, receiver if receiver and position == 0 else value)
        if node.returns:
            self._annotation(node.returns, is_evaluated=True)
        self._bodies.append(
            _Body(node, scope, self._lasting_guards() | added, receiver or self.receiver)
        )
        is_global = outer.kind == "module" and not node.decorator_list
        outer.bind(
            node.name,
            self._own.function(node) if is_global else None if node.decorator_list else Marker.OWN,
        )

    def _function_body(self, body: _Body) -> None:
        self.scope, self.receiver = body.scope, body.receiver
        self.guards = body.guards | self._file_guards
        for position, parameter in enumerate(body.node.args.args):
            guess, given = (
                body.scope.current[parameter.arg],
                self.passed.get((body.node.name, position)),
            )
            if isinstance(guess, Instance) and isinstance(given, Instance):
                is_confirmed = (
                    guess.certainty is Certainty.GUESSED and guess.symbol.main is given.symbol.main
                )
                body.scope.current[parameter.arg] = (
                    at_most(Certainty.DECLARED, given) if is_confirmed else guess
                )
        self._block(body.node.body)

    def _lasting_guards(self) -> Guards:
        """Return the guards that still hold when a function is called. A `try` does not."""
        return self.guards if self.guards >= guards.ALL else self.guards & {guards.NEVER_RUN}

    def _parameter(self, node: Function, parameter: ast.arg, position: int) -> Value:
        is_starred = parameter in (node.args.vararg, node.args.kwarg)
        if parameter.annotation:
            declared = self._annotation(parameter.annotation, is_evaluated=True)
            if not is_starred:
                return declared
        if is_starred:
            return self.members.classes.literal(
                "tuple" if parameter is node.args.vararg else "dict"
            )
        return self.observer.guess(parameter.arg, position)

    def _receiver_of(self, node: Function) -> Value:
        decorators = set(map(dotted, node.decorator_list))
        first = next((parameter.arg for parameter in node.args.posonlyargs + node.args.args), "")
        if self._class is None or "staticmethod" in decorators:
            return None
        if "classmethod" in decorators:
            return Class(self._class.symbol, Certainty.DECLARED)
        return Instance(self._class.symbol, Certainty.DECLARED) if first == "self" else None

    def _class_definition(self, node: ast.ClassDef) -> None:
        added = self._decorators(node)
        outer, outer_class = self.scope, self._class
        self._declare_type_parameters(node)
        bases = [self.value(base) for base in node.bases]
        for keyword in node.keywords:
            self.value(keyword.value)
        self._class = value = self._own.class_(node, bases)
        self.scope = Scope("class", bound_names(node.body), self.scope)
        self._block(node.body, added)
        self.scope, self._class = outer, outer_class
        outer.bind(node.name, value)

    def _decorators(self, node: Function | ast.ClassDef) -> Guards:
        added = guards.NONE
        for decorator in node.decorator_list:
            is_flag = self.value(decorator) is Marker.FLAG and not isinstance(decorator, ast.Call)
            if is_flag or guards.is_skip(decorator):
                added = guards.ALL
        return added

    def _declare_type_parameters(self, node: ast.stmt) -> None:
        """Declare the `T` of `def f[T]()`. It stays declared, which can only spare a finding."""
        self.scope.names.update(parameter.name for parameter in getattr(node, "type_params", ()))

    def _annotation(self, node: ast.expr, is_evaluated: bool) -> Value:
        """Walk an annotation, and return the value that it declares."""
        is_lazy = self._are_annotations_lazy or not is_evaluated
        self.guarded_value(node, frozenset({guards.NEVER_RUN}) if is_lazy else guards.NONE)
        template = self.members.annotations.read_node(node, self._node_named)
        return substitute(template, {}, Certainty.DECLARED)

    def _node_named(self, name: str) -> Node | None:
        first, *rest = name.split(".")
        value = self.look_up(first)[1]
        for part in rest:
            member = self.members.member(value, part) if isinstance(value, Module | Class) else None
            if member and not isinstance(member.value, Module | Class):
                return member.symbol.nodes[-1]
            value = member.value if member else None
        if isinstance(value, Class):
            return (
                value.symbol.nodes[-1]
                if value.symbol.nodes[-1].definition.kind == "class"
                else value.symbol.main
            )
        return None if rest else self._own.node_named(first)

    def _other_statement(self, node: ast.stmt) -> None:
        if type(node).__name__ == "TypeAlias":  # Python 3.11 has no such class.
            self._declare_type_parameters(node)
            self._annotation(vars(node)["value"], is_evaluated=False)
        elif isinstance(node, ast.Return | ast.Raise):
            for child in ast.iter_child_nodes(node):
                if isinstance(child, ast.expr):
                    self.value(child)
        elif isinstance(node, ast.Delete):
            for target in node.targets:
                self.assign(target, None)


def _items(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.List | ast.Tuple) else [node]
