"""Runs an answer, then a call of it, and describes any failure for a model.

The user's own interpreter runs this text, so it imports nothing of ours and suits Python 3.8.
"""

from __future__ import annotations

import ast
import difflib
import inspect
import linecache
import os
import re
import sys
import threading
import traceback
from contextlib import suppress
from functools import reduce
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

FAILED, LACKS_SOMETHING, NOT_CALLED = 1, 90, 91
ANSWER, EXAMPLE = "answer.py", ".example.py"
MAX_FRAMES = 3
RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


def main() -> int:
    """Run the answer and the example, and return the exit code."""
    sys.argv[:] = [ANSWER]
    sources = {name: Path(name).read_text(encoding="utf-8") for name in (ANSWER, EXAMPLE)}
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = ANSWER
    calls = _trace_calls()
    threading.excepthook = lambda fault: os._exit(_report(fault.exc_value, sources))
    try:
        for name, source in sources.items():
            linecache.cache[name] = (0, None, source.splitlines(True), name)
            # The example's imports must not make up for those that the answer lacks.
            names = vars(module) if name == ANSWER else dict(vars(module))
            exec(compile(source, name, "exec", dont_inherit=True), names)
    except SystemExit as error:
        if isinstance(error.code, str):
            print(error.code)
        if error.code:
            is_usage = error.code == 2 or "usage" in str(error.code).lower()
            return LACKS_SOMETHING if is_usage else FAILED
    except Exception as error:
        return _report(error, sources)
    has_functions = re.search(r"^\s*(?:async )?def ", sources[ANSWER], re.MULTILINE)
    return NOT_CALLED if has_functions and not calls else 0


def _trace_calls() -> list[str]:
    """Start tracing. Return a list that gains a name when a function of the answer is called."""
    calls = []

    def note(frame: FrameType, *_: object) -> None:
        code = frame.f_code
        is_function = code.co_flags & inspect.CO_OPTIMIZED and code.co_name[0] != "<"
        # Throwing away a generator that never started enters it too.
        is_unstarted = code.co_flags & RESUMABLE and frame.f_lineno == code.co_firstlineno
        if _file(frame) == ANSWER and is_function and not is_unstarted:
            calls.append(code.co_name)
            sys.setprofile(None)

    sys.setprofile(note)
    threading.setprofile(note)
    return calls


def _report(error: Any, sources: dict[str, str]) -> int:
    """Print the error, and return the exit code for its kind."""
    stack = traceback.walk_tb(error.__traceback__)
    frames = [(frame, number) for frame, number in stack if _file(frame) in sources]
    files = [_file(frame) for frame, _ in frames]
    print(_describe(error, frames, sources))
    is_fragment = isinstance(error, NameError) and files == [ANSWER]
    if is_fragment or _lacks_resource(error):
        return LACKS_SOMETHING
    return NOT_CALLED if set(files) == {EXAMPLE} else FAILED


def _file(frame: FrameType) -> str:
    return frame.f_code.co_filename


def _lacks_resource(error: BaseException | None) -> bool:
    """Return whether a file, the network, input or a package is missing. No repair helps then."""
    for _ in range(10):
        is_package = isinstance(error, ModuleNotFoundError) and "." not in (error.name or "")
        if is_package or isinstance(error, (OSError, EOFError)):
            return True
        error = error and (error.__cause__ or error.__context__)
    return False


def _describe(error: Exception, frames: list[tuple[FrameType, int]], code: dict[str, str]) -> str:
    places = [(_file(frame), number) for frame, number in frames[-MAX_FRAMES:]]
    lines = [
        f"{'called as' if file == EXAMPLE else f'line {number}'}: "
        + linecache.getline(file, number).strip()
        for file, number in dict.fromkeys(places)
    ]
    lines.append(f"{type(error).__name__}: {' '.join(str(error).split())[:300]}")
    with suppress(Exception):  # Any object may raise anything when it is looked at.
        frame, number = frames[-1]
        lines += _near_names(error) or _signatures(error, frame, number, code[_file(frame)])
    return "\n".join(lines)


def _near_names(error: Exception) -> list[str]:
    name, owner = getattr(error, "name", None), getattr(error, "obj", None)
    if not (isinstance(error, AttributeError) and name):
        return []
    public = [attribute for attribute in dir(owner) if attribute[0] != "_"]
    near = difflib.get_close_matches(name, public, 4, 0.5)
    return [f"These exist: {', '.join(near)}."] if near else []


def _signatures(error: Exception, frame: FrameType, line: int, source: str) -> list[str]:
    """Return the signature of the call that the error names, else of the line's first two."""
    found = {}
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and node.lineno <= line <= (node.end_lineno or 0):
            name = ast.get_source_segment(source, node.func) or ""
            with suppress(Exception):
                first, *rest = name.split(".")
                target = reduce(getattr, rest, {**frame.f_globals, **frame.f_locals}[first])
                found[name] = f"The real signature: {name}{_parameters(target)}"[:300]
    named = [
        text for name, text in found.items() if re.search(rf"\b{name.split('.')[-1]}\b", str(error))
    ]
    return named[:1] or list(found.values())[:2]


def _parameters(target: Any) -> inspect.Signature:
    parameters = inspect.signature(target).parameters.values()
    return inspect.Signature(
        [parameter.replace(annotation=parameter.empty) for parameter in parameters]
    )


if __name__ == "__main__":
    _own_module = sys.modules["__main__"]  # Keep this module alive when the answer replaces it.
    sys.exit(main())
