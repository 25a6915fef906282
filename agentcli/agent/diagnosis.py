"""What a model needs to know of the user's failing tests: the cause and the signatures."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from agentcli.errors import UsageError
from agentcli.sandbox.failures import in_brief, places_in
from agentcli.sandbox.runner import ANSWER_FILE
from agentcli.sandbox.watch import Finished
from agentcli.tools.base import Context
from agentcli.verify.documents import Document
from agentcli.verify.program import Program
from agentcli.workspace.access import Workspace
from agentcli.workspace.walk import walk

MAX_SIGNATURES = 2
MAX_SEARCHED_FILES = 2000
_IMPORTS_ANSWER = re.compile(r"^\s*(?:from|import) answer\b", re.MULTILINE)


def explain(done: Finished, context: Context, code: str = "") -> str:
    """`code` is what the tests imported as `answer`."""
    brief = in_brief(done.output)
    if done.stopped:
        return f"{brief}\nStopped: {done.stopped}.".lstrip()
    signatures = []
    if places := list(places_in(brief)):
        name, line = places[-1]
        text = code if code and name == ANSWER_FILE else text_of(context.workspace, name)
        signatures = list(islice(_signatures(context, text, line), MAX_SIGNATURES))
    return "\n".join([brief or f"Exit code {done.code}.", *signatures])


def names_answer(command: str) -> bool:
    return bool(re.search(r"\banswer\b", command))


def uses_answer(command: str, workspace: Workspace) -> bool:
    files = islice((it for it in walk(workspace.root) if it.suffix == ".py"), MAX_SEARCHED_FILES)
    return names_answer(command) or any(
        _IMPORTS_ANSWER.search(text_of(workspace, str(path))) for path in files
    )


def _signatures(context: Context, text: str, line: int) -> Iterator[str]:
    program = Program(Document("", text, "python"))
    for call in (it for it in program.nodes if isinstance(it, ast.Call)):
        name = program.full_name(call.func) if call.lineno <= line <= (call.end_lineno or 0) else ""
        package = context.library.owner_of(name) if name else None
        symbol = package.api.find(name) if package and name else None
        if package and symbol and (signature := package.entry(symbol).brief_signature()):
            yield f"The real signature: {signature}"


def text_of(workspace: Workspace, name: str) -> str:
    with suppress(UsageError):
        return workspace.glance(workspace.resolve(name))
    return ""
