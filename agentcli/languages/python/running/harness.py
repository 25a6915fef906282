"""Runs an answer and a call of it, one statement at a time, and reports how each ends.

The user's own interpreter runs this text, so it suits Python 3.8. Of ours, it has only `crashes`.
`languages/common/trials.py` reads the report.
"""

from __future__ import annotations

import ast
import builtins
import importlib
import inspect
import json
import linecache
import os
import re
import socket
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from agentcli.languages.python.running.crashes import ANSWER, crash_of, sources, text_of

EXAMPLE, SET_UP = ".example.py", ".set_up.py"
MAX_ITEMS = 20
MAX_TRACED_LINES = 50_000  # Tracing slows a loop many times over.
THREAD_SECONDS = 2
RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
USUAL_HOMES = "datetime pathlib dataclasses enum decimal typing collections io".split()

report: dict[str, Any] = {"steps": [], "lacks": ""}
reached: set[int] = set()  # the lines of the answer, and 0 once there are too many to trace


def main() -> None:
    sys.argv[:] = [ANSWER]
    for name in (SET_UP, ANSWER, EXAMPLE):
        sources[name] = Path(name).read_text(encoding="utf-8")
        linecache.cache[name] = (0, None, sources[name].splitlines(True), name)
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = ANSWER
    watcher = Watcher()
    if watcher.run(SET_UP, {"__name__": "__main__"}) and watcher.run(ANSWER, vars(module)):
        # The example's imports must not make up for those that the answer lacks.
        watcher.run(EXAMPLE, dict(vars(module)))
    deadline = time.monotonic() + THREAD_SECONDS
    for thread in threading.enumerate()[1:]:
        thread.join(0 if thread.daemon else max(deadline - time.monotonic(), 0))
    _end()


def _end() -> None:
    with suppress(OSError):
        report["files"] = [path.name for path in islice(Path().iterdir(), 100)]
    report["unreached"] = [] if 0 in reached else _unreached_lines(ast.parse(sources[ANSWER]))
    _destination.write_text(json.dumps(report), encoding="utf-8")
    with suppress(Exception):
        sys.stdout.flush()
    os._exit(0)  # A timer or a worker may go on for ever.


class Watcher:
    """Runs statements, and notes what they call, what they catch and what they miss."""

    def __init__(self) -> None:
        self._step: dict[str, Any] = {}
        self._traced_lines = 0
        self._catching = _lines_that_catch_all(ast.parse(sources[ANSWER]))
        sys.addaudithook(_note_network)
        _note_missing_variables()
        socket.socket.listen = lambda *given: self._end_as_server(*given)  # type: ignore[method-assign]
        threading.excepthook = self._end_after_thread
        threading.settrace(self._trace)
        sys.settrace(self._trace)

    def run(self, file: str, names: dict[str, Any]) -> bool:
        """Return whether to go on. One call of an example may raise, and the next still work."""
        tree = ast.parse(sources[file], file)
        flags = _future_flags(tree)
        if file != ANSWER:
            _add_usual_names(tree, file, names)
        for node in tree.body:
            self._step = {"is_own": file == ANSWER}
            report["steps"].append(self._step)
            if file == EXAMPLE:
                print(">>>", _whole_text(node).replace("\n", "\n... "))
            try:
                value = _execute(node, file, names, flags)
                if file == EXAMPLE and self._is_result(node):
                    print(repr(value))
            except BaseException as error:
                if isinstance(error, SystemExit) and not error.code:
                    return False
                self._step["crash"] = crash = crash_of(error)
                if not (file == EXAMPLE and isinstance(node, ast.Expr)):
                    return False
                print(crash["error"])
        return True

    def _is_result(self, node: ast.stmt) -> bool:
        """What a line of the set-up returns is of no interest."""
        called = getattr(getattr(node, "value", None), "func", None)
        is_wanted = "called" in self._step or not isinstance(called, ast.Attribute)
        return isinstance(node, ast.Expr) and is_wanted and getattr(called, "id", "") != "print"

    def _trace(self, frame: FrameType, event: str, argument: Any) -> Any:
        code = frame.f_code
        if code.co_filename != ANSWER:
            return None
        if event == "line":
            self._traced_lines += 1
            frame.f_trace_lines = self._traced_lines < MAX_TRACED_LINES
            reached.add(frame.f_lineno if frame.f_trace_lines else 0)
            return self._trace
        is_function = code.co_flags & inspect.CO_OPTIMIZED and code.co_name[0] != "<"
        # Throwing away a generator that never started enters it too.
        is_unstarted = code.co_flags & RESUMABLE and frame.f_lineno == code.co_firstlineno
        if event != "exception" and is_function and not is_unstarted:
            self._step.setdefault("called", code.co_name)
        elif event == "exception" and frame.f_lineno in self._catching:
            error = argument[1].with_traceback(argument[2])
            is_control = isinstance(error, (StopIteration, StopAsyncIteration, ImportError))
            if isinstance(error, Exception) and not (is_control or "crash" in self._step):
                self._step["crash"] = {**crash_of(error), "is_caught": True}
        return self._trace

    def _end_after_thread(self, fault: Any) -> None:
        self._step["crash"] = crash_of(fault.exc_value)
        _end()

    def _end_as_server(self, server: socket.socket, *backlog: int) -> None:
        if server.family in (socket.AF_INET, socket.AF_INET6):
            self._step["crash"] = {
                "error": "",
                "line": 1,
                "lacks": "a client, since it is a server",
            }
            _end()
        super(socket.socket, server).listen(*backlog)


