"""Reads what a function would do to the function or class that it decorates."""

import ast
from collections import defaultdict

from agentcli.languages.python.bindings import parameters_of, statements_in
from agentcli.languages.python.inference.facts import Effect
from agentcli.languages.python.syntax import Function, callee, dotted, nodes_in

_KEEP_THE_FUNCTION = ("cast", "update_wrapper", "wraps")
_PARTS_OF_A_SIGNATURE = ("__code__", "__defaults__", "__kwdefaults__", "__init__", "__new__")


class DecoratorBody:
    """A function's returns, sorted into results for the decorated one and further decorators."""

    def __init__(self, function: Function, statements: list[ast.stmt]) -> None:
        self._name = function.name
        self._statements = statements
        self._given = {parameter.arg for parameter in parameters_of(function.args)} - {"self"}
        self._inner: dict[str, list[Function]] = defaultdict(list)
        self._assigned: dict[str, list[ast.expr]] = defaultdict(list)
        self._effects: dict[str, Effect] = {}  # of returning each name
        self._decorators: dict[str, Effect | None] = {}
        for statement in statements:
            if isinstance(statement, Function):
                self._inner[statement.name].append(statement)
            for target in statement.targets if isinstance(statement, ast.Assign) else ():
                self._assigned[dotted(target)].append(vars(statement)["value"])

    def effects(self) -> tuple[Effect, Effect]:
        """Return the effect of `@function`, and that of `@function(...)`.

        One that can be used in both ways returns a result on one path and a decorator on another.
        """
        returned = [part.value for part in self._statements if isinstance(part, ast.Return)]
        if not returned:  # It leaves `None`, so a call that looks wrong does fail.
            return Effect.KEEPS, Effect.KEEPS
        results, factories, is_partial = [], [], False
        for value in returned:
            if isinstance(value, ast.Name) and (made := self._as_decorator(value.id)) is not None:
                factories.append(made)
                if made is Effect.REPLACES:  # It may be a wrapper after all.
                    results.append(self._of(value))
            elif self._is_own_partial(value):
                is_partial = True
            else:
                results.append(self._of(value))
        plain = max(results, default=Effect.REPLACES)
        if any(name.rpartition(".")[2] in _PARTS_OF_A_SIGNATURE for name in self._assigned):
            plain = max(plain, Effect.WRAPS)
        return plain, max(factories, default=plain if is_partial else Effect.REPLACES)

    def _of(self, value: ast.expr | None) -> Effect:
        """Return the effect of giving back this value in place of the decorated function."""
        match value:
            case ast.Name(name):
                return self._effects[name] if name in self._effects else self._of_variable(name)
            case ast.Call(function, [first, *rest]):
                name = callee(function)
                if name.rpartition(".")[2] in _KEEP_THE_FUNCTION:
                    return self._of(rest[0] if rest and name.endswith("cast") else first)
                if (made := self._as_decorator(name)) is not None:
                    return max(made, self._of(first))
        return Effect.REPLACES

    def _of_variable(self, name: str) -> Effect:
        effects = [self._of_wrapper(wrapper) for wrapper in self._inner.get(name, ())]
        effects += [Effect.KEEPS] * (name in self._given)
        self._effects[name] = max(effects, default=Effect.REPLACES)  # for `f = wraps(g)(f)`
        effects += map(self._of, self._assigned.get(name, ()))
        self._effects[name] = max(effects, default=Effect.REPLACES)
        return self._effects[name]

    def _as_decorator(self, name: str) -> Effect | None:
        """Return the effect of an inner function that decorates, or `None` for any other name."""
        if name not in self._decorators:
            inner = self._inner.get(name, [])
            bodies = (DecoratorBody(each, list(statements_in(each.body))) for each in inner)
            is_decorator = inner and all(map(self._is_decorator, inner))
            self._decorators[name] = max(it.effects()[0] for it in bodies) if is_decorator else None
        return self._decorators[name]

    def _is_decorator(self, inner: Function) -> bool:
        """Tell a decorator from a wrapper, which stands in for a function that it was not given."""
        arguments = inner.args
        is_wrapper = inner.decorator_list or arguments.vararg or arguments.kwarg
        has_result = any(isinstance(part, ast.Return) for part in statements_in(inner.body))
        return has_result and not is_wrapper and bool(arguments.posonlyargs or arguments.args)

    def _is_own_partial(self, value: ast.expr | None) -> bool:
        match value:
            case ast.Call(function, [ast.Name(name), *_]):
                return name == self._name and dotted(function).endswith("partial")
        return False

    def _of_wrapper(self, wrapper: Function) -> Effect:
        if not all(callee(each).endswith("wraps") for each in wrapper.decorator_list):
            return Effect.REPLACES
        nodes = [node for statement in wrapper.body for node in nodes_in(statement)]
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        own = [call for call in calls if dotted(call.func) in self._given]
        if not (extra := wrapper.args.kwarg):
            return Effect.WRAPS
        passing = [call for call in calls if _passes_all_on(wrapper, call)]
        starred = {dotted(word.value) for call in own for word in call.keywords if not word.arg}
        names = {parameter.arg for parameter in parameters_of(wrapper.args)[-2:]}
        uses = sum(isinstance(node, ast.Name) and node.id in names for node in nodes)
        if any(call in own for call in passing) and uses == 2 * len(passing):
            return Effect.KEEPS
        if own and not starred:
            return Effect.SWALLOWS
        return Effect.WRAPS if extra.arg in starred else Effect.REPLACES


def _passes_all_on(wrapper: Function, call: ast.Call) -> bool:
    """Return whether a call is given exactly what a wrapper with `*args` and `**kwargs` got."""
    arguments = wrapper.args
    if not arguments.vararg or arguments.kwonlyargs or arguments.defaults:
        return False
    values = [getattr(argument, "value", argument) for argument in call.args]
    given = [*map(dotted, values), *(dotted(word.value) for word in call.keywords)]
    return given == [parameter.arg for parameter in parameters_of(arguments)]
