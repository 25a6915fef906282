"""Compares a removed name, in the last release that had it, with its successor."""

import ast
import re
from collections.abc import Sequence

from msgspec import Struct

from agentcli.base.cache import Cache
from agentcli.base.errors import ServiceError
from agentcli.languages.python.api.api import Api, Symbol
from agentcli.languages.python.api.signature import Signature
from agentcli.languages.python.bindings import parameters_of
from agentcli.languages.python.fixes import old_code
from agentcli.languages.python.fixes.decorators import acting_decorators
from agentcli.languages.python.fixes.drift import has_changed_kind, with_old_defaults
from agentcli.languages.python.fixes.fit import Form, form_of
from agentcli.languages.python.fixes.forwarding import Forward, is_literal
from agentcli.languages.python.fixes.inlining import Expression, portable
from agentcli.languages.python.fixes.names import is_same_object, module_to_import, public_name
from agentcli.languages.python.fixes.old_copies import is_in_old_copy
from agentcli.languages.python.fixes.stripping import bare
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.releases.absence import Absence
from agentcli.languages.python.releases.history import NameHistory
from agentcli.languages.python.releases.successors import successor
from agentcli.languages.python.syntax import Function, dotted, signature

_SAYS_SAME = re.compile(r"\b(?:alias|renamed|moved)\b", re.IGNORECASE)


class Succession(Struct):
    """What replaces a name. With neither `is_same` nor `forward`, it may behave differently."""

    new: str
    is_same: bool = False
    forward: Forward | None = None
    body: Expression | None = None  # all that the old function did, if that was no plain call
    forms: tuple[Form | None, Form | None] = (None, None)  # of the old name and of the new
    drops_result: bool = False  # The old function did not return what the new one does.
    is_wider: bool = False  # The old class was an empty subclass of the new one.
    is_apart: bool = False  # It is in a copy of the old library, which does not mix with the new.
    is_only_namesake: bool = False  # Nothing but its name points to it.
    signature: Signature | None = None  # the old one, if only a keyword is missing


def succession_of(absence: Absence, libraries: PythonLibraries) -> Succession:
    """Return a name's successor, which the old code may show even if no note names it."""
    package, version, new = absence.package, absence.history.last_seen, absence.replacement
    if not version:
        return _by_note(absence)
    cache = Cache("successions-11")
    key = package.build, str(absence.missing), version, new
    if (found := cache.load(key, Succession)) is None:
        try:
            old_api = last_api(absence, libraries)
            old = old_api.find(absence.missing.name)
            comparison = _Comparison(absence, libraries, old_api, old) if old else None
            found = comparison.succession() if comparison else _by_note(absence)
        except (ServiceError, SyntaxError, RecursionError):
            return Succession(new)
        if package.is_published:  # Any other may be edited in place.
            cache.store(key, found)
    return found


def last_api(absence: Absence, libraries: PythonLibraries) -> Api:
    """Return the last release with the name. That is today's, if the name is only deprecated."""
    package, version = absence.package, absence.history.last_seen
    if version == package.version:
        return package.api
    return libraries.history.api_at(package, version, old_code.READING_SECONDS)


def _by_note(absence: Absence) -> Succession:
    """Without the old definition, only the library's word says that a name is the same."""
    if absence.missing.keyword or not (new := _find(absence.package.api, absence.replacement)):
        return Succession(absence.replacement)
    is_same = bool(_SAYS_SAME.search(absence.note)) and not absence.has_failed
    return Succession(absence.replacement, is_same, forms=(None, form_of(new)))


