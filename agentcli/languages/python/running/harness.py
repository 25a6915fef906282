"""Runs an answer and a call of it, one statement at a time, and reports whose fault an error is.

The user's own interpreter runs this text, so it imports nothing of ours and suits Python 3.8.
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
from functools import reduce
from itertools import islice
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

ANSWER, EXAMPLE, SET_UP = "answer.py", ".example.py", ".set_up.py"
MAX_ITEMS = 20
MAX_LENGTH = 300
MAX_GIVEN = 1000  # parts of the arguments that are looked at
THREAD_SECONDS = 2
RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
USUAL_HOMES = "datetime pathlib dataclasses enum decimal typing collections io".split()
_MISFIT = re.compile(r"(?:positional|keyword(?:-only)?) argument|\(\) takes |values for argument")
_SETTINGS = re.compile(
    r"(?i)credential|api[ _]?key|environment variable|(?:not|improperly) ?config"
)
_PART = re.compile(
    r"relative import|outside (?:\w+ ){0,2}(?:function|loop|context)|event loop|super\("
)

report: dict[str, Any] = {"steps": [], "lacks": ""}
sources: dict[str, str] = {}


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
    _destination.write_text(json.dumps(report), encoding="utf-8")
    with suppress(Exception):
        sys.stdout.flush()
    os._exit(0)  # A timer or a worker may go on for ever.


class Watcher:
    """Runs statements, and notes what they call, what they catch and what they miss."""

    def __init__(self) -> None:
        self._step: dict[str, Any] = {}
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
                self._step["crash"] = crash = _crash(error)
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
        frame.f_trace_lines = False
        is_function = code.co_flags & inspect.CO_OPTIMIZED and code.co_name[0] != "<"
        # Throwing away a generator that never started enters it too.
        is_unstarted = code.co_flags & RESUMABLE and frame.f_lineno == code.co_firstlineno
        if event != "exception" and is_function and not is_unstarted:
            self._step.setdefault("called", code.co_name)
        elif event == "exception" and frame.f_lineno in self._catching:
            error = argument[1].with_traceback(argument[2])
            is_control = isinstance(error, (StopIteration, StopAsyncIteration, ImportError))
            if isinstance(error, Exception) and not (is_control or "crash" in self._step):
                self._step["crash"] = {**_crash(error), "is_caught": True}
        return self._trace

    def _end_after_thread(self, fault: Any) -> None:
        self._step["crash"] = _crash(fault.exc_value)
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
            _text(handler.type, ANSWER) if handler.type else "Exception"
            for handler in getattr(node, "handlers", ())
            if not any(isinstance(inner, ast.Raise) for inner in ast.walk(handler))
        ]
        contexts = (_text(item.context_expr, ANSWER) for item in getattr(node, "items", ()))
        guards += [context for context in contexts if "suppress(" in context]
        if re.search(r"\b(?:Base)?Exception\b", " ".join(guards)):
            lines.update(range(node.body[0].lineno, node.body[-1].end_lineno + 1))
    return lines


def _note_network(event: str, _: object) -> None:
    if event in ("socket.getaddrinfo", "socket.connect", "socket.gethostbyname"):
        report["lacks"] = "the network"


def _note_missing_variables() -> None:
    look_up = type(os.environ).__getitem__

    def noting(environment: Any, name: str) -> Any:
        try:
            return look_up(environment, name)
        except KeyError:
            files = (_file(frame) for frame, _ in traceback.walk_stack(sys._getframe(1)))
            if any(file in sources for file in islice(files, 3)):  # through `getenv` and `get`
                report["lacks"] = f"the variable {name}"
            raise

    type(os.environ).__getitem__ = noting  # type: ignore[method-assign]


def _crash(error: BaseException) -> dict[str, Any]:
    stack = list(traceback.walk_tb(error.__traceback__))
    own = [(frame, line) for frame, line in stack if _file(frame) == ANSWER]
    message = " ".join(str(error).split())[:MAX_LENGTH]
    crash: dict[str, Any] = {"error": f"{type(error).__name__}: {message}".rstrip(": ")}
    crash["lacks"], crash["file"] = _lacking(error)
    if isinstance(error, NameError) and not isinstance(error, UnboundLocalError):
        crash["undefined"] = "".join(re.findall(r"'(\w+)'", message)[:1])
    if own:
        frame, line = own[-1]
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
        if isinstance(error, (EOFError, SystemExit)):
            return "input or arguments" + ", or has itself given up" * (
                type(error) is SystemExit
            ), ""
        if isinstance(error, (ImportError, RuntimeError, SyntaxError)) and _PART.search(str(error)):
            return "the rest of your program", ""
        if isinstance(error, FileNotFoundError) and isinstance(error.filename, (str, Path)):
            return f"the file {error.filename}", str(error.filename)
        if isinstance(error, OSError) and not isinstance(error, ValueError):
            return report["lacks"] or "a file or the network", ""
        if error and _SETTINGS.search(f"{type(error).__name__} {error}"):
            return "a key or settings", ""
        error = error and (error.__cause__ or error.__context__)
    return "", ""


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
            name = _text(node.func, ANSWER)
            with suppress(Exception):
                first, *rest = name.split(".")
                target = reduce(getattr, rest, {**frame.f_globals, **frame.f_locals}[first])
                found[name] = f"The real signature: {name}{_parameters(target)}"[:MAX_LENGTH]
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
        f"{name} is a {type(value).__name__}: {' '.join(repr(value).split())[:80]}"
        for name, value in values
        if not (inspect.ismodule(value) or callable(value) or " at 0x" in repr(value))
    ][:3]


def _whole_text(node: Any) -> str:
    """Return a statement of the example, with its decorators."""
    first = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
    return "\n".join(sources[EXAMPLE].split("\n")[first - 1 : node.end_lineno])


def _text(node: ast.AST, file: str) -> str:
    return ast.get_source_segment(sources[file], node) or ""


def _file(frame: FrameType) -> str:
    return frame.f_code.co_filename


if __name__ == "__main__":
    _own_module = sys.modules["__main__"]  # Keep this module alive when the answer replaces it.
    _destination = Path(tempfile.gettempdir(), "report.json")
    main()