def _execute(node: Any, file: str, names: dict[str, Any], flags: int) -> object:
    """Return the value of an example's expression, after awaiting it or taking its first items."""
    is_value = file == EXAMPLE and isinstance(node, ast.Expr)
    tree: Any = ast.Expression(node.value) if is_value else ast.Module([node], [])
    flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    value = eval(compile(tree, file, "eval" if is_value else "exec", flags, True), names)
    while inspect.iscoroutine(value):
        value = importlib.import_module("asyncio").run(value)
    return list(islice(value, MAX_ITEMS)) if _is_lazy(value) else value


def _is_lazy(value: Any) -> bool:
    return isinstance(value, Iterator) and not hasattr(value, "read")


def _future_flags(tree: ast.Module) -> int:
    """Each statement is compiled alone, so it must be told of the file's `__future__` imports."""
    imports = [node for node in tree.body if getattr(node, "module", "") == "__future__"]
    return compile(ast.Module(imports, []), "", "exec", dont_inherit=True).co_flags


def _add_usual_names(tree: ast.Module, file: str, names: dict[str, Any]) -> None:
    """A made-up call often lacks its imports, which is no reason to give up on it."""
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    imports = re.findall(r"(?m)^(?:from|import) (\w+)", sources[ANSWER])
    for name in used - {*names, *dir(builtins)}:
        members = re.findall(rf"(?<![\w.]){name}\.(\w+)", sources[file])
        for home in [*[name] * bool(members), *USUAL_HOMES, *imports]:
            with suppress(Exception):
                module = importlib.import_module(home)
                is_module = home == name and members and hasattr(module, members[0])
                names[name] = module if is_module else getattr(module, name)
                break


def _lines_that_catch_all(tree: ast.Module) -> set[int]:
    """Return the lines whose every error is caught, and not raised again."""
    lines: set[int] = set()
    node: Any
    for node in ast.walk(tree):
        guards = [
            text_of(handler.type, ANSWER) if handler.type else "Exception"
            for handler in getattr(node, "handlers", ())
            if not any(isinstance(inner, ast.Raise) for inner in ast.walk(handler))
        ]
        contexts = (text_of(item.context_expr, ANSWER) for item in getattr(node, "items", ()))
        guards += [context for context in contexts if "suppress(" in context]
        if re.search(r"\b(?:Base)?Exception\b", " ".join(guards)):
            lines.update(range(node.body[0].lineno, node.body[-1].end_lineno + 1))
    return lines


def _unreached_lines(tree: ast.Module) -> list[int]:
    """Return the statements that were skipped in a function which ran, if they could go wrong."""

    def was_reached(node: Any) -> bool:
        return not reached.isdisjoint(range(node.lineno, node.end_lineno + 1))

    def skipped(node: Any) -> Iterator[int]:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, (ast.ExceptHandler, ast.Raise, ast.expr, *FUNCTIONS)):
                continue
            if not isinstance(child, ast.stmt) or was_reached(child):
                yield from skipped(child)
            elif any(isinstance(it, (ast.Attribute, ast.Subscript)) for it in ast.walk(child)):
                yield child.lineno

    functions = (node for node in ast.walk(tree) if isinstance(node, FUNCTIONS))
    return sorted(
        line for it in functions if any(map(was_reached, it.body)) for line in skipped(it)
    )


def _note_network(event: str, _: object) -> None:
    if event in ("socket.getaddrinfo", "socket.connect", "socket.gethostbyname"):
        report["lacks"] = "the network"


def _note_missing_variables() -> None:
    look_up = type(os.environ).__getitem__

    def noting(environment: Any, name: str) -> Any:
        try:
            return look_up(environment, name)
        except KeyError:
            files = (
                frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe(1))
            )
            if any(file in sources for file in islice(files, 3)):  # through `getenv` and `get`
                report["lacks"] = f"the variable {name}"
            raise

    type(os.environ).__getitem__ = noting  # type: ignore[method-assign]


def _whole_text(node: Any) -> str:
    """Return a statement of the example, with its decorators."""
    first = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
    return "\n".join(sources[EXAMPLE].split("\n")[first - 1 : node.end_lineno])


if __name__ == "__main__":
    _own_module = sys.modules["__main__"]  # Keep this module alive when the answer replaces it.
    _destination = Path(tempfile.gettempdir(), "report.json")
    main()