class _Comparison:
    def __init__(
        self, absence: Absence, libraries: PythonLibraries, old_api: Api, old: Symbol
    ) -> None:
        self._libraries = libraries
        self._package = absence.package
        self._absence = absence
        self._api = absence.package.api
        self._old_api = old_api
        self._old = old
        self._node = old.nodes[0]
        self._owner = old.name.rpartition(".")[0]
        self._new = _find(self._api, absence.replacement)

    def succession(self) -> Succession:
        advised = self._absence.replacement
        if self._absence.missing.keyword:
            return Succession(advised, signature=self._old.implementation)
        found = self._successor(advised)
        if not (new := _find(self._api, found.new)):
            return found
        old, now = found.forms = form_of(self._old), form_of(new)
        found.is_wider = bool(old_code.wrapped_class(old_code.statement_of(self._node)))
        if self._old.kind != "module" and self._package.owns(new.name):
            found.is_apart = is_in_old_copy(new.name, self._old.name, self._api, self._old_api)
        if found.is_same or found.forward:
            earlier = self._old_api.find(new.name) if found.forward else None
            then = form_of(earlier) if earlier else now if found.forward else old
            if has_changed_kind(then, now):
                return Succession(found.new, forms=found.forms)
            found.forward = with_old_defaults(found.forward, then, now)
        elif not self._is_advised:
            found.is_only_namesake = True
        return found

    @property
    def _is_advised(self) -> bool:
        """Whether a note names the replacement, which may also be a namesake that is now nearby."""
        absence = self._absence
        notes = [absence.note, absence.history.note]
        return bool(successor(self._package, absence.missing, notes, NameHistory()))

    def _successor(self, advised: str) -> Succession:
        if self._new and self._was_alias(self._new):
            return Succession(advised, is_same=True)
        if not advised and "." in (original := public_name(self._api, self._imported_from())):
            return Succession(original, is_same=True)
        statement = old_code.statement_of(self._node)
        if isinstance(statement, Function) and (forwarded := self._forwarded(statement)):
            return forwarded
        if self._new and self._is_same(statement, self._new):
            return Succession(advised, is_same=True)
        if isinstance(statement, Function) and (body := self._body(statement)):
            return Succession(advised, body=body)
        getter = old_code.statement_of(self._node.module, "__getattr__")
        if isinstance(getter, Function) and (
            text := old_code.served_literal(getter, self._node.name)
        ):
            return Succession(advised, body=Expression(text, {}))
        if not advised:
            return self._twin(statement) or self._moved(statement)
        return Succession(advised)

    def _twin(self, statement: ast.stmt | None) -> Succession | None:
        """After `a = b = 1`, return `b`. It may have become the member of an enum since."""
        owner = self._api.find(self._owner)
        if not (isinstance(statement, ast.Assign) and statement.targets[1:] and owner):
            return None
        homes = [owner, *(each for each in map(owner.member, owner.names()) if each)]
        for name in map(dotted, statement.targets):
            for twin in filter(None, (home.member(name) for home in homes if home.kind != "value")):
                today = old_code.statement_of(twin.nodes[0]) if twin.kind == "value" else None
                if isinstance(today, ast.Assign) and _code([today.value]) == _code(
                    [statement.value]
                ):
                    return Succession(twin.name, is_same=True)
        return None

    def _moved(self, statement: ast.stmt | None) -> Succession:
        """Return the same definition under the same name, if the package has it elsewhere."""
        if self._node.parent.definition.kind == "class" or self._old.kind == "module":
            return Succession("")
        leaf = self._old.name.rpartition(".")[2]
        names = (entry.name for _, entry in self._libraries.index_of(self._package).named(leaf))
        found = [
            symbol
            for symbol in filter(None, map(self._api.find, names))
            if symbol.name.endswith(f".{leaf}") and symbol.main.parent.definition.kind == "module"
            if self._old.kind in (symbol.kind, "value") and not symbol.deprecated
        ]
        if len({symbol.main.path for symbol in found}) != 1:
            return Succession("")
        new = found[0]
        is_same = self._was_alias(new) or self._is_same(statement, new)
        is_alike = self._old.kind == new.kind != "value" and self._has_same_signature(new)
        return Succession(new.name if is_same or is_alike else "", is_same)

    def _body(self, function: Function) -> Expression | None:
        value = old_code.forwarded_value(function)
        is_plain = self._old.kind == "function" and isinstance(function, ast.FunctionDef)
        returns = isinstance(function.body[-1], ast.Return)
        if not (value and is_plain and returns) or acting_decorators(function, self._node.module):
            return None
        names = {parameter.arg for parameter in parameters_of(function.args)}
        body = portable(value, names, self._api, lambda name: self._full_name(name, function))
        return body and Expression(body.text, body.modules, signature(function))

    def _has_own_decorator(self, old: Function | ast.ClassDef, new: Symbol) -> bool:
        shared = {name.rpartition(".")[2] for name in new.main.definition.decorators}
        return bool(acting_decorators(old, self._node.module) - shared)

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
        if self._old.kind == new.kind == "module":  # A check confirms each name that is used.
            then = self._old_api.find(new.name)
            shared = set(self._old.names()) & set(new.names())
            pairs = ((self._old.member(name), then.member(name)) for name in shared if then)
            return bool(shared) and all(is_same_object(old, other) for old, other in pairs if other)
        if isinstance(statement, Function | ast.ClassDef):
            if self._old.kind != new.kind or self._has_own_decorator(statement, new):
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
            [overload.without_types() for overload in symbol.signatures]
            for symbol in (self._old, new)
        )
        return old_ones == new_ones

    def _does_the_same(self, old: Function | ast.ClassDef, new: Symbol) -> bool:
        """Return whether the old code has only moved, or is unchanged, or both are compiled."""
        is_new = self._package.owns(new.name) and not self._old_api.find(new.name)
        today = old_code.statement_of(new.nodes[0])
        if is_new and old.name == new.main.name:
            return bool(_SAYS_SAME.search(self._absence.note)) or _has_same_code(old, today)
        if isinstance(old, ast.ClassDef):
            return isinstance(today, ast.ClassDef) and _code(old.body) == _code(today.body)
        work = old_code.real_work(old)
        return _code(work) == _code(
            old_code.real_work(today) if isinstance(today, Function) else []
        )

    def _forwarded(self, function: Function) -> Succession | None:
        """Return the succession of a function that only warned and called another."""
        value = old_code.forwarded_value(function)
        call = value if isinstance(value, ast.Call) else None
        is_property = self._old.kind == "property"
        if not value or bool(call) == is_property:
            return None
        target = self._target(dotted(call.func if call else value), function)
        new = self._new or self._api.find(public_name(self._api, target, self._owner))
        if not (new and self._is_called(target, new)):
            return None
        if self._has_own_decorator(function, new):
            return None
        name = new.name.removeprefix("builtins.")
        if not call:
            return Succession(name, is_same=True)
        forward = self._forward(function, call, new)
        drops_result = _drops_result(function, old_code.statement_of(new.nodes[0]))
        return Succession(name, forward=forward, drops_result=drops_result) if forward else None

    def _is_called(self, name: str, new: Symbol) -> bool:
        """Return whether a full name means `new`, today or in the old release's layout."""
        then = self._old_api.find(name), self._old_api.find(new.name)
        return is_same_object(self._api.find(name), new) or is_same_object(*then)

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
        old = signature(function)
        if self._node.parent.definition.kind == "class":
            old = old.without_self()
        unused = {parameter.starred_name for parameter in old.parameters}
        modules, written = {}, []
        for argument in (*call.args, *call.keywords):
            keyword, value = "", ast.unparse(argument)
            if isinstance(argument, ast.keyword) and argument.arg:
                keyword, value = f"{argument.arg}=", ast.unparse(argument.value)
            if value in unused:
                unused.remove(value)
            elif not is_literal(value):
                if not (value := public_name(self._api, self._full_name(value, function))):
                    return None
                modules[value] = module_to_import(self._api, value)
            written.append(keyword + value)
        # One of several overloads may lack a parameter, so the longest is taken.
        overloads = [overload for overload in new.signatures if not overload.is_opaque]
        longest = max(overloads, key=lambda overload: len(overload.parameters), default=None)
        forward = Forward(old, longest, f"new({', '.join(written)})", modules)
        return None if unused else forward

    def _means(self, name: str, new: Symbol, function: Function | None = None) -> bool:
        return is_same_object(self._api.find(self._full_name(name, function)), new)

    def _full_name(self, name: str, function: Function | None) -> str:
        """Return the full name of a dotted name in the old module, or "" for anything else."""
        first, dot, rest = name.partition(".")
        if not all(map(str.isidentifier, name.split("."))):
            return ""
        module, parent = self._node.module, self._node.parent
        if function and (imported := old_code.inner_imports(function, module).get(first)):
            return imported + dot + rest
        if function and first in _local_names(function):
            return ""
        if not function and parent is not module and first in parent.definition.members:
            return f"{self._owner}.{name}"
        start = old_code.global_name(module, first)
        return start and start + dot + rest


def _find(api: Api, name: str) -> Symbol | None:
    return (api.find(name if "." in name else f"builtins.{name}")) if name else None


def _has_same_code(old: ast.stmt | None, new: ast.stmt | None) -> bool:
    if isinstance(old, Function | ast.ClassDef) and isinstance(new, Function | ast.ClassDef):
        return _code(bare(old).body) == _code(bare(new).body)
    return False


def _drops_result(old: Function, new: ast.stmt | None) -> bool:
    if old_code.is_generator(old) or isinstance(old_code.real_work(old)[-1], ast.Return):
        return False
    return not isinstance(new, Function) or any(
        isinstance(node, ast.Return) and node.value for node in old_code.own_nodes(new)
    )


def _local_names(function: Function) -> set[str]:
    stored = (node for node in ast.walk(function) if isinstance(node, ast.Name))
    names = {node.id for node in stored if isinstance(node.ctx, ast.Store)}
    return names | {parameter.arg for parameter in parameters_of(function.args)}


def _code(body: Sequence[ast.AST]) -> list[str]:
    return [ast.dump(line) for line in body]
