"""Reads from a function's old and new code what became of a parameter that has left.

A like spelling, the same position or the old default shows nothing. The code must.
"""

import ast
from collections.abc import Iterator
from copy import copy, deepcopy
from typing import NamedTuple

from agentcli.check.fix import Safety
from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.api.deprecations import SIGN
from agentcli.languages.python.bindings import parameters_of, statements_in
from agentcli.languages.python.fixes import old_code
from agentcli.languages.python.fixes.decorators import BINDS, is_spare
from agentcli.languages.python.fixes.forwarding import is_literal
from agentcli.languages.python.fixes.specialising import outcome, specialised
from agentcli.languages.python.syntax import Function, callee, dotted, signature, source_of

_OPPOSITES = {"True": "False", "False": "True"}


class NewName(NamedTuple):
    new: str
    safety: Safety


def code_of(symbol: Symbol | None) -> list[Function]:
    """Return the function that a call runs. A class also has the constructors of its ancestors.

    Decorators that only document it are left out.
    """
    if not symbol:
        return []
    nodes = symbol.nodes[:1]
    if symbol.kind == "class":
        owners = (each for each in nodes[0].lineage if "__init__" in each.definition.members)
        nodes = tuple(filter(None, (owner.member("__init__") for owner in owners)))
    functions = []
    for node in nodes:
        if isinstance(function := copy(old_code.statement_of(node)), Function):
            function.decorator_list = [
                decorator
                for decorator in function.decorator_list
                if SIGN.search(callee(decorator)) or not is_spare(decorator, node.module)
            ]
            functions.append(function)
    return functions


class LostParameter:
    """`old` and `new` are what `code_of` gives for the two versions."""

    def __init__(self, name: str, old: list[Function], new: list[Function]) -> None:
        self._name = name
        # A constructor that only hands it to its base's says nothing about it.
        readers = (each for each in old if not _only_passes_on(each, name))
        self._old = next(readers, None)
        self._new = new
        self._is_called_directly = self._old in old[:1]

    def rename(self, value: ast.expr) -> NewName | None:
        """Return the parameter that takes this value now, if the code shows one."""
        if not self._old:
            return None
        for new in self._new_defaults:
            if found := self._by_decorator(self._old, new) or self._by_hand(self._old, new, value):
                return NewName(new, found)
        return self._by_same_code(self._old)

    def drop(self, value: ast.expr) -> tuple[Safety, str] | None:
        """Return how safely an argument can be left out, and why, if the code shows that it can."""
        old, name, text = self._old, self._name, source_of(value)
        if not old or name not in _defaults(old) or any(map(self._names_it, old.decorator_list)):
            return None
        if _reads_own_variables(old):
            return None
        work = old_code.real_work(old)
        is_plain = is_literal(text) or isinstance(value, ast.Name)  # Evaluating it does nothing.
        is_abstract = all(isinstance(line, ast.Raise) for line in work)
        is_read = _wrappers(old) or any(old_code.mentions(line, name) for line in work)
        if is_plain and not (is_abstract or is_read):
            return "safe", "it had no effect"
        if is_abstract or not (is_literal(text) and (then := specialised(old, name, text))):
            return None
        if self._does_today(then):
            is_gone = name not in self._new_defaults and _wrappers(old) == _wrappers(self._new[0])
            return ("safe", "the new version does that anyway") if is_gone else None
        if text in _OPPOSITES and self._does_today(specialised(old, name, _OPPOSITES[text])):
            return None
        default = _defaults(old)[name]
        if not (default and (omitted := specialised(old, name, default))):
            return None
        # A library that warns only those who pass it tells the others that nothing changes.
        was_promised = _warnings(omitted) < _warnings(old) and not _warns_outright(omitted)
        is_same = _work(then) == _work(omitted)
        return ("unsafe", "it was the default") if was_promised and is_same else None

    @property
    def _new_defaults(self) -> dict[str, str]:
        return {name: text for each in self._new[::-1] for name, text in _defaults(each).items()}

    def _does_today(self, function: Function | None) -> bool:
        today = self._new[:1] if self._is_called_directly else []
        return function is not None and [_work(function)] == list(map(_work, today))

    def _names_it(self, decorator: ast.expr) -> bool:
        return old_code.renamed_by(decorator, self._name) != ""

    def _by_decorator(self, old: Function, new: str) -> Safety | None:
        for decorator in old.decorator_list:
            if old_code.renamed_by(decorator, self._name) == new:
                return "model" if old_code.converts(decorator, self._name) else "safe"
        return None

    def _by_hand(self, old: Function, new: str, value: ast.expr) -> Safety | None:
        """Recognise `if old is not None: new = old`, with any warnings and refusals around it."""
        name = self._name
        uses = [line for line in old_code.real_work(old) if old_code.mentions(line, name)]
        steps = [line for line in statements_in(uses) if not isinstance(line, ast.If | ast.Raise)]
        steps = [
            line for line in steps if not old_code.only_warns(line, old_code.needed_names(old))
        ]
        if not any(isinstance(it, ast.Assign) and dotted(it.targets[0]) == new for it in steps):
            return None
        if set(map(source_of, steps)) != {f"{new} = {name}"}:  # It may convert the value.
            warnings = filter(old_code.is_warning, statements_in(old.body))
            return "model" if any(new in source_of(line) for line in warnings) else None
        guards = [line.test for line in uses if isinstance(line, ast.If)]
        text, default = source_of(value), _defaults(old).get(name, "")
        if not is_literal(default) or not guards:  # No caller passes a private marker.
            return "safe"
        if text == default == self._new_defaults[new]:
            return "safe"
        if is_literal(text):
            return "safe" if outcome(guards[0], name, text) is not False else "model"
        is_exact = source_of(guards[0]) == f"{name} is not {default}"
        return "safe" if is_exact and default == self._new_defaults[new] else "unsafe"

    def _by_same_code(self, old: Function) -> NewName | None:
        """Return the new parameter with which the new code does all that the old did with this."""
        if not (self._is_called_directly and self._new):
            return None
        name, today = self._name, self._new[0]
        for new in _defaults(today).keys() - _defaults(old).keys():
            renamed = _renamed(old, name, new)
            uses = _work(renamed, new)
            if uses and uses == _work(today, new) and not _is_only_an_argument(renamed, new):
                return NewName(new, "safe" if _work(renamed) == _work(today) else "unsafe")
        return None


