"""Replaces functions in a file with an answer's functions of the same names.

A small model cannot be trusted to call a tool, but it can rewrite a function.
"""

import ast
import re
import textwrap
from collections.abc import Container, Iterator, Sequence
from itertools import takewhile

from agentcli.base.errors import UsageError
from agentcli.languages.python.syntax import Function, parse

Change = tuple[int, int, list[str]]  # start index, end index, and the lines that go between
_MOVABLE = Function | ast.ClassDef | ast.Import | ast.ImportFrom | ast.Assign | ast.AnnAssign
_HEADER_END = re.compile(r"""\)(?=:\s*(?:#[^'"]*)?$)""")
_OMISSION = re.compile(
    r"(?im)^[ \t]*+(?:#?[ \t]*\.\.\.|#.*\b(?:rest of|unchanged|existing code|as before)\b)"
)


class Module:
    """A parsed Python file. Creating one raises `SyntaxError` if the text is not Python."""

    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")
        if isinstance(tree := parse(text), SyntaxError):
            raise tree
        self.tree = tree
        self.functions = [(self._heading_of(it) or name, it) for name, it in _functions(tree, "")]
        self.preferred: Container[str] = ()  # among methods of one name, as `Class.name` or `Class`

    def namesakes(self, name: str, like: Function | None = None) -> list[Function]:
        """Return the functions with this name, or else the methods with it.

        A model may write a method without its class. If `like` is given, a method matches only if
        both have the same `self` or `cls`.
        """
        exact = [node for own, node in self.functions if own == name]
        named = [(own, node) for own, node in self.functions if own.endswith(f".{name}")]
        methods = (
            [node for own, node in named if own in self.preferred]
            or [node for own, node in named if own.rpartition(".")[0] in self.preferred]
            or [node for _, node in named]
        )
        return exact or [
            node for node in methods if not like or receiver_of(node) == receiver_of(like)
        ]

    def _heading_of(self, node: Function) -> str:
        """A model may copy the heading that a method was shown under: `path:line Class.name`."""
        above = self.lines[_first_index(node) - 1] if receiver_of(node) else ""
        heading = re.fullmatch(rf"# \S+:\d+ ([\w.]+\.{node.name}):?", above)
        return heading[1] if heading else ""

    def source_of(self, node: ast.stmt) -> str:
        return "\n".join(self.lines[_first_index(node) : node.end_lineno])

    @property
    def names(self) -> set[str]:
        return {name for node in self.tree.body for name in bound_by(node)}

    @property
    def indent(self) -> str:
        """One step of indentation, or "" if no definition shows it."""
        firsts = (it.body[0] for it in self.tree.body if isinstance(it, Function | ast.ClassDef))
        margins = (self.lines[it.lineno - 1][: it.col_offset] for it in firsts)
        return next(filter(str.isspace, margins), "")

    @property
    def imports(self) -> list[ast.Import | ast.ImportFrom]:
        return [node for node in self.tree.body if isinstance(node, ast.Import | ast.ImportFrom)]


def spliced(file: Module, answer: Module, names: set[str]) -> str:
    """Return the file's text with the functions in `names` replaced by the answer's.

    The answer's imports and helpers that those functions need are added too.
    """
    named = ((name, new) for name, new in dict(answer.functions).items() if name in names)
    pairs = ((file.namesakes(name, new)[0], new) for name, new in named)
    changed = [(old, new) for old, new in pairs if _is_changed(old, new)]
    changes = [replacement(file, old, answer, new) for old, new in changed]
    return with_changes(file, answer, changes, [new for _, new in changed])


def with_changes(
    file: Module, answer: Module, changes: list[Change], new: Sequence[ast.stmt]
) -> str:
    """Make the changes, and add the answer's imports and helpers that the `new` statements need."""
    if not changes:
        return "\n".join(file.lines)
    own = file.names | {it for node in new if node in answer.tree.body for it in bound_by(node)}
    lacking = {name for node in new for name in globals_of(node)} - own
    starts = (index for index in map(_first_index, file.tree.body) if index <= min(changes)[0])
    top = max(starts, default=0)
    for node in reversed(answer.tree.body):
        if isinstance(node, _MOVABLE) and lacking.intersection(bound_by(node)):
            lines = answer.lines[_first_index(node) : node.end_lineno]
            is_import = isinstance(node, ast.Import | ast.ImportFrom)
            index = _place_for_import(file) if is_import else top
            changes.append((index, index, lines + [""] * (0 if is_import and file.imports else 2)))
            lacking |= globals_of(node) - own
    lines = list(file.lines)
    for first, end, new_lines in sorted(changes, key=lambda change: change[:2], reverse=True):
        lines[first:end] = new_lines
    return "\n".join(lines)


def left_out(answer: Module, files: list[Module]) -> list[str]:
    """Return the answer's functions and constants that no file has in that form."""
    functions = [node for file in files for _, node in file.functions]
    top_level = [node for file in files for node in file.tree.body]
    classes = {node.name for node in top_level if isinstance(node, ast.ClassDef)}
    statements = {ast.dump(node) for node in top_level}
    used = {name for _, node in answer.functions for name in globals_of(node)}
    others = (node for node in answer.tree.body if ast.dump(node) not in statements)
    values = (name for node in others if isinstance(node, ast.Assign) for name in bound_by(node))
    defined = [
        name
        for name, new in dict(answer.functions).items()
        if new.name not in classes
        if all(_is_changed(old, new) for old in functions if old.name == new.name)
    ]
    return [*defined, *(name for name in values if name in used)]


def docstring_lines(node: ast.stmt) -> range:
    """Return the line numbers of a function's docstring, unless it is all of the body."""
    if not (isinstance(node, Function) and ast.get_docstring(node) and node.body[1:]):
        return range(0)
    first = node.body[0]
    return (
        range(first.lineno, (first.end_lineno or 0) + 1) if first.lineno > node.lineno else range(0)
    )


