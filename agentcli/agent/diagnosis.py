"""What a model needs to know of the user's failing tests: the cause, the code, the signatures."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from agentcli.editing.drafts import is_test
from agentcli.errors import UsageError
from agentcli.sandbox.failures import in_brief, places_in
from agentcli.sandbox.runner import ANSWER_FILE
from agentcli.sandbox.watch import Finished
from agentcli.tools.base import Context
from agentcli.verify.documents import Document
from agentcli.verify.program import Program
from agentcli.workspace.access import Workspace
from agentcli.workspace.walk import walk

MAX_SUSPECTS = 2
MAX_SIGNATURES = 2
MAX_SEARCHED_FILES = 2000
_IMPORTS_ANSWER = re.compile(r"^\s*(?:from|import) answer\b", re.MULTILINE)


def explain(done: Finished, context: Context, code: str = "") -> str:
    """`code` is what the tests imported as `answer`."""
    brief = in_brief(done.output)
    if done.stopped:
        return f"{brief}\nStopped: {done.stopped}.".lstrip()
    signatures = []
    for name, line in list(places_in(brief))[-1:]:
        text = code if code and name == ANSWER_FILE else _read(context.workspace, name)
        signatures = list(islice(_signatures(context, text, line), MAX_SIGNATURES))
    return "\n".join([brief or f"Exit code {done.code}.", *signatures])


def suspects(failure: str, workspace: Workspace) -> list[Path]:
    """The project's files in the traceback, or else those that the failing lines call into."""
    places = [(name, line) for name, line in places_in(failure) if _read(workspace, name)]
    found = [workspace.resolve(name) for name, _ in reversed(places) if not is_test(name)]
    for name, line in places if not found else ():
        program = Program(Document(name, _read(workspace, name), "python"))
        around = (it for it in program.tree.body if it.lineno <= line <= (it.end_lineno or 0))
        parts = (it for node in around for it in ast.walk(node) if isinstance(it, ast.expr))
        used = map(program.full_name, parts)
        folders = (workspace.resolve(name).parent, workspace.root, workspace.root / "src")
        found += (path for full in used if full for path in _files_of(full, folders))
    return [it for it in dict.fromkeys(found) if not is_test(workspace.name_of(it))][:MAX_SUSPECTS]


def uses_answer(command: str, workspace: Workspace) -> bool:
    files = islice((it for it in walk(workspace.root) if it.suffix == ".py"), MAX_SEARCHED_FILES)
    return bool(re.search(r"\banswer\b", command)) or any(
        _IMPORTS_ANSWER.search(_read(workspace, str(path))) for path in files
    )


def _files_of(name: str, folders: tuple[Path, ...]) -> list[Path]:
    parts = name.split(".")
    modules = ("/".join(parts[:count]) for count in range(len(parts), 0, -1))
    paths = (folder / f"{module}.py" for module in modules for folder in folders)
    return list(islice((path for path in paths if path.is_file()), 1))


def _signatures(context: Context, text: str, line: int) -> Iterator[str]:
    program = Program(Document("", text, "python"))
    for call in (it for it in program.nodes if isinstance(it, ast.Call)):
        name = program.full_name(call.func) if call.lineno <= line <= (call.end_lineno or 0) else ""
        package = context.library.owner_of(name) if name else None
        symbol = package.api.find(name) if package and name else None
        if package and symbol and (signature := package.entry(symbol).brief_signature()):
            yield f"The real signature: {signature}"


def _read(workspace: Workspace, name: str) -> str:
    with suppress(UsageError):
        return workspace.glance(workspace.resolve(name))
    return ""