def _defaults(function: Function) -> dict[str, str]:
    """Return each named parameter's default as text, which is empty for a required one."""
    return {each.name: each.default for each in signature(function).named}


def _work(function: Function, about: str = "") -> list[str]:
    """Return a function's statements without its warnings, or only those `about` a name."""
    lines = old_code.real_work(old_code.without_warnings(function))
    return [ast.dump(line) for line in lines if not about or old_code.mentions(line, about)]


def _warnings(function: Function) -> int:
    return sum(map(old_code.is_warning, statements_in(function.body)))


def _warns_outright(function: Function) -> bool:
    return any(map(old_code.is_warning, function.body))


def _wrappers(function: Function) -> set[str]:
    """Return the decorators that may read the arguments too."""
    return {name for name in map(callee, function.decorator_list) if not SIGN.search(name)} - BINDS


def _reads_own_variables(function: Function) -> bool:
    return any(old_code.mentions(function, word) for word in ("locals", "vars"))


def _renamed(function: Function, old: str, new: str) -> Function:
    renamed = deepcopy(function)
    for node in _reads(renamed, old):
        node.id = new
    return renamed


def _reads(function: Function, name: str) -> Iterator[ast.Name]:
    return (node for node in ast.walk(function) if isinstance(node, ast.Name) and node.id == name)


def _is_only_an_argument(function: Function, name: str) -> bool:
    """Return whether it is only passed by position to a private helper, whose code is not seen."""
    calls = (node for node in ast.walk(function) if isinstance(node, ast.Call))
    helpers = (call for call in calls if "._" in f".{dotted(call.func)}")
    return set(_reads(function, name)) <= {value for call in helpers for value in call.args}


def _only_passes_on(function: Function, name: str) -> bool:
    """Return whether a constructor gives a keyword to its base's, by name or in `**kwargs`."""
    if function.name != "__init__" or any(
        old_code.renamed_by(decorator, name) for decorator in function.decorator_list
    ):
        return False
    calls = (node for node in ast.walk(function) if isinstance(node, ast.Call))
    bases = [call for call in calls if source_of(call.func).endswith(".__init__")]
    keywords = [keyword for call in bases for keyword in call.keywords]
    if name not in {parameter.arg for parameter in parameters_of(function.args)}:
        return any(keyword.arg is None for keyword in keywords)
    passed = {keyword.value for keyword in keywords if keyword.arg == name}
    return bool(passed) and set(_reads(function, name)) == passed
