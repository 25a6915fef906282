"""Putting the functions of an answer in place of their namesakes in a file.

A small model cannot be trusted to call a tool, but it can write a function anew.
"""

import ast
import re
import textwrap
from collections.abc import Iterator
from itertools import takewhile

from agentcli.base.errors import UsageError
from agentcli.languages.python.syntax import Function, parse

Change = tuple[int, int, list[str]]  # the lines from and up to, and those that replace them
_MOVABLE = Function | ast.ClassDef | ast.Import | ast.ImportFrom | ast.Assign | ast.AnnAssign
_GAP = re.compile(
    r"(?im)^[ \t]*+(?:#?[ \t]*\.\.\.|#.*\b(?:rest of|unchanged|existing code|as before)\b)"
)


class Module:
    """Raises `SyntaxError` if the text is no Python."""

    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")
        if isinstance(tree := parse(text), SyntaxError):
            raise tree
        self.tree = tree
        self.functions = list(_functions(self.tree, ""))

    def namesakes(self, name: str, like: Function | None = None) -> list[Function]:
        """A method may come without its class, but then with its `self`."""
        exact = [node for own, node in self.functions if own == name]
        methods = (node for own, node in self.functions if own.endswith(f".{name}"))
        return exact or [it for it in methods if not like or _receiver(it) == _receiver(like)]

    def source_of(self, node: ast.stmt) -> str:
        return "\n".join(self.lines[_first(node) : node.end_lineno])

    @property
    def imports(self) -> list[ast.Import | ast.ImportFrom]:
        return [it for it in self.tree.body if isinstance(it, ast.Import | ast.ImportFrom)]


def spliced(file: Module, answer: Module, names: set[str]) -> str:
    """With the answer's functions of these `names`, and the imports and helpers that they use."""
    changes: list[Change] = []
    used: set[str] = set()
    for name, new in dict(answer.functions).items():
        if name in names and _is_other(old := file.namesakes(name, new)[0], new):
            if _gaps(answer, new) > _gaps(file, old):
                raise UsageError(f"A part of {name} is left out.", "Write all of it.")
            changes.append(_replacement(file, old, answer, new))
            used |= _globals_of(new)
    if not changes:
        return "\n".join(file.lines)
    own = {name for node in file.tree.body for name in _bound_by(node)}
    lacking = used - own
    top = next(it for it in reversed(file.tree.body) if _first(it) <= min(changes)[0])
    for node in reversed(answer.tree.body):
        if isinstance(node, _MOVABLE) and lacking.intersection(_bound_by(node)):
            lines = answer.lines[_first(node) : node.end_lineno]
            is_import = isinstance(node, ast.Import | ast.ImportFrom)
            at = _place_for_import(file) if is_import else _first(top)
            changes.append((at, at, lines + [""] * (0 if is_import and file.imports else 2)))
            lacking |= _globals_of(node) - own
    lines = list(file.lines)
    for first, end, new_lines in sorted(changes, key=lambda it: it[:2], reverse=True):
        lines[first:end] = new_lines
    return "\n".join(lines)


def left_out(answer: Module, files: list[Module]) -> list[str]:
    """The answer's definitions and constants that none of the files has as it has them."""
    names = {name.rpartition(".")[2] for file in files for name, _ in file.functions}
    names |= {it.name for file in files for it in file.tree.body if isinstance(it, ast.ClassDef)}
    statements = {ast.dump(node) for file in files for node in file.tree.body}
    used = {name for _, node in answer.functions for name in _globals_of(node)}
    others = (it for it in answer.tree.body if ast.dump(it) not in statements)
    values = (name for it in others if isinstance(it, ast.Assign) for name in _bound_by(it))
    defined = [name for name, _ in answer.functions if name.rpartition(".")[2] not in names]
    return [*defined, *(name for name in values if name in used)]


def _gaps(module: Module, function: Function) -> int:
    """A comment at the end of a function lies outside its node."""
    after = takewhile(re.compile(r"\s+#|\s*$").match, module.lines[function.end_lineno :])
    return len(_GAP.findall("\n".join([module.source_of(function), *after])))


def _globals_of(node: ast.stmt) -> set[str]:
    parts = list(ast.walk(node))
    names = [it for it in parts if isinstance(it, ast.Name)]
    bound = {it.id for it in names if isinstance(it.ctx, ast.Store)}
    return {it.id for it in names} - bound - {it.arg for it in parts if isinstance(it, ast.arg)}


def _receiver(function: Function) -> str:
    return next((it.arg for it in function.args.args[:1] if it.arg in ("self", "cls")), "")


def _functions(owner: ast.Module | ast.ClassDef, prefix: str) -> Iterator[tuple[str, Function]]:
    for node in owner.body:
        if isinstance(node, ast.ClassDef):
            yield from _functions(node, f"{prefix}{node.name}.")
        elif isinstance(node, Function):
            yield prefix + node.name, node


def _is_other(old: Function, new: Function) -> bool:
    """A quote of the function is no change of it, and nor is `...` in place of its body."""
    if all(ast.unparse(it) in ("pass", "...") for it in _body(new)):
        return False
    gains_docstring = bool(ast.get_docstring(new)) and not ast.get_docstring(old)
    return gains_docstring or _code(old) != _code(new) or not _extras(new) <= _extras(old)


def _code(function: Function) -> list[object]:
    return [type(function), *map(ast.dump, (function.args, *_body(function)))]


def _extras(function: Function) -> set[str]:
    """Its return type and decorators, which a quote may leave out."""
    return {ast.dump(it) for it in (function.returns, *function.decorator_list) if it}


def _body(function: Function | ast.Module) -> list[ast.stmt]:
    return function.body if ast.get_docstring(function) is None else function.body[1:]


def _replacement(file: Module, old: Function, answer: Module, new: Function) -> Change:
    """Decorators and a docstring that the model leaves out are kept."""
    margin = file.lines[old.lineno - 1][: old.col_offset]
    lines = _moved(answer, new, margin)
    note, start = old.body[0], new.body[0]
    is_below = note.lineno > old.lineno and start.lineno > new.lineno
    if ast.get_docstring(old) and not ast.get_docstring(new) and is_below:
        at = _first(start) - _first(new)
        while lines[at - 1].lstrip()[:1] in ("#", ""):
            at -= 1
        lines[at:at] = file.lines[note.lineno - 1 : note.end_lineno]
    return _first(old) if new.decorator_list else old.lineno - 1, old.end_lineno or 0, lines


def _moved(module: Module, function: Function, margin: str) -> list[str]:
    """The inner lines of a string are its value, so they stay."""
    parts = (it for statement in _body(function) for it in ast.walk(statement))
    strings = (it for it in parts if isinstance(it, ast.Constant | ast.JoinedStr))
    inner = {at for it in strings for at in range(it.lineno, it.end_lineno or 0)}
    old_margin = module.lines[function.lineno - 1][: function.col_offset]
    return [
        line if at in inner else textwrap.indent(line.removeprefix(old_margin), margin)
        for at, line in enumerate(module.source_of(function).split("\n"), _first(function))
    ]


def _first(node: ast.stmt) -> int:
    return min(it.lineno for it in (node, *getattr(node, "decorator_list", []))) - 1


def _place_for_import(file: Module) -> int:
    body = _body(file.tree)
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
