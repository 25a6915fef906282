"""Rewrites the counts of how many everyday programs call each API, which rank search results.

Usage: python scripts/everyday_calls.py PROGRAMS.jsonl

Each row's `code` is one program. The shipped counts are from the even-numbered tasks of
BigCodeBench (bigcode-project/bigcodebench-annotation), each a prompt with its solution.
"""

import ast
import json
import sys
from collections import Counter
from pathlib import Path

TARGET = (
    Path(__file__).resolve().parent.parent / "agentcli/languages/python/docs/everyday_calls.txt"
)
CREDIT = "# Programs that call each API, or each .method, in BigCodeBench (Apache-2.0)."


def calls(code):
    nodes = list(ast.walk(ast.parse(code)))
    imported = {}
    for node in (node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)):
        for alias in node.names:
            if isinstance(node, ast.ImportFrom):
                imported[alias.asname or alias.name] = f"{node.module}.{alias.name}"
            else:
                top = alias.name.partition(".")[0]
                imported[alias.asname or top] = alias.name if alias.asname else top
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        parts = ast.unparse(call.func).split(".")
        if parts[0] in imported and all(map(str.isidentifier, parts)):
            yield ".".join([imported[parts[0]], *parts[1:]])
        elif isinstance(call.func, ast.Attribute):
            yield f".{call.func.attr}"


if __name__ == "__main__":
    rows = map(json.loads, Path(sys.argv[1]).read_text(encoding="utf-8").splitlines())
    counts = Counter(name for row in rows for name in set(calls(row["code"])))
    lines = [CREDIT, *(f"{name} {count}" for name, count in sorted(counts.items()))]
    TARGET.write_text("\n".join(lines) + "\n", newline="\n")
