"""Finds the calls that still pass a keyword which edits have taken from a function."""

import ast
from collections.abc import Iterator

from agentcli.check.findings import Finding
from agentcli.check.spans import Span
from agentcli.languages.python.syntax import dotted, parse
from agentcli.project.code.versions import Versions

_Keywords = dict[str, set[str] | None]  # by the name that is called; `None` if it takes any


def stale_keywords(versions: Versions) -> Iterator[Finding]:
    """A call is known only by its function's name, so these are warnings."""
    lost: dict[str, set[str]] = {}
    for path in (path for path in versions.changed if path.suffix == ".py"):
        old, new = (_keywords(version.text(path)) for version in (versions.before, versions.after))
        for name in old.keys() & new.keys():
            if (kept := new[name]) is not None and (gone := (old[name] or set()) - kept):
                lost[name] = gone
    words = {word for gone in lost.values() for word in gone}
    for path in versions.holding(words, lambda it: it.suffix == ".py") if lost else ():
        text = versions.after.text(path)
        own = _keywords(text)
        for call in (node for node in _nodes(text) if isinstance(node, ast.Call)):
            name = dotted(call.func).rpartition(".")[2]
            passed = {keyword.arg for keyword in call.keywords}
            taken = own.get(name, set())
            for word in sorted(lost.get(name, set()) & passed - taken) if taken is not None else ():
                message = f"The edits remove the parameter {word} of {name}, which is passed here."
                span = Span(call.lineno, 0, call.lineno, 0)
                yield Finding(
                    versions.name_of(path), span, word, "unknown-keyword", "warning", message
                )


def _keywords(text: str) -> _Keywords:
    """Functions of one name count as one. A class goes by its `__init__`."""
    found: _Keywords = {}
    for owner in (it for it in _nodes(text) if isinstance(it, ast.Module | ast.ClassDef)):
        for node in owner.body:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                name = getattr(owner, "name", "") if node.name == "__init__" else node.name
                names = {each.arg for each in (*node.args.args, *node.args.kwonlyargs)}
                others = found.get(name, set())
                found[name] = None if node.args.kwarg or others is None else names | others
    return found


def _nodes(text: str) -> Iterator[ast.AST]:
    tree = parse(text)
    return ast.walk(tree) if isinstance(tree, ast.Module) else iter(())
