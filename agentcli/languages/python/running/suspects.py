"""Finds the code that a failing test points to, because a small model cannot search for it."""

import ast
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agentcli.base.messages import Attachment
from agentcli.languages.python.editing.splicing import Module
from agentcli.languages.python.running.failures import places_in
from agentcli.languages.python.syntax import source_of
from agentcli.project.editing.drafts import is_test
from agentcli.project.files.access import ProjectFiles
from agentcli.project.files.walk import walk

MAX_FUNCTIONS = 2
MAX_WHOLE_LINES = 60
MAX_SEARCHED_FILES = 500
_NAMED = re.compile(r"(?<![\w.])(?:(?<=`)|(?=[\w.]+\(|[A-Za-z]+_))[A-Za-z_][\w.]*\w")
Suspect = tuple[Path, int, int]  # a function's file, first line and last line


def suspects(failure: str, question: str, files: ProjectFiles) -> list[Attachment]:
    """Return the functions most likely to be at fault.

    They are those that the question names, else those in the traceback, else those the test calls.
    """
    places = [(name, line) for name, line in places_in(failure) if files.text_or_empty(name)]
    paths = (path for path in walk(files.root) if path.suffix == ".py")
    own = [path for path in paths if not is_test(files.name_of(path))][:MAX_SEARCHED_FILES]
    found = list(_unique_definitions(own, _NAMED.findall(question), files))
    for name, line in reversed(places) if not found else ():
        path, module = files.resolve(name), _module(files, name)
        enclosing = (node for _, node in module.functions if node.lineno <= line <= _end(node))
        around = next(enclosing, None)
        if around and not is_test(name):
            found.append((path, around.lineno, _end(around)))
        elif not found:
            found += _unique_definitions(own, _called_names(around or module.tree, line), files)
    shown = (_attachment(*suspect, files) for suspect in list(dict.fromkeys(found))[:MAX_FUNCTIONS])
    return list(dict.fromkeys(shown))


def _called_names(test: ast.AST, line: int) -> list[str]:
    """Return the names that a test calls up to its failing line, the nearest first."""
    calls = (
        node for node in ast.walk(test) if isinstance(node, ast.Call) and node.lineno <= line + 3
    )
    nearest = sorted(calls, key=lambda call: abs(call.lineno - line))
    return [source_of(call.func).rpartition(".")[2] for call in nearest]


def _unique_definitions(
    paths: list[Path], names: list[str], files: ProjectFiles
) -> Iterator[Suspect]:
    """Yield where each name is defined. Skip a name that is defined in several places."""
    texts = {path: files.text_or_empty(str(path)) for path in paths} if names else {}
    for name in dict.fromkeys(names):
        holders = (path for path, text in texts.items() if f"def {name.split('.')[-1]}(" in text)
        found = [
            (path, node.lineno, _end(node))
            for path in holders
            for node in _module(files, str(path)).namesakes(name)
        ]
        if len(found) == 1:
            yield found[0]


def _attachment(path: Path, first: int, last: int, files: ProjectFiles) -> Attachment:
    """Return the whole file if it is short, or else the function without its docstring."""
    name, text = files.name_of(path), files.read(path)
    if text.count("\n") <= MAX_WHOLE_LINES:
        return Attachment(name, text, str(path))
    module = _module(files, str(path))
    node = next(function for _, function in module.functions if function.lineno == first)
    lines, docstring = module.lines[first - 1 : last], node.body[0]
    if ast.get_docstring(node) and docstring.lineno > first:  # A model would copy it all.
        del lines[docstring.lineno - first : _end(docstring) - first + 1]
    function = textwrap.dedent("\n".join(lines))
    return Attachment(f"{name}:{first}-{last}", function, str(path))


def _module(files: ProjectFiles, name: str) -> Module:
    with suppress(SyntaxError):
        return Module(files.text_or_empty(name))
    return Module("")


def _end(node: ast.stmt) -> int:
    return node.end_lineno or node.lineno
