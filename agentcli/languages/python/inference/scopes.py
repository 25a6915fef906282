"""The variables of a module, class or function, and what is known of each at one point."""

from __future__ import annotations

from typing import Literal

from agentcli.languages.python.inference.values import Value, join

Variables = dict[str, Value]


class Scope:
    """An `inline` scope is a comprehension or a lambda, which runs where it stands."""

    def __init__(
        self,
        kind: Literal["module", "class", "function", "inline"],
        names: set[str],
        parent: Scope | None = None,
    ) -> None:
        self.kind = kind
        self.names = names  # all that it binds anywhere
        self.parent = parent
        self.current: Variables = {}
        self.overall: Variables = {}  # all values joined, for the functions inside it
        self.untyped: set[str] = set()  # dotted names whose class was tested or changed

    def bind(self, name: str, value: Value) -> None:
        self.current[name] = value
        self.overall[name] = join((self.overall[name], value)) if name in self.overall else value

    def look_up(self, name: str) -> tuple[bool, Value]:
        """Return whether any scope in reach binds the name, and its value."""
        scope: Scope | None = self
        has_ended = False  # A function runs after the scope around it has assigned its variables.
        is_visible = True  # A class's variables are hidden from the functions inside it.
        while scope:
            if name in scope.names and (is_visible or scope.kind != "class"):
                variables = scope.overall if has_ended else scope.current
                if name in variables or scope.kind != "class":
                    return True, variables.get(name)
            has_ended |= scope.kind == "function"
            is_visible = False
            scope = scope.parent
        return False, None

    def binds(self, name: str) -> bool:
        """Return whether the name is bound here or around here, at any point."""
        return name in self.names or (self.parent is not None and self.parent.binds(name))

    def forget(self, names: set[str]) -> None:
        """Treat these variables as unknown, since a loop or a handler may see any value."""
        for name in names.intersection(self.current):
            self.current[name] = None


def merge(branches: list[Variables]) -> Variables:
    """Return the variables after branches meet."""
    merged = branches[0]
    for branch in branches[1:]:
        for name, value in branch.items():
            if merged.setdefault(name, value) is not value:
                merged[name] = join((merged[name], value))
    return merged