def _count_omissions(module: Module, function: Function) -> int:
    """Count placeholders such as `...` or `# rest of the code` in a function.

    The comments after it are read too, because a final comment lies outside the function's node.
    """
    after = takewhile(re.compile(r"\s+#|\s*$").match, module.lines[function.end_lineno :])
    return len(_OMISSION.findall("\n".join([module.source_of(function), *after])))


def globals_of(node: ast.stmt) -> set[str]:
    """Return the names that a statement uses but does not bind."""
    parts = list(ast.walk(node))
    names = [part for part in parts if isinstance(part, ast.Name)]
    bound = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    parameters = {part.arg for part in parts if isinstance(part, ast.arg)}
    return {name.id for name in names} - bound - parameters


def receiver_of(function: Function) -> str:
    """Return the first parameter if it is `self` or `cls`, or else ""."""
    return next((arg.arg for arg in function.args.args[:1] if arg.arg in ("self", "cls")), "")


def _functions(owner: ast.Module | ast.ClassDef, prefix: str) -> Iterator[tuple[str, Function]]:
    for node in owner.body:
        if isinstance(node, ast.ClassDef):
            yield from _functions(node, f"{prefix}{node.name}.")
        elif isinstance(node, Function):
            yield prefix + node.name, node


def _is_placeholder(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass():
            return True
        case ast.Expr(ast.Constant(value)):
            return value is Ellipsis
    return False


def _is_changed(old: Function, new: Function) -> bool:
    """Return whether `new` changes the function. A mere quote or an empty body does not."""
    if all(_is_placeholder(statement) for statement in _body(new)):
        return False
    gains_docstring = bool(ast.get_docstring(new)) and not ast.get_docstring(old)
    return gains_docstring or code_of(old) != code_of(new) or not _extras(new) <= _extras(old)


def code_of(function: Function) -> list[object]:
    return [type(function), *map(ast.dump, (function.args, *_body(function)))]


def _extras(function: Function) -> set[str]:
    """Return the function's return type and decorators, which a quote may leave out."""
    return {ast.dump(node) for node in (function.returns, *function.decorator_list) if node}


def _body(function: Function | ast.Module) -> list[ast.stmt]:
    """Return the statements after the docstring."""
    return function.body if ast.get_docstring(function) is None else function.body[1:]


def replacement(file: Module, old: Function, answer: Module, new: Function) -> Change:
    """Return the change from `old` to `new`.

    Decorators, a return type and a docstring are kept if `new` omits them.
    """
    if _count_omissions(answer, new) > _count_omissions(file, old):
        raise UsageError(f"A part of {new.name} is left out.", "Write all of it.")
    margin = file.lines[old.lineno - 1][: old.col_offset]
    lines = reindented(file, answer, new, margin)
    docstring, start = old.body[0], new.body[0]
    is_below = docstring.lineno > old.lineno and start.lineno > new.lineno
    index = _first_index(start) - _first_index(new)
    while is_below and lines[index - 1].lstrip()[:1] in ("#", ""):
        index -= 1
    if old.returns and not new.returns and is_below:
        lines[index - 1] = _with_return_type(lines[index - 1], file, old.returns)
    if ast.get_docstring(old) and not ast.get_docstring(new) and is_below:
        lines[index:index] = file.lines[docstring.lineno - 1 : docstring.end_lineno]
    return _first_index(old) if new.decorator_list else old.lineno - 1, old.end_lineno or 0, lines


def _with_return_type(line: str, file: Module, returns: ast.expr) -> str:
    """`line` is the last one of a function's header."""
    written = ast.get_source_segment("\n".join(file.lines), returns) or ""
    text = ast.unparse(returns) if "\n" in written else written
    return _HEADER_END.sub(lambda _: f") -> {text}", line, count=1)


def reindented(file: Module, answer: Module, node: ast.stmt, margin: str) -> list[str]:
    """Return the statement's lines at a margin of the file. Those in a string stay as they are."""
    statements = _body(node) if isinstance(node, Function) else [node]
    parts = (part for statement in statements for part in ast.walk(statement))
    strings = (part for part in parts if isinstance(part, ast.Constant | ast.JoinedStr))
    inner = {index for string in strings for index in range(string.lineno, string.end_lineno or 0)}
    old_margin = answer.lines[node.lineno - 1][: node.col_offset]
    old_step, new_step = answer.indent, file.indent or answer.indent

    def moved(line: str) -> str:
        line = line.removeprefix(old_margin)
        if old_step and "\t" in old_step + new_step:  # Other widths can be mixed, but not tabs.
            depth = (len(line) - len(line.lstrip(old_step))) // len(old_step)
            line = new_step * depth + line[depth * len(old_step) :]
        return textwrap.indent(line, margin)

    return [
        line if index in inner else moved(line)
        for index, line in enumerate(answer.source_of(node).split("\n"), _first_index(node))
    ]


def _first_index(node: ast.stmt) -> int:
    """Return the index of a statement's first line, counting its decorators."""
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", []))) - 1


def _place_for_import(file: Module) -> int:
    if not (body := _body(file.tree)):
        return (file.tree.body[0].end_lineno or 0) if file.tree.body else 0
    code = next((node for node in body if node not in file.imports), body[-1])
    above = [node.end_lineno or 0 for node in file.imports if node.lineno < code.lineno]
    return max(above, default=_first_index(code))


def bound_by(node: ast.AST) -> Iterator[str]:
    if isinstance(node, Function | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.alias):
        yield (node.asname or node.name).partition(".")[0]
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    else:
        for child in ast.iter_child_nodes(node):
            yield from bound_by(child)
