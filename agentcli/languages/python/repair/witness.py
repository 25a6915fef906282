"""Runs as `sitecustomize` in the tests' own Python, and logs each outcome and error as JSON.

It is copied out of this package, so it may use only the standard library of Python 3.7 and later.
PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import atexit
import contextlib
import gc
import inspect
import json
import linecache
import os
import re
import sys
import unittest
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from itertools import islice
from types import CodeType, FrameType, TracebackType
from typing import Any, Callable, Iterator  # noqa: UP035

HERE = __file__.rpartition(os.sep)[0]
PROJECT = os.environ.get("AGENTCLI_PROJECT", "") + os.sep
MAX_CAUGHT = 5  # errors that are kept for one test
MAX_LINES = 20  # of an expression whose names are looked up
MAX_MESSAGE = 1500
MAX_PLACES = 12
TELLING = (AttributeError, ImportError, TypeError, ValueError, RuntimeError)  # even if caught

caught: dict[object, Any] = {}  # during the present test, by their places
described: dict[object, Any] = {}


def log(**record: object) -> None:
    with open(os.environ["AGENTCLI_LOG"], "ab", buffering=0) as file:  # noqa: PTH123
        file.write(json.dumps(record).encode() + b"\n")


def full_name(thing: object) -> str:
    return "{}.{}".format(getattr(thing, "__module__", ""), getattr(thing, "__qualname__", ""))


def value_of(thing: Any) -> dict[str, object]:
    if inspect.ismodule(thing):
        return {"kind": "module", "names": [thing.__name__]}
    if isinstance(thing, type):
        return {"kind": "class", "names": list(map(full_name, thing.__mro__))}
    if inspect.isroutine(thing):
        return {"kind": "function", "names": [full_name(getattr(thing, "__func__", thing))]}
    names = list(map(full_name, type(thing).__mro__))
    return {"kind": "object", "names": names, "is_array": hasattr(type(thing), "astype")}


def values_in(frame: FrameType, first: int, last: int) -> Iterator[tuple[str, object]]:
    """Look the names up without running a property, which could change what a test sees."""
    scope = {**frame.f_builtins, **frame.f_globals, **frame.f_locals}
    lines = linecache.getlines(frame.f_code.co_filename)[first - 1 : last][:MAX_LINES]
    for name in set(re.findall(r"(?<![\w.])[^\W\d][\w.]*", "".join(lines))):
        parts = name.split(".")
        with contextlib.suppress(Exception):
            thing = scope[parts[0]]
            for length in range(1, len(parts) + 1):
                if inspect.isdatadescriptor(thing):
                    break
                yield ".".join(parts[:length]), value_of(thing)
                thing = inspect.getattr_static(thing, parts[length])


def is_own(code: CodeType) -> bool:
    path = os.path.abspath(code.co_filename)  # noqa: PTH100
    return path.startswith(PROJECT) and path.endswith(".py") and "site-packages" not in path


def place_of(step: TracebackType) -> tuple[str, list[int]]:
    code, line = step.tb_frame.f_code, step.tb_lineno or 1
    positions: Any = getattr(code, "co_positions", tuple)()
    found: Any = next(islice(positions, max(step.tb_lasti, 0) // 2, None), [None])
    span = [line, 0, line, 0] if None in found else [found[0], found[2], found[1], found[3]]
    return os.path.relpath(code.co_filename, PROJECT), span


def callee_of(message: str, inner: list[TracebackType]) -> str:
    """A call with wrong arguments never starts, so only its message names the function."""
    named = re.match(r"([\w.]+)\(\) (?:got|missing|takes)", message)
    for thing in gc.get_objects() if named else ():
        is_named = type(thing) is type(log) and named and thing.__qualname__ == named[1]
        if is_named and inner[-1:] and thing.__module__ == inner[-1].tb_frame.f_globals["__name__"]:
            return full_name(thing)
        if is_named and not inner and "." in thing.__qualname__:
            return full_name(thing)
    for frame in (step.tb_frame for step in inner):
        if not frame.f_code.co_filename.startswith("<frozen importlib"):
            name = getattr(frame.f_code, "co_qualname", frame.f_code.co_name)
            return "{}.{}".format(frame.f_globals.get("__name__"), name)
    return ""


def description(error: BaseException, step: TracebackType | None) -> dict[str, object]:
    steps = []
    while step:
        steps.append(step)
        step = step.tb_next
    own = [index for index, each in enumerate(steps) if is_own(each.tb_frame.f_code)]
    places = [place_of(steps[index]) for index in own[::-1][:MAX_PLACES]]
    message = str(error)[:MAX_MESSAGE]
    record: dict[str, object] = {"name": type(error).__name__, "message": message}
    record.update(places=places, callee=callee_of(message, steps[own[-1] + 1 :] if own else steps))
    if own:
        span = places[0][1]
        record["values"] = dict(values_in(steps[own[-1]].tb_frame, span[0], span[2]))
    if isinstance(error, (AttributeError, ImportError)):  # noqa: UP038, RUF100
        record["missing"] = getattr(error, "name", None) or ""
    if isinstance(error, AttributeError) and record["missing"]:
        record["owner"] = dict(value_of(error.obj), members=dir(error.obj))
    return record


def note_failure(test: str, error: BaseException | None) -> None:
    """Log an error, those that it was raised from, and those that the test has swallowed."""
    log(failed=test)
    chain: list[BaseException] = []
    while error is not None and not any(error is each for each in chain):
        chain.append(error)
        error = error.__cause__ or error.__context__
    if chain[1:] and type(chain[0]).__name__ in ("CollectError", "ConftestImportFailure"):
        del chain[0]
    for each in chain:
        with contextlib.suppress(Exception):
            record = description(each, each.__traceback__)
            log(error=dict(record, tests=[test], is_caught=each is not chain[0]))
    for record in list(caught.values())[-MAX_CAUGHT:]:
        log(error=dict(record, tests=[test], is_caught=True))
    caught.clear()


def note_raised(code: CodeType, error: BaseException, step: TracebackType | None) -> None:
    """The error is not kept, since that would keep a test's objects alive."""
    if step and isinstance(error, TELLING) and is_own(code):
        key = code, step.tb_lasti, type(error)
        with contextlib.suppress(Exception):
            if key not in described:
                described[key] = description(error, step)
            caught[key] = described[key]


