"""Compares a removed name, in the last release that had it, with its successor."""

import ast
import re

from msgspec import Struct

from agentcli.base.cache import Cache
from agentcli.base.errors import ServiceError
from agentcli.languages.python.api.api import Api, Symbol
from agentcli.languages.python.api.outline import Signature
from agentcli.languages.python.bindings import imported_names, parameters_of
from agentcli.languages.python.fixes import old_code
from agentcli.languages.python.fixes.forwarding import Forward, signature_of
from agentcli.languages.python.fixes.names import is_same_object, module_to_import, public_name
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.releases.absence import Absence
from agentcli.languages.python.syntax import Function, dotted, signature

READING_SECONDS = 10.0
_SAYS_SAME = re.compile(r"\b(?:alias|renamed|moved)\b", re.IGNORECASE)


class Succession(Struct):
    """What replaces a name. With neither `is_same` nor `forward`, it may behave differently."""

    new: str
    is_same: bool = False
    forward: Forward | None = None


def succession_of(absence: Absence, libraries: PythonLibraries) -> Succession:
    """Return a name's successor, which the old code may show even if no note names it."""
    package, version, new = absence.package, absence.history.last_seen, absence.replacement
    if not version:
        is_same = bool(_SAYS_SAME.search(absence.note)) and not absence.has_failed
        return Succession(new, is_same and not absence.missing.keyword)
    cache = Cache("successions-1")
    key = package.name, package.version, str(absence.missing), version, new
    if (found := cache.load(key, Succession)) is None:
        try:
            old_api = libraries.history.api_at(package, version, READING_SECONDS)
            old = old_api.find(absence.missing.name)
            found = _Comparison(absence, old_api, old).succession() if old else Succession(new)
        except (ServiceError, SyntaxError, RecursionError):
            return Succession(new)
        cache.store(key, found)
    return found


