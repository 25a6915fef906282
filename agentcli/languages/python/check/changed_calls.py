"""Finds the calls whose meaning differs between two versions of a library."""

import ast
import re

from agentcli.base.errors import ServiceError
from agentcli.base.text import listed
from agentcli.check.findings import Severity
from agentcli.check.fix import Fix
from agentcli.languages.python.api.api import Api, Symbol
from agentcli.languages.python.check.evidence import Evidence, text_of
from agentcli.languages.python.check.missing import HISTORY_SECONDS
from agentcli.languages.python.check.recorder import Recorder
from agentcli.languages.python.check.rules import excuses
from agentcli.languages.python.check.targets import Target
from agentcli.languages.python.fixes.arguments import SignatureChange, keyword_fix, positional_fix
from agentcli.languages.python.fixes.drift import defaults_differ
from agentcli.languages.python.fixes.old_code import statement_of
from agentcli.languages.python.inference.guards import Guards
from agentcli.languages.python.inference.values import Class
from agentcli.languages.python.releases.history import MissingName
from agentcli.languages.python.syntax import callee, source_of, strings

# A decorator that lets keyword-only parameters be passed by position for a while.
_IS_LENIENT = re.compile(r"positional|keyword_only|nonkeyword")


class ChangedCalls:
    def __init__(self, evidence: Evidence, recorder: Recorder) -> None:
        self._evidence = evidence
        self._recorder = recorder
        self._changes: dict[tuple[str, bool], SignatureChange | None] = {}

    def check(self, node: ast.Call, target: Target, active: Guards) -> bool:
        """Record what an upgrade does to a call. Return whether its positions are at fault."""
        self._check_values(node, target)
        self._check_announced(node, target)
        if not (change := self._change_of(target)):
            return False
        self._check_defaults(node, target, change)
        moved = change.moved_arguments(node)
        if moved and not _is_passed_on(moved[0], change):
            self._report_moved(node, target, change, active)
            return True
        return False

    def check_unpacked(self, value: ast.expr, target: Target) -> None:
        """List `**options`, if the function has lost a keyword."""
        change = self._change_of(target)
        if lost := sorted(change.old.keys() - change.new.keys()) if change else []:
            reason = f"It no longer takes {listed(lost, 4)}, and the keys are not known."
            self._recorder.unknown(value, f"{target.symbol.name}(**…)", reason)

    def has_lost(self, target: Target, keyword: str) -> bool:
        """Return whether a parameter has left the signature, and all of its module's code too."""
        change = self._change_of(target)
        is_gone = change and keyword in change.old and keyword not in change.new
        return bool(is_gone) and not re.search(rf"\b{keyword}\b", text_of(target.functions[0]))

    def keyword_fix(self, node: ast.keyword, target: Target) -> Fix | None:
        change, program = self._change_of(target), self._recorder.program
        return keyword_fix(change, node, program) if change and node in program.parents else None

    def fix_from_history(self, node: ast.Call, target: Target) -> Fix | None:
        """Adapt a call to today's signature, from the last release that took its arguments."""
        history, package = self._evidence.libraries.history, target.package
        today, count = target.symbol.implementation, len(node.args) - _is_unbound(target)
        if not (package and today) or today.takes_positional(count):
            return None
        missing = MissingName(target.symbol.name, places=count)
        seconds = 0 if package.name in self._evidence.failed_histories else HISTORY_SECONDS
        try:
            version = history.trace(package, missing, seconds).last_seen
            api = history.api_at(package, version, seconds) if version else None
            change = _change_since(api, target) if api else None
        except ServiceError:  # The error stands without its fix.
            return None
        program = self._recorder.program
        return positional_fix(change, node, program) if change else None

    def _change_of(self, target: Target) -> SignatureChange | None:
        key, earlier = (target.symbol.name, _is_unbound(target)), self._evidence.earlier
        if earlier and key not in self._changes:
            self._changes[key] = _change_since(earlier.api, target)
        return self._changes.get(key)

    def _report_moved(
        self, node: ast.Call, target: Target, change: SignatureChange, active: Guards
    ) -> None:
        moved = change.moved_arguments(node)
        index, name = moved[0], target.symbol.name
        old, origin = change.old_places[index], target.package.origin if target.package else ""
        severity: Severity = "warning"
        if _is_tolerated(moved, target, change):
            kind, what = "deprecated", "deprecates passing it by position"
        else:
            place = excuses.Place(active, target.certainty, self._recorder.program.is_fragment)
            severity = severity if excuses.RULES.first(place) else "error"
            kind, what = "argument-count", "has no such parameter"
            if index < len(change.new_places):
                kind, what = "changed-binding", f"takes it for `{change.new_places[index]}`"
            elif new := change.successor(old):
                what = f"takes it only as {new}="
        message = f"Argument {index + 1} of {name} was `{old}`, but {origin} {what}."
        fix = positional_fix(change, node, self._recorder.program)
        self._recorder.finding(
            node.func, name, kind, severity, message, target.package, target.symbol, fix
        )

    def _check_announced(self, node: ast.Call, target: Target) -> None:
        """Warn where a decorator names the parameter from which on only keywords will do."""
        function, package = target.functions[0], target.package
        is_moved = self._evidence.earlier and package and package in self._evidence.pinned
        if not (is_moved and any(map(_IS_LENIENT.search, function.definition.decorators))):
            return
        decorators = getattr(statement_of(function), "decorator_list", ())
        named = {
            text for it in decorators if _IS_LENIENT.search(callee(it)) for text in strings(it)
        }
        passed = [each.name for each in target.signatures[0].parameters[: len(node.args)]]
        if package and (first := next((it for it in passed if it in named), "")):
            name = target.symbol.name
            message = f"Argument {passed.index(first) + 1} of {name} is `{first}`, but "
            message += f"{package.origin} deprecates passing it by position."
            self._recorder.finding(node.func, name, "deprecated", "warning", message, package)

    def _check_values(self, node: ast.Call, target: Target) -> None:
        """List each literal whose parameter has another type now, or has lost an overload."""
        earlier, symbol = self._evidence.earlier, target.symbol
        if not earlier or target.package not in self._evidence.pinned:
            return
        old = earlier.api.find(symbol.name) or earlier.api.find(symbol.main.path)
        given: dict[int | str, ast.expr] = dict(enumerate(node.args))
        for key, value in (given | {each.arg or "": each.value for each in node.keywords}).items():
            if old and isinstance(value, ast.Constant | ast.JoinedStr):
                before, now = _types_of(old, key), _types_of(symbol, key)
                if now and before != now and not all(_admits(each, value) for each in now):
                    name = f"{symbol.name}({source_of(value)[:30]})"
                    reason = "Its parameter has changed, and only running shows if it takes this."
                    self._recorder.unknown(value, name, reason)

    def _check_defaults(self, node: ast.Call, target: Target, change: SignatureChange) -> None:
        given = {*change.old_places[: len(node.args)], *(each.arg for each in node.keywords)}
        if None in given or any(isinstance(argument, ast.Starred) for argument in node.args):
            return
        changes = [
            f"{name}={change.new[name].default} (it was {old.default})"
            for name, old in change.old.items()
            if name in change.new and name not in given and defaults_differ(old, change.new[name])
        ]
        if changes and (package := target.package):
            name = target.symbol.name
            message = f"In {package.origin}, {name} defaults to {listed(changes, 4)}."
            self._recorder.finding(node.func, name, "changed-default", "warning", message, package)


