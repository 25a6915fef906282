"""Finding the code that a failing test points to. A small model cannot search for it."""

import ast
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agentcli.base.messages import Attachment
from agentcli.languages.python.editing.splicing import Module
from agentcli.languages.python.running.failures import places_in
from agentcli.project.editing.drafts import is_test
from agentcli.project.files.access import ProjectFiles
from agentcli.project.files.walk import walk

MAX_FUNCTIONS = 2
MAX_WHOLE_LINES = 60
MAX_SEARCHED_FILES = 500
_NAMED = re.compile(r"(?<![\w.])(?:(?<=`)|(?=[\w.]+\(|[A-Za-z]+_))[A-Za-z_][\w.]*\w")
Suspect = tuple[Path, int, int]  # with its first and last line


def suspects(failure: str, question: str, workspace: ProjectFiles) -> list[Attachment]:
    """The functions that the question names, else those in the traceback, else those tested."""
    places = [(name, line) for name, line in places_in(failure) if workspace.text_or_empty(name)]
    files = (it for it in walk(workspace.root) if it.suffix == ".py")
    own = [it for it in files if not is_test(workspace.name_of(it))][:MAX_SEARCHED_FILES]
    found = list(_defining(own, _NAMED.findall(question), workspace))
    for name, line in reversed(places) if not found else ():
        path, module = workspace.resolve(name), _module(workspace, name)
        around = next((it for _, it in module.functions if it.lineno <= line <= _end(it)), None)
        if around and not is_test(name):
            found.append((path, around.lineno, _end(around)))
        elif not found:
            found += _defining(own, _called(around or module.tree, line), workspace)
    shown = (_shown(*it, workspace) for it in list(dict.fromkeys(found))[:MAX_FUNCTIONS])
    return list(dict.fromkeys(shown))


def _called(test: ast.AST, line: int) -> list[str]:
    """The names that a test calls up to its failing line, the nearest first."""
    calls = (it for it in ast.walk(test) if isinstance(it, ast.Call) and it.lineno <= line + 3)
    nearest = sorted(calls, key=lambda it: abs(it.lineno - line))
    return [ast.unparse(it.func).rpartition(".")[2] for it in nearest]


def _defining(files: list[Path], names: list[str], workspace: ProjectFiles) -> Iterator[Suspect]:
    """A name that is defined in several places says nothing."""
    texts = {path: workspace.text_or_empty(str(path)) for path in files} if names else {}
    for name in dict.fromkeys(names):
        holders = (it for it, text in texts.items() if f"def {name.split('.')[-1]}(" in text)
        found = [
            (path, node.lineno, _end(node))
            for path in holders
            for node in _module(workspace, str(path)).namesakes(name)
        ]
        if len(found) == 1:
            yield found[0]


def _shown(path: Path, first: int, last: int, workspace: ProjectFiles) -> Attachment:
    name, text = workspace.name_of(path), workspace.read(path)
    if text.count("\n") <= MAX_WHOLE_LINES:
        return Attachment(name, text, str(path))
    module = _module(workspace, str(path))
    node = next(it for _, it in module.functions if it.lineno == first)
    lines, note = module.lines[first - 1 : last], node.body[0]
    if ast.get_docstring(node) and note.lineno > first:  # It would be copied out, word by word.
        del lines[note.lineno - first : _end(note) - first + 1]
    function = textwrap.dedent("\n".join(lines))
    return Attachment(f"{name}:{first}-{last}", function, str(path))


def _module(workspace: ProjectFiles, name: str) -> Module:
    with suppress(SyntaxError):
        return Module(workspace.text_or_empty(name))
    return Module("")


def _end(node: ast.stmt) -> int:
    return node.end_lineno or node.lineno