def watch_errors() -> None:
    def trace(frame: FrameType, event: str, details: Any) -> Any:
        if event == "exception":
            note_raised(frame.f_code, *details[1:])
        frame.f_trace_lines = False
        return trace if event != "call" or frame.f_code.co_filename.startswith(PROJECT) else None

    def raised(code: CodeType, _: int, error: BaseException) -> None:
        note_raised(code, error, error.__traceback__)

    if sys.version_info >= (3, 12):
        sys.monitoring.use_tool_id(4, "agentcli")  # No common tool has this number.
        sys.monitoring.register_callback(4, sys.monitoring.events.RAISE, raised)
        sys.monitoring.set_events(4, sys.monitoring.events.RAISE)
    else:
        sys.settrace(trace)


def note_outcome(outcome: str, test: str) -> None:
    log(**{outcome: test})
    caught.clear()


def pytest_runtest_logreport(report: Any) -> None:
    if report.skipped or (report.passed and report.when == "call"):
        note_outcome(report.outcome, report.nodeid)


def pytest_exception_interact(node: Any, call: Any) -> None:
    note_failure(node.nodeid, call.excinfo.value)


def intercept(owner: object, name: str, note: Callable[..., None]) -> None:
    """Have `note` called first, with the same arguments."""
    function = getattr(owner, name)

    def noting(*arguments: Any, **keywords: Any) -> Any:
        with contextlib.suppress(Exception):
            note(*arguments)
        return function(*arguments, **keywords)

    setattr(owner, name, noting)


def watch_unittest() -> None:
    def failed(_: object, test: unittest.TestCase, *details: Any) -> None:
        if details[-1] and type(test).__name__ != "_FailedTest":
            note_failure(test.id(), details[-1][1])

    result = unittest.TestResult
    for name in ("addError", "addFailure", "addSubTest"):
        intercept(result, name, failed)
    intercept(result, "addSuccess", lambda _, test: note_outcome("passed", test.id()))
    intercept(result, "addSkip", lambda _, test, __: note_outcome("skipped", test.id()))
    # The loader keeps only the text of an error in a module.
    intercept(
        unittest.loader, "_make_failed_test", lambda it, *_: note_failure(it, sys.exc_info()[1])
    )


def note_end(watched: list[list[str]]) -> None:
    """Each row has a package, one of its modules, and the folder that it must come from."""
    for package, name, folder in watched:
        spec = getattr(sys.modules.get(name), "__spec__", None)
        origin = getattr(spec, "origin", None) or getattr(sys.modules.get(name), "__file__", "")
        if origin and origin.startswith(folder):
            log(loaded=package)
    for record in list(caught.values())[-MAX_CAUGHT:]:  # A runner may have given up on one.
        log(error=dict(record, is_caught=True))


class Removed:
    """Hides the modules that only the installed, old versions have."""

    def __init__(self, names: list[str]) -> None:
        self._names = names

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name in self._names:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def main() -> None:
    with open(f"{HERE}/agentcli-witness.json", encoding="utf-8") as file:  # noqa: PTH123
        orders = json.load(file)
    if orders["removed"]:
        sys.meta_path.insert(0, Removed(orders["removed"]))
    if os.environ.get("AGENTCLI_LOG"):
        atexit.register(note_end, orders["watched"])
        intercept(sys, "excepthook", lambda _, error, __: note_failure("", error))
        watch_unittest()
        watch_errors()
        plugins = os.environ.get("PYTEST_PLUGINS", "").split(",")
        os.environ["PYTEST_PLUGINS"] = ",".join(filter(None, dict.fromkeys([*plugins, __name__])))
    later = sys.path[sys.path.index(HERE) + 1 :] if HERE in sys.path else []
    own = PathFinder.find_spec("sitecustomize", later)  # the user's
    if own and own.loader:
        own.loader.exec_module(module_from_spec(own))


if __name__ == "sitecustomize":
    main()