def _change_since(old_api: Api, target: Target) -> SignatureChange | None:
    symbol, new = old_api.find(target.symbol.name), target.symbol.implementation
    old = symbol.implementation if symbol else None
    if not (symbol and old and new) or old.parameters == new.parameters:
        return None
    if _is_unbound(target):
        old, new = old.with_self(), new.with_self()
    return SignatureChange(old, new, lambda: (symbol, target.symbol))


def _is_unbound(target: Target) -> bool:
    """Return whether a method is called on its class, so that the first argument is `self`."""
    decorators = {*target.functions[0].definition.decorators}
    return isinstance(target.receiver, Class) and not decorators & {"classmethod", "staticmethod"}


def _is_passed_on(index: int, change: SignatureChange) -> bool:
    """Return whether an argument now goes into `*args`, whose meaning is not known."""
    has_rest = any(each.kind == "*" for each in change.new.values())
    return has_rest and index >= len(change.new_places)


def _is_tolerated(moved: list[int], target: Target, change: SignatureChange) -> bool:
    """Return whether a decorator still hands these arguments to their old parameters."""
    decorators = target.functions[0].definition.decorators
    order = list(change.new)
    is_in_order = all(order[index : index + 1] == [change.old_places[index]] for index in moved)
    return is_in_order and any(map(_IS_LENIENT.search, decorators))


def _types_of(function: Symbol, key: int | str) -> set[str]:
    """Return the annotations of a parameter, given by its place or its name, in all overloads."""
    views = (Symbol(function.name, (node,)) for node in function.nodes)
    return {
        parameter.annotation
        for view in views
        for signature in view.signatures
        for place, parameter in enumerate(signature.parameters)
        if parameter.annotation and key in (place, parameter.starred_name)
    }


def _admits(annotation: str, literal: ast.Constant | ast.JoinedStr) -> bool:
    """A flag that has gained other values may have changed its meaning too."""
    value = getattr(literal, "value", "")
    kind = "None" if value is None else type(value).__name__
    if isinstance(value, bool):
        return annotation in ("bool", "Any")
    return bool(re.search(rf"\b(?:{kind}|Any|object)\b", annotation))
