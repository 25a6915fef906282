"""A call of an answer's functions. Code that is only defined shows no fault when it is run."""

import ast
from collections.abc import Generator

from agentcli.agent import prompts
from agentcli.agent.events import Event, Running
from agentcli.agent.replies import Replies
from agentcli.errors import ServiceError
from agentcli.library.aliases import spelt_out
from agentcli.messages import Message
from agentcli.verify.documents import Document
from agentcli.verify.program import Program

MAX_TOKENS = 250
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def uncalled(program: Program) -> set[str]:
    """Its definitions, if its own statements use none of them."""
    defined = {it.name for it in program.tree.body if isinstance(it, _Definition)}
    statements = [it for it in program.tree.body if not isinstance(it, _Definition)]
    return set() if defined & _names_in(statements) else defined


def example_for(text: str, names: set[str], replies: Replies) -> Generator[Event, None, str]:
    """Nothing, if the model gives none that uses them."""
    yield Running("Writing a call to try the code with")
    turns = Message("assistant", text), Message("user", prompts.write_call(sorted(names)))
    try:
        written = replies.aside("```python\n" if replies.can_continue else "", turns, MAX_TOKENS)
    except ServiceError:  # The answer stands without an example.
        return ""
    tree = Program(Document("example", written, "markdown")).tree
    kept = [it for it in tree.body if not _hides(it, names)]
    used = _names_in(kept)
    modules = {it: full for it in sorted(used) if (full := spelt_out(it)) != it and full.islower()}
    imports = [f"import {full} as {name}" for name, full in modules.items()]
    return "\n".join([*imports, *map(ast.unparse, kept)]) if names & used else ""


def _hides(statement: ast.stmt, names: set[str]) -> bool:
    """The answer's own function must be the one that is called."""
    if isinstance(statement, ast.ImportFrom):
        return any(alias.name in names for alias in statement.names)
    return isinstance(statement, _Definition) and statement.name in names


def _names_in(statements: list[ast.stmt]) -> set[str]:
    return {it.id for each in statements for it in ast.walk(each) if isinstance(it, ast.Name)}
