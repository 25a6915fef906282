"""Putting the functions of an answer in place of their namesakes in a file.

A small model cannot be trusted to call a tool, but it can write a function anew.
"""

import ast
import io
import textwrap
import tokenize
import warnings
from collections.abc import Iterator

Function = ast.FunctionDef | ast.AsyncFunctionDef
Change = tuple[int, int, list[str]]  # the lines from and up to, and those that replace them


class Module:
    """Raises `SyntaxError` if the text is no Python."""

    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")
        try:
            with warnings.catch_warnings(action="ignore"):
                self.tree = ast.parse(text)
        except (ValueError, RecursionError, MemoryError) as error:
            raise SyntaxError from error
        self.functions = list(_functions(self.tree, ""))

    def namesakes(self, name: str) -> list[Function]:
        """A method may come without its class."""
        exact = [node for own, node in self.functions if own == name]
        return exact or [node for own, node in self.functions if own.endswith(f".{name}")]

    @property
    def imports(self) -> list[ast.Import | ast.ImportFrom]:
        return [it for it in self.tree.body if isinstance(it, ast.Import | ast.ImportFrom)]


def spliced(file: Module, answer: Module, names: set[str]) -> str:
    """With the answer's functions of these `names`, and the imports and helpers that they use."""
    changes: list[Change] = []
    used: set[str] = set()
    for name, new in dict(answer.functions).items():
        if name in names and _is_other(old := file.namesakes(name)[0], new):
            changes.append(_replacement(file, old, answer, new))
            used |= {it.id for it in ast.walk(new) if isinstance(it, ast.Name)}
    if not changes:
        return "\n".join(file.lines)
    lacking = used - {name for node in file.tree.body for name in _bound_by(node)}
    top = next(it for it in reversed(file.tree.body) if _first(it) <= min(changes)[0])
    for node in reversed(answer.tree.body):
        if lacking.intersection(_bound_by(node)):
            lines = answer.lines[_first(node) : node.end_lineno]
            is_import = isinstance(node, ast.Import | ast.ImportFrom)
            at = _place_for_import(file) if is_import else _first(top)
            changes.append((at, at, lines + [""] * (0 if is_import and file.imports else 2)))
            lacking |= {it.id for it in ast.walk(node) if isinstance(it, ast.Name)}
            lacking -= {name for it in file.tree.body for name in _bound_by(it)}
    lines = list(file.lines)
    for first, end, new_lines in sorted(changes, key=lambda it: it[:2], reverse=True):
        lines[first:end] = new_lines
    return "\n".join(lines)


def _functions(owner: ast.Module | ast.ClassDef, prefix: str) -> Iterator[tuple[str, Function]]:
    for node in owner.body:
        if isinstance(node, ast.ClassDef):
            yield from _functions(node, f"{prefix}{node.name}.")
        elif isinstance(node, Function):
            yield prefix + node.name, node


def _is_other(old: Function, new: Function) -> bool:
    """A quote of the function is no change of it, and nor is `...` in place of its body."""
    is_elided = all(ast.unparse(it) in ("pass", "...") for it in _body(new))
    old_code, new_code = ([ast.dump(it) for it in (f.args, *_body(f))] for f in (old, new))
    is_documented = ast.get_docstring(new) and not ast.get_docstring(old)
    return not is_elided and (old_code != new_code or bool(is_documented))


def _body(function: Function) -> list[ast.stmt]:
    return function.body[ast.get_docstring(function) is not None :]


def _replacement(file: Module, old: Function, answer: Module, new: Function) -> Change:
    """Decorators and a docstring that the model leaves out are kept."""
    margin = file.lines[old.lineno - 1][: old.col_offset]
    lines = _moved(answer.lines[_first(new) : new.end_lineno], new.col_offset, margin)
    note, start = old.body[0], new.body[0]
    is_below = note.lineno > old.lineno and start.lineno > new.lineno
    if ast.get_docstring(old) and not ast.get_docstring(new) and is_below:
        at = _first(start) - _first(new)
        while lines[at - 1].lstrip()[:1] in ("#", ""):
            at -= 1
        lines[at:at] = file.lines[note.lineno - 1 : note.end_lineno]
    return _first(old) if new.decorator_list else old.lineno - 1, old.end_lineno or 0, lines


def _moved(lines: list[str], depth: int, margin: str) -> list[str]:
    """The inner lines of a string are its value, so they stay."""
    tokens = tokenize.generate_tokens(io.StringIO("\n".join(lines) + "\n").readline)
    strings = (it for it in tokens if it.start[0] < it.end[0] and it.line[: it.start[1]].strip())
    inner = {at for token in strings for at in range(token.start[0], token.end[0])}
    return [
        line if at in inner else textwrap.indent(line.removeprefix(lines[0][:depth]), margin)
        for at, line in enumerate(lines)
    ]


def _first(node: ast.stmt) -> int:
    return min(it.lineno for it in (node, *getattr(node, "decorator_list", []))) - 1


def _place_for_import(file: Module) -> int:
    body = file.tree.body[ast.get_docstring(file.tree) is not None :]
    code = next(it for it in body if it not in file.imports)
    above = [it.end_lineno or 0 for it in file.imports if it.lineno < code.lineno]
    return max(above, default=_first(code))


def _bound_by(node: ast.AST) -> Iterator[str]:
    if isinstance(node, Function | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.alias):
        yield (node.asname or node.name).partition(".")[0]
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    else:
        for child in ast.iter_child_nodes(node):
            yield from _bound_by(child)
