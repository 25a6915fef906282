"""Taking the functions in an answer for an edit of the files that the model has read."""

from contextlib import suppress
from pathlib import Path

from agentcli.editing.drafts import Drafts, is_test
from agentcli.editing.splicing import Module, left_out, spliced
from agentcli.errors import UsageError
from agentcli.text import printable
from agentcli.tools.base import Context
from agentcli.tools.edit_file import draft


def adopt(code: str, context: Context, drafts: Drafts) -> list[str]:
    """Gives the names that are left out. Raises if a function fits several places or is wrong."""
    try:
        answer = Module(printable(code))
    except SyntaxError:
        return []
    files = _modules(drafts)
    owned: dict[Path, set[str]] = {}
    for name, node in answer.functions:
        places = [path for path, file in files.items() for _ in file.namesakes(name, node)]
        if len(places) == 1:
            owned.setdefault(places[0], set()).add(name)
        elif places and all(_differs(files[path], answer, name) for path in places):
            raise UsageError(f"{name} is defined more than once.", "Use edit_file.")
    for path, names in owned.items():
        if (text := spliced(files[path], answer, names)) != drafts.read(path):
            draft(context, drafts, path, text)
    return left_out(answer, list(_modules(drafts).values())) if drafts.edits else []


def _differs(file: Module, answer: Module, name: str) -> bool:
    return spliced(file, answer, {name}) != "\n".join(file.lines)


def _modules(drafts: Drafts) -> dict[Path, Module]:
    """Tests are left alone."""
    modules = {}
    for path, saved in drafts.seen.items():
        if path.suffix.lower() == ".py" and not is_test(saved.name):
            with suppress(SyntaxError, UsageError):
                modules[drafts.writable(str(path))] = Module(drafts.read(path))
    return modules