class _Comparison:
    def __init__(self, absence: Absence, old_api: Api, old: Symbol) -> None:
        self._absence = absence
        self._api = absence.package.api
        self._old_api = old_api
        self._old = old
        self._node = old.nodes[0]
        self._owner = old.name.rpartition(".")[0]
        self._new = _find(self._api, absence.replacement)

    def succession(self) -> Succession:
        advised, keyword = self._absence.replacement, self._absence.missing.keyword
        if keyword:
            return Succession(advised, self._renames_keyword(keyword, advised))
        if self._new and self._was_alias(self._new):
            return Succession(advised, is_same=True)
        if not advised and "." in (original := public_name(self._api, self._imported_from())):
            return Succession(original, is_same=True)
        statement = old_code.statement_of(self._node)
        if isinstance(statement, Function) and (forwarded := self._forwarded(statement)):
            return forwarded
        return Succession(advised, bool(self._new and self._is_same(statement, self._new)))

    def _renames_keyword(self, old: str, new: str) -> bool:
        node = self._node.member("__init__") if self._old.kind == "class" else self._node
        function = old_code.statement_of(node) if node else None
        return isinstance(function, Function) and old_code.renames_keyword(function, old, new)

    def _was_alias(self, new: Symbol) -> bool:
        if is_same_object(self._old, self._old_api.find(new.name)):
            return True
        targets = (node.definition.target.replace(":", ".") for node in self._old.nodes)
        names = (self._imported_from(), *targets)
        return any(is_same_object(_find(self._api, name), new) for name in names)

    def _imported_from(self) -> str:
        """Return the full name of what the old module only imported, maybe from another package."""
        owner = self._old_api.module(self._owner)
        members = owner.nodes[0].definition.members if owner else {}
        found = members.get(self._old.name.rpartition(".")[2])
        return found.target.replace(":", ".") if found and found.kind == "import" else ""

    def _is_same(self, statement: ast.stmt | None, new: Symbol) -> bool:
        """Return whether the old definition shows no difference from its successor."""
        if isinstance(statement, Function | ast.ClassDef):
            if self._old.kind != new.kind or old_code.has_own_decorator(statement, new.main):
                return False
            if self._means(old_code.wrapped_class(statement), new):
                return True
            return self._has_same_signature(new) and self._does_the_same(statement, new)
        if isinstance(statement, ast.Assign):
            today = old_code.statement_of(new.nodes[0])
            if isinstance(today, ast.Assign) and ast.dump(today.value) == ast.dump(statement.value):
                return True
            if any(self._means(name, new) for name in old_code.wrapped_names(statement)):
                return True
        getter = old_code.statement_of(self._node.module, "__getattr__")
        if isinstance(getter, Function):
            served = old_code.served_names(getter, self._node.name)
            if any(self._means(name, new, getter) for name in served):
                return True
        return self._old.kind == "value" and bool(_SAYS_SAME.search(self._absence.note))

    def _has_same_signature(self, new: Symbol) -> bool:
        old_ones, new_ones = (
            [signature_of(overload.parameters) for overload in symbol.signatures]
            for symbol in (self._old, new)
        )
        return old_ones == new_ones

    def _does_the_same(self, old: Function | ast.ClassDef, new: Symbol) -> bool:
        """Return whether the old code has only moved, is unchanged, or shows no work of its own."""
        is_in_package = self._absence.package.owns(new.name)
        if old.name == new.main.name and is_in_package and not self._old_api.find(new.name):
            return True
        today = old_code.statement_of(new.nodes[0])
        if isinstance(old, ast.ClassDef):
            return isinstance(today, ast.ClassDef) and _code(old.body) == _code(today.body)
        work = old_code.real_work(old)
        is_copy = isinstance(today, Function) and _code(work) == _code(old_code.real_work(today))
        return not work or is_copy

    def _forwarded(self, function: Function) -> Succession | None:
        """Return the succession of a function that only warned and called another."""
        value = old_code.forwarded_value(function)
        call = value if isinstance(value, ast.Call) else None
        is_property = self._old.kind == "property"
        if not value or bool(call) == is_property:
            return None
        target = self._target(dotted(call.func if call else value), function)
        new = self._new or self._api.find(public_name(self._api, target, self._owner))
        if not (new and is_same_object(self._api.find(target), new)):
            return None
        if old_code.has_own_decorator(function, new.main):
            return None
        name = new.name.removeprefix("builtins.")
        if not call:
            return Succession(name, is_same=True)
        forward = self._forward(function, call, new)
        return Succession(name, forward=forward) if forward else None

    def _target(self, name: str, function: Function) -> str:
        """Return the full name of what a function calls. A method must call its own object."""
        if self._node.parent.definition.kind != "class":
            return self._full_name(name, function)
        receiver, _, member = name.partition(".")
        first = [parameter.arg for parameter in parameters_of(function.args)[:1]]
        return f"{self._owner}.{member}" if [receiver] == first and "." not in member else ""

    def _forward(self, function: Function, call: ast.Call, new: Symbol) -> Forward | None:
        """Return `None` unless the call passes each parameter once, and else only constants."""
        if any(isinstance(part, ast.JoinedStr) for part in ast.walk(call)):
            return None
        parameters = signature(function).parameters
        if self._node.parent.definition.kind == "class":
            parameters = parameters[2:] if parameters[1:2] == ["/"] else parameters[1:]
        unused = {
            str(parameter).partition("=")[0]
            for parameter in signature_of(parameters).parameters.values()
        }
        modules, written = {}, []
        for argument in (*call.args, *call.keywords):
            keyword, value = "", ast.unparse(argument)
            if isinstance(argument, ast.keyword) and argument.arg:
                keyword, value = f"{argument.arg}=", ast.unparse(argument.value)
            if value in unused:
                unused.remove(value)
            elif not _is_literal(value):
                if not (value := public_name(self._api, self._full_name(value, function))):
                    return None
                modules[value] = module_to_import(self._api, value)
            written.append(keyword + value)
        # One of several overloads may lack a parameter, so the longest is taken.
        overloads = [overload.parameters for overload in new.signatures if _names_any(overload)]
        new_parameters = max(overloads, key=len) if overloads else None
        forward = Forward(parameters, new_parameters, f"new({', '.join(written)})", modules)
        return None if unused else forward

    def _means(self, name: str, new: Symbol, function: Function | None = None) -> bool:
        return is_same_object(self._api.find(self._full_name(name, function)), new)

    def _full_name(self, name: str, function: Function | None) -> str:
        """Return the full name of a dotted name in the old module, or "" for anything else."""
        first, dot, rest = name.partition(".")
        if not all(map(str.isidentifier, name.split("."))):
            return ""
        if function and (imported := imported_names(ast.Module([function], [])).get(first)):
            return imported + dot + rest
        if function and first in _local_names(function):
            return ""
        module, parent = self._node.module, self._node.parent
        if not function and parent is not module and first in parent.definition.members:
            return f"{self._owner}.{name}"
        definition = module.definition.members.get(first)
        if definition and definition.kind == "import":
            return definition.target.replace(":", ".") + dot + rest
        found = module.evaluate(first)
        return found.path + dot + rest if found else ""


def _find(api: Api, name: str) -> Symbol | None:
    return (api.find(name if "." in name else f"builtins.{name}")) if name else None


def _names_any(overload: Signature) -> bool:
    """Return whether a signature says more than `*args, **kwargs`."""
    return not overload.parameters or not all(text[0] in "*/" for text in overload.parameters)


def _local_names(function: Function) -> set[str]:
    stored = (node for node in ast.walk(function) if isinstance(node, ast.Name))
    names = {node.id for node in stored if isinstance(node.ctx, ast.Store)}
    return names | {parameter.arg for parameter in parameters_of(function.args)}


def _code(body: list[ast.stmt]) -> list[str]:
    return [ast.dump(line) for line in body]


def _is_literal(text: str) -> bool:
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return False
    return True
