"""The project's calls of a package's functions."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from agentcli.languages.repairs import Case, Place
from agentcli.languages.typescript.packages import NodePackage
from agentcli.languages.typescript.repair import code
from agentcli.languages.typescript.repair.exports import Packages
from agentcli.languages.typescript.repair.signatures import DEFAULT
from agentcli.languages.typescript.script import Script

if TYPE_CHECKING:
    from tree_sitter import Node

_CALLS = "[(call_expression) (new_expression)] @it"
_KINDS = {
    **{kind: kind for kind in ("array", "number", "object", "spread_element", "string")},
    "arrow_function": "function",
    "function_expression": "function",
    "template_string": "string",
}
_CALLBACK = re.compile(r"cb|\w*[cC]allback|done|next")
_ERROR_FIRST = re.compile(r"(?:async )?(?:function\b[^(]*)?\(? *_?(?:er?\d?|err\w*)\b")


@dataclass(frozen=True)
class Call:
    """`promisify(f)` counts as a call of `f` with a callback."""

    script: Script
    node: Node

    @property
    def is_promisified(self) -> bool:
        """Only Node's own counts: another library's gives promises of its own kind."""
        name = self.script.written(self.node.named_children[0])[:100]
        return code.is_of_util(name, "promisify", self.script) and len(self._given) == 1

    @property
    def callee(self) -> Node:
        return self._given[0] if self.is_promisified else self.node.named_children[0]

    @property
    def arguments(self) -> list[Node]:
        return [] if self.is_promisified else self._given

    @property
    def comments(self) -> list[Node]:
        """Those among its arguments."""
        return [node for node in self._listed if node.type == "comment"]

    @property
    def kinds(self) -> tuple[str, ...]:
        """Of each argument that is written out. One that may be anything has ""."""
        return tuple(_KINDS.get(node.type, "") for node in self.arguments)

    @property
    def has_callback(self) -> bool:
        """Whether it ends with a function that takes an error first, as those of Node do."""
        last = self.script.written(self.arguments[-1]) if self.arguments else ""
        is_function = self.kinds[-1:] == ("function",)
        looks_so = _ERROR_FIRST.match(last) if is_function else _CALLBACK.fullmatch(last)
        return self.is_promisified or bool(looks_so)

    @property
    def place(self) -> Place:
        return code.place_of(self.callee, self.script)

    def is_at(self, places: Iterable[Place]) -> bool:
        """A place in the body of its callback is not in the call."""
        first, _, last, _ = self.script.span_of(self.node)
        last = self.arguments[-1].start_point.row + 1 if "function" in self.kinds[-1:] else last
        return any(
            it.path == self.script.document.name and first <= it.line <= last for it in places
        )

    @property
    def _given(self) -> list[Node]:
        return [node for node in self._listed if node.type != "comment"]

    @property
    def _listed(self) -> list[Node]:
        listed = self.node.child_by_field_name("arguments")
        return listed.named_children if listed and listed.type == "arguments" else []


@dataclass(frozen=True)
class Api:
    """A function of a package. Its declaration may have any of the names."""

    package: NodePackage
    names: tuple[str, ...]

    def __str__(self) -> str:
        return self.names[0]


def call_of(function: Node, script: Script) -> Call | None:
    """Return the call in which a node is what is called, constructed or derived from."""
    parent = function.parent
    if parent and code.is_called(function):
        return Call(script, parent)
    outer = parent.parent if parent and parent.type == "arguments" else None
    return call if outer and (call := Call(script, outer)).is_promisified else None


def calls_by_api(case: Case, packages: Packages) -> dict[Api, list[Call]]:
    """The APIs that the failure has passed through come first."""
    found: dict[Api, list[Call]] = {}
    for script in code.scripts_in(case):
        for call in (Call(script, node) for node in script.find(_CALLS)):
            if api := _api_of(call, case, packages):
                found.setdefault(api, []).append(call)
    places = case.failure.places
    return dict(sorted(found.items(), key=lambda it: not any(c.is_at(places) for c in it[1])))


def variable_for(module: str) -> str:
    """Return the name that a module is usually given, as `jwtDecode` for `jwt-decode`."""
    return re.sub(r"\W+(\w)", lambda found: found[1].upper(), module.rpartition("/")[2])


def _api_of(call: Call, case: Case, packages: Packages) -> Api | None:
    script, callee = call.script, call.callee
    root = callee
    while root.type == "member_expression":
        root = root.children[0]
    local, last = script.written(root), script.written(callee)[-200:].rpartition(".")[2]
    source = next((it for it in script.imports if local in it.bindings), None)
    if source and code.scope_of(root, script) == code.scope_of(source.node, script, local):
        module = source.module
        exported = source.bindings[local].removeprefix(module).lstrip(".")
        names = [local, variable_for(module), DEFAULT] if exported in ("", DEFAULT) else [exported]
        names = names if root == callee else [last]
    elif root != callee and call.is_at(case.failure.places):  # a method of an unknown object
        module, names = case.failure.callee, [last]
    else:
        return None
    package = packages.of(module, script.document)
    return Api(package, tuple(dict.fromkeys(names))) if package else None
