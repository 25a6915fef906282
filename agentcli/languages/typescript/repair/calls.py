"""The project's calls of a package's functions."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from agentcli.languages.repairs import Case
from agentcli.languages.typescript.packages import NodePackage
from agentcli.languages.typescript.repair import code
from agentcli.languages.typescript.repair.exports import Packages
from agentcli.languages.typescript.repair.signatures import DEFAULT
from agentcli.languages.typescript.script import Script

if TYPE_CHECKING:
    from tree_sitter import Node

_CALLS = "[(call_expression) (new_expression)] @it"
_FUNCTIONS = ("arrow_function", "function_expression")
_CALLBACK = re.compile(r"cb|\w*[cC]allback|done|next")
_ERROR_FIRST = re.compile(r"(?:async )?(?:function\b[^(]*)?\(? *_?(?:e|er|err\w*)\b")


@dataclass(frozen=True)
class Call:
    script: Script
    node: Node

    @property
    def callee(self) -> Node:
        return self.node.named_children[0]

    @property
    def arguments(self) -> list[Node]:
        listed = self.node.child_by_field_name("arguments")
        is_plain = listed and listed.type == "arguments"  # and not a template
        nodes = listed.named_children if listed and is_plain else []
        return [node for node in nodes if node.type != "comment"]

    @property
    def kinds(self) -> tuple[str, ...]:
        """Of each argument: function, object, spread_element, or "" if it may be anything."""
        kinds = ("function" if it.type in _FUNCTIONS else it.type for it in self.arguments)
        return tuple(it if it in ("function", "object", "spread_element") else "" for it in kinds)

    @property
    def has_callback(self) -> bool:
        """Whether it ends with a function that takes an error first, as those of Node do."""
        last = self.script.written(self.arguments[-1]) if self.arguments else ""
        is_function = self.kinds[-1:] == ("function",)
        return bool(_ERROR_FIRST.match(last) if is_function else _CALLBACK.fullmatch(last))

    def is_on_way_to(self, case: Case) -> bool:
        first, _, last, _ = self.script.span_of(self.node)
        places = (it for it in case.failure.places if it.path == self.script.document.name)
        body = self.arguments[-1].start_point.row + 1 if "function" in self.kinds[-1:] else last
        return any(first <= place.line <= body for place in places)


@dataclass(frozen=True)
class Api:
    """A function of a package. Its declaration may have any of the names."""

    package: NodePackage
    names: tuple[str, ...]

    def __str__(self) -> str:
        return self.names[0]


def calls_by_api(case: Case, packages: Packages) -> dict[Api, list[Call]]:
    """The APIs that the failure has passed through come first."""
    found: dict[Api, list[Call]] = {}
    for script in code.scripts_in(case):
        for call in (Call(script, node) for node in script.find(_CALLS)):
            if api := _api_of(call, case, packages):
                found.setdefault(api, []).append(call)
    return dict(sorted(found.items(), key=lambda it: not any(c.is_on_way_to(case) for c in it[1])))


def _api_of(call: Call, case: Case, packages: Packages) -> Api | None:
    script, root = call.script, call.callee
    while root.type == "member_expression":
        root = root.children[0]
    local, last = script.written(root), script.written(call.callee)[-200:].rpartition(".")[2]
    source = next((it for it in script.imports if local in it.bindings), None)
    if source and code.scope_of(root, script) == code.scope_of(source.node, script, local):
        exported = source.bindings[local].removeprefix(source.module).lstrip(".")
        own = variable_for(source.module)
        names = [local, own, DEFAULT] if exported in ("", DEFAULT) else [exported]
        names = names if root == call.callee else [last]
        module = source.module
    elif root != call.callee and call.is_on_way_to(case):  # a method of an object of unknown type
        module, names = case.failure.callee, [last]
    else:
        return None
    package = packages.of(module, script.document)
    return Api(package, tuple(dict.fromkeys(names))) if package else None


def variable_for(module: str) -> str:
    """Return the name that a module is usually given, as `jwtDecode` for `jwt-decode`."""
    return re.sub(r"\W+(\w)", lambda found: found[1].upper(), module.rpartition("/")[2])
