"""Merges what the branches of an `if` or a `try` define. Often only running tells which counts."""

import ast
import sys

from agentcli.languages.python.api.outline import Definition
from agentcli.languages.python.syntax import dotted, static_outcome

Block = list[ast.stmt]


def branches_of(
    statement: ast.If | ast.Try | ast.With, version: tuple[int, int]
) -> tuple[Block, list[Block], bool]:
    """Return the likeliest branch, the others, and whether it is sure that the first one runs."""
    if not isinstance(statement, ast.If):
        main = [*statement.body, *getattr(statement, "orelse", [])]
        main += getattr(statement, "finalbody", [])
        others = [handler.body for handler in getattr(statement, "handlers", [])]
        return main, others, not others
    outcome = static_outcome(statement.test, version, sys.platform)
    both = [statement.body, statement.orelse]
    main, other = reversed(both) if outcome is False else both
    # Code for another platform may use that platform's names, so they count too.
    is_by_version = static_outcome(statement.test, version) is not None
    return main, [] if is_by_version else [other], outcome is not None


def is_for_type_checkers(statement: ast.stmt) -> bool:
    test = getattr(statement, "test", None)
    return dotted(test.operand if isinstance(test, ast.UnaryOp) else test).endswith("TYPE_CHECKING")


def add_rival(first: Definition, other: Definition, statement: ast.stmt) -> None:
    """Note on a definition that `other` may be in force in its place."""
    is_stand_in = other.kind == "value" and not (
        other.target or (other.type and first.kind != "value" and isinstance(statement, ast.If))
    )
    if first is other or is_stand_in:  # such as `None` for what is not available
        return
    if first.kind != "import":
        first.has_rival = True
    elif isinstance(statement, ast.Try):
        first.fallback = other.target if other.kind == "import" else first.fallback
    elif not is_for_type_checkers(statement):
        first.has_rival |= other.kind != "import" or other.has_rival
        if other.kind == "import":
            first.rival_targets += (other.target, *other.rival_targets)
