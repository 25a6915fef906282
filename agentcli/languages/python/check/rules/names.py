"""Decides whether a name that a program never binds is an error."""

import re
from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct

from agentcli.base.markdown import prose_of
from agentcli.check.findings import Severity
from agentcli.check.rules import Rules
from agentcli.languages.python.api.lenders import fills_own_globals
from agentcli.languages.python.check.evidence import Evidence
from agentcli.languages.python.check.own_names import OwnNames
from agentcli.languages.python.check.program import Program
from agentcli.languages.python.check.provided_names import ANY
from agentcli.languages.python.docs.questions import requested_function

_RUNS_CODE = re.compile(r"^\s*exec\(", re.MULTILINE)


class Scope(Struct, frozen=True, dict=True):
    """What may give names to one program."""

    program: Program
    imported: Sequence[str]  # the dotted names that it imports
    question: str  # that it answers, if any
    evidence: Evidence
    own: OwnNames

    @cached_property
    def fills_globals(self) -> bool:
        return fills_own_globals(self.program.tree) or self.own.provides(ANY)

    @cached_property
    def runs_code(self) -> bool:
        return bool(_RUNS_CODE.search(self.program.text))


class UndefinedName(Struct, frozen=True):
    name: str
    line: int
    is_called: bool
    forgotten_import: str  # the statement that would bind it, if only one fits
    scope: Scope


RULES = Rules[UndefinedName, Severity | None]()  # `None` leaves it unchecked.


@RULES.add(None, "The project puts it in scope as it runs.")
def provided_by_project(use: UndefinedName) -> bool:
    return use.scope.own.provides(use.name)


@RULES.add(None, "It is not defined here, but a fragment may leave variables to its reader.")
def left_to_reader(use: UndefinedName) -> bool:
    question = use.scope.question
    if not use.scope.program.is_fragment or use.forgotten_import or use.is_called:
        return False
    # If a whole function was asked for, only what the user speaks of is given.
    is_whole = requested_function(question)[0]
    return not is_whole or use.name in re.findall(r"\w+", prose_of(question))


@RULES.add(None, "It is not defined here, but code copies names among the globals.")
def filled_globals(use: UndefinedName) -> bool:
    """Code that copies names in bulk seldom brings in a whole module without spelling it."""
    if not use.scope.fills_globals:
        return False
    return not use.forgotten_import.startswith("import ") or use.scope.own.quotes(use.name)


@RULES.add(None, "It is not defined here, but `exec`, gettext or a library may put it in scope.")
def injected_name(use: UndefinedName) -> bool:
    scope = use.scope
    if use.forgotten_import:
        return False
    if use.name == "_" or scope.runs_code:
        return True
    # In a fragment it is only a warning, which is not worth reading whole libraries for.
    return not scope.program.is_fragment and use.name in scope.evidence.built_ins_of(scope.imported)


@RULES.add(None, "The code is an indented piece of a file, whose imports are out of sight.")
def piece_of_file(use: UndefinedName) -> bool:
    return bool(use.forgotten_import) and use.scope.program.is_indented(use.line)


@RULES.add("warning", "A fragment may rely on a function that its reader has.")
def unbound_in_fragment(use: UndefinedName) -> bool:
    return use.scope.program.is_fragment and not use.forgotten_import


@RULES.add("error", "Nothing binds it.")
def never_bound(use: UndefinedName) -> bool:
    return True
