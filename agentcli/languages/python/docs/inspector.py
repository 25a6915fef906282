"""Imports modules, and reports the signatures and docstrings that they have at run time.

The user's own interpreter runs this text, so it imports nothing of ours and suits Python 3.8.
"""

from __future__ import annotations

import importlib
import inspect
import json
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

REQUEST = "request.json"
REFUSAL = "raises"  # in place of a signature
MAX_LENGTH = 20_000
MAX_NAMES = 20_000


def main() -> None:
    """The request has single `names`, and `modules` to list for as long as `seconds` allow."""
    warnings.simplefilter("ignore")
    request = json.loads(Path(REQUEST).read_text(encoding="utf-8"))
    deadline = time.monotonic() + request["seconds"]
    found: list[tuple[str, str, str]] = []
    seen: dict[int, object] = {}
    for name in request["names"]:
        with suppress(BaseException):  # Any import, and any attribute, may raise anything.
            found.append(_asked(name))
    for name in request["modules"]:
        if time.monotonic() < deadline and len(found) < MAX_NAMES:
            with suppress(BaseException):
                found += _members(name, importlib.import_module(name), seen)
    report = json.dumps(found, ensure_ascii=False).encode(errors="replace")
    Path(tempfile.gettempdir(), "report.json").write_bytes(report)


def _asked(name: str) -> tuple[str, str, str]:
    """In place of a removed name, a library may keep an object that says so when it is called."""
    found = _resolved(name)
    if callable(found) and hasattr(found, "no_library_has_this_name"):
        try:
            found()
        except Exception as error:
            return name, REFUSAL, str(error)[:MAX_LENGTH]
    return _described(name, found)


def _resolved(name: str) -> Any:
    path, *parts = name.split(".")
    found = importlib.import_module(path)
    for part in parts:
        path = f"{path}.{part}"
        found = getattr(found, part) if hasattr(found, part) else importlib.import_module(path)
    return found


def _members(name: str, owner: Any, seen: dict[int, object]) -> Iterator[tuple[str, str, str]]:
    """Yield each of the package's own callables once, and the methods of its classes."""
    root = name.partition(".")[0]
    for member in [each for each in vars(owner) if not each.startswith("_")]:
        with suppress(Exception):
            value = getattr(owner, member)
            home = getattr(value, "__module__", None) or root
            is_own = home.lstrip("_").startswith(root)
            if callable(value) and is_own and id(value) not in seen:
                seen[id(value)] = value  # Kept alive, it keeps its id.
                yield _described(f"{name}.{member}", value)
                if inspect.isclass(value) and inspect.ismodule(owner):
                    yield from _members(f"{name}.{member}", value, seen)


def _described(name: str, value: Any) -> tuple[str, str, str]:
    signature = ""
    with suppress(TypeError, ValueError):
        signature = f"{name}{inspect.signature(value)}".replace("(self, ", "(").replace(
            "(self)", "()"
        )
    is_own = callable(value) or inspect.ismodule(value) or inspect.isdatadescriptor(value)
    doc = inspect.getdoc(value) if is_own else ""
    return name, signature[:MAX_LENGTH], (doc or "")[:MAX_LENGTH]


if __name__ == "__main__":
    main()
