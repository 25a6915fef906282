"""Describes an error in an answer: where it is, whose fault it may be, and what would help.

The user's own interpreter runs this text, so it imports nothing of ours and suits Python 3.8.
"""

from __future__ import annotations

import ast
import inspect
import linecache
import re
import traceback
from contextlib import suppress
from functools import reduce
from itertools import islice
from pathlib import Path
from types import FrameType
from typing import Any

ANSWER = "answer.py"
MAX_LENGTH = 5000  # It is cut further once its secrets are hidden.
MAX_SIGNATURE = 300
MAX_GIVEN, MAX_ITEMS = 1000, 20  # parts of the arguments that are looked at, in all and of each
_MISFIT = re.compile(r"(?:positional|keyword(?:-only)?) argument|\(\) takes |values for argument")
_SETTINGS = re.compile(
    r"(?i)credential|api[ _]?key|environment variable|(?:not|improperly) ?config"
)
_PART = re.compile(
    r"relative import|outside (?:\w+ ){0,2}(?:function|loop|context)|event loop|super\("
)

sources: dict[str, str] = {}  # by the names of their files


def crash_of(error: BaseException) -> dict[str, Any]:
    """Return the fields of a `Crash`."""
    stack = list(traceback.walk_tb(error.__traceback__))
    own = [(frame, line) for frame, line in stack if _file(frame) == ANSWER]
    message = " ".join(str(error).split())[:MAX_LENGTH]
    crash: dict[str, Any] = {"error": f"{type(error).__name__}: {message}".rstrip(": ")}
    crash["lacks"], crash["file"] = _lacking(error)
    if isinstance(error, NameError) and not isinstance(error, UnboundLocalError):
        crash["undefined"] = "".join(re.findall(r"'(\w+)'", message)[:1])
    if own:
        frame, line = own[-1]
        line = _line_of_misfit_lambda(error) or line
        statement = _statement_at(line)
        crash.update(line=statement.lineno, outer_line=own[0][1])
        crash["is_certain"] = _is_certain(error, _given(own[0][0]), stack[-1][0] is frame)
        with suppress(Exception):  # Any object may raise anything when it is looked at.
            crash.update(_lacking_member(error))
            crash.update(
                signatures=_signatures(error, frame, line), values=_values(statement, frame)
            )
    return crash


def _lacking(first: BaseException) -> tuple[str, str]:
    """Return what the sandbox lacks, if that is the cause, and which file."""
    error: BaseException | None = first
    for _ in range(10):
        if isinstance(error, ModuleNotFoundError) and "." not in (error.name or "."):
            return f"the module {error.name}", ""
        if isinstance(error, EOFError):
            return "input", ""
        if isinstance(error, SystemExit):
            return "arguments, or has itself given up", ""
        if isinstance(error, (ImportError, RuntimeError, SyntaxError)) and _PART.search(str(error)):
            return "the rest of your program", ""
        if isinstance(error, FileNotFoundError) and isinstance(error.filename, (str, Path)):
            return f"the file {error.filename}", str(error.filename)
        if isinstance(error, OSError) and not isinstance(error, ValueError):
            return "a file or the network", ""
        if error and _SETTINGS.search(f"{type(error).__name__} {error}"):
            return "a key or settings", ""
        error = error and (error.__cause__ or error.__context__)
    return "", ""


def _line_of_misfit_lambda(error: BaseException) -> int:
    """A library may call a lambda with other arguments long after the line that gave it."""
    misfit = re.match(r"(?:\w+\.)*(\w+)\.<locals>\.<lambda>\(\)", str(error))
    if not (misfit and f"def {misfit[1]}(" in sources[ANSWER]):
        return 0
    nodes = ast.walk(ast.parse(sources[ANSWER]))
    lines = {node.lineno for node in nodes if isinstance(node, ast.Lambda)}
    return lines.pop() if len(lines) == 1 else 0


