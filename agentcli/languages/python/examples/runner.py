"""Runs an example one statement at a time, and reports what each gives and prints.

The user's own interpreter runs this text, so it imports nothing of ours and suits Python 3.8.
"""

from __future__ import annotations

import ast
import io
import json
import re
import sys
import tempfile
import warnings
from contextlib import redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import Any

FILE, STATEMENTS = "example.py", "statements.json"
MAX_LENGTH = 2000
DEPRECATIONS = (DeprecationWarning, PendingDeprecationWarning, FutureWarning)


def main() -> None:
    report: dict[str, Any] = {"values": {}, "printed": {}}
    destination = Path(tempfile.gettempdir(), "report.json")
    statements = json.loads(Path(STATEMENTS).read_text(encoding="utf-8"))
    Path(STATEMENTS).unlink()
    Path(FILE).write_text("\n".join(statements) + "\n", encoding="utf-8")
    sys.argv[:] = [FILE]
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = FILE
    try:
        line = 0
        for position, text in enumerate(statements):
            report["reached"] = position
            report["values"][position], report["printed"][position] = _run(text, line, module)
            line += text.count("\n") + 1
    except BaseException as error:
        lacks = _lacks(error)
        report["lacks" if lacks else "error"] = lacks or type(error).__name__
    destination.write_bytes(json.dumps(report, ensure_ascii=False).encode(errors="replace"))


def _run(text: str, line: int, module: ModuleType) -> tuple[str, str]:
    """Return a statement's value and its output. Raise its warning, if it is deprecated."""
    tree: Any = ast.increment_lineno(ast.parse(text), line)
    is_expression = isinstance(tree.body[0], ast.Expr)
    tree, mode = (ast.Expression(tree.body[0].value), "eval") if is_expression else (tree, "exec")
    output = io.TextIOWrapper(written := io.BytesIO(), "utf-8", "replace", write_through=True)
    with warnings.catch_warnings(record=True) as warned, redirect_stdout(output):
        warnings.simplefilter("always")
        value = eval(compile(tree, FILE, mode, dont_inherit=True), vars(module))
    for warning in warned:
        # A library may use something deprecated itself, which is no fault of the example.
        named = set(re.findall(r"[`'\".](\w{3,})", str(warning.message)))
        is_ours = warning.filename == FILE or named & set(re.findall(r"(\w+)[(=]", text))
        if is_ours and issubclass(warning.category, DEPRECATIONS):
            raise warning.category()
    printed = written.getvalue()[:MAX_LENGTH].decode(errors="replace")
    _kept.append(output)  # A handler of logs may go on writing to it.
    return "" if value is None else repr(value)[:MAX_LENGTH], printed


def _lacks(first: BaseException) -> str:
    """Return what the sandbox would need for the example to run, or "" if it is at fault."""
    error: BaseException | None = first
    for _ in range(10):
        if isinstance(error, ModuleNotFoundError) and "." not in (error.name or "."):
            return f"it needs {error.name}"
        if isinstance(error, (EOFError, SystemExit)):
            return "it needs input" if isinstance(error, EOFError) else "it exits early"
        if isinstance(error, OSError):
            return "it needs a file or the network"
        if re.search("Config|Credential", type(error).__name__):
            return "it needs settings"
        error = error and (error.__cause__ or error.__context__)
    return ""


_kept: list[object] = []
if __name__ == "__main__":
    _kept.append(sys.modules["__main__"])  # The example's module takes its place.
    main()
