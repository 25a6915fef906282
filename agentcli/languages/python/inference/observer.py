"""What a walk through a program reports."""

import ast
from typing import NamedTuple, Protocol

from agentcli.languages.python.inference.guards import Guards
from agentcli.languages.python.inference.members import Member
from agentcli.languages.python.inference.parameters import Arguments
from agentcli.languages.python.inference.values import Value


class Access(NamedTuple):
    """One use of `value.name`."""

    node: ast.Attribute
    owner: Value
    member: Member | None
    is_called: bool
    guards: Guards


class Import(NamedTuple):
    """One name of an import statement."""

    statement: ast.Import | ast.ImportFrom
    alias: ast.alias
    guards: Guards
    is_in_function: bool


class Observer(Protocol):
    def imported(self, clause: Import) -> Value:
        """Return the value that the clause binds. For `*`, return the module."""

    def accessed(self, access: Access) -> None: ...

    def called(
        self, node: ast.Call, callee: Value, arguments: Arguments, guards: Guards
    ) -> None: ...

    def undefined(self, node: ast.Name, guards: Guards) -> None: ...

    def guess(self, parameter: str, position: int) -> Value:
        """Return the likely value of a parameter that has no annotation."""