def _given(frame: FrameType) -> list[object]:
    """Return the arguments of a call, and what they hold."""
    found = [frame.f_locals.get(name) for name in _argument_names(frame)]
    for value in islice(found, MAX_GIVEN):
        with suppress(Exception):
            held = value if isinstance(value, (list, tuple, set, dict)) else vars(value)
            found += islice(held.values() if isinstance(held, dict) else held, MAX_ITEMS)
    return found


def _argument_names(frame: FrameType) -> list[str]:
    names = inspect.getargs(frame.f_code)
    return [*names.args, *filter(None, [names.varargs, names.varkw])]


def _is_certain(error: BaseException, given: list[object], is_direct: bool) -> bool:
    """Return whether no other values in the call could have prevented the error."""
    if isinstance(error, (ImportError, NameError)):
        return is_direct
    if isinstance(error, TypeError):
        is_own_callback = "<lambda>" in str(error) or "<locals>" in str(error)
        is_misfit = bool(_MISFIT.search(str(error))) and (is_direct or is_own_callback)
        is_misfit = is_misfit or (is_direct and "'module' object is not callable" in str(error))
        return is_misfit and not any(map(callable, given))
    owner = getattr(error, "obj", None)
    if not (isinstance(error, AttributeError) and is_direct):
        return False
    if inspect.ismodule(owner) or inspect.isclass(owner) or inspect.isroutine(owner):
        return not any(owner is value for value in given)
    is_of_library = type(owner).__module__ not in ("builtins", "__main__")
    return is_of_library and type(owner) not in map(type, given)


def _lacking_member(error: BaseException) -> dict[str, Any]:
    name, owner = getattr(error, "name", None), getattr(error, "obj", None)
    if not (isinstance(error, AttributeError) and name and owner is not None):
        return {}
    home = owner if inspect.ismodule(owner) or inspect.isclass(owner) else type(owner)
    members = [member for member in dir(owner) if member[0] != "_"]
    return {"missing": f"{home.__name__}.{name}", "members": members}


def _statement_at(line: int) -> ast.stmt:
    nodes = (node for node in ast.walk(ast.parse(sources[ANSWER])) if isinstance(node, ast.stmt))
    return [node for node in nodes if node.lineno <= line <= (node.end_lineno or 0)][-1]


def _signatures(error: BaseException, frame: FrameType, line: int) -> list[str]:
    """Return the signature of the call that the error names, else of the line's first two."""
    found = {}
    for node in ast.walk(ast.parse(sources[ANSWER])):
        if isinstance(node, ast.Call) and node.lineno <= line <= (node.end_lineno or 0):
            name = text_of(node.func, ANSWER)
            with suppress(Exception):
                first, *rest = name.split(".")
                target = reduce(getattr, rest, {**frame.f_globals, **frame.f_locals}[first])
                found[name] = f"The real signature: {name}{_parameters(target)}"[:MAX_SIGNATURE]
    named = [
        it for name, it in found.items() if re.search(rf"\b{name.split('.')[-1]}\b", str(error))
    ]
    return named[:1] or list(found.values())[:2]


def _parameters(target: Any) -> inspect.Signature:
    parameters = inspect.signature(target).parameters.values()
    return inspect.Signature([each.replace(annotation=each.empty) for each in parameters])


def _values(statement: ast.stmt, frame: FrameType) -> list[str]:
    """Say what the variables of a statement's first line hold."""
    first_line = linecache.getline(ANSWER, statement.lineno)
    names = dict.fromkeys(re.findall(r"(?<![\w.])\w+", first_line))
    values = [(name, frame.f_locals[name]) for name in names if name in frame.f_locals]
    return [
        f"{name} is a {type(value).__name__}: {' '.join(repr(value).split())[:MAX_LENGTH]}"
        for name, value in values
        if not (inspect.ismodule(value) or callable(value) or " at 0x" in repr(value))
    ][:3]


def text_of(node: ast.AST, file: str) -> str:
    return ast.get_source_segment(sources[file], node) or ""


def _file(frame: FrameType) -> str:
    return frame.f_code.co_filename
