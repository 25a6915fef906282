"""Compares the parameters of two versions of a function, and adapts a call's arguments."""

import ast
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from functools import cached_property
from itertools import takewhile

from agentcli.base.errors import ServiceError
from agentcli.check.fix import Fix, RenameKeyword, Rewrite, Safety, least_safe
from agentcli.check.spans import Span, TextEdit
from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.api.signature import Signature
from agentcli.languages.python.check.program import Program
from agentcli.languages.python.fixes.parameter_evidence import LostParameter, NewName, code_of
from agentcli.languages.python.syntax import Function, source_of

SIMILAR_NAMES = 0.7


class SignatureChange:
    """`old` and `new` map each parameter's name to it.

    `symbols` gives the function in both versions, and is called only if their code is needed.
    """

    def __init__(
        self,
        old: Signature,
        new: Signature,
        symbols: Callable[[], tuple[Symbol | None, Symbol | None]],
    ) -> None:
        self.old, self.new = old.by_name, new.by_name
        self._signatures = old, new
        self._symbols = symbols
        self.old_places, self.new_places = old.places, new.places

    def successor(self, name: str) -> str:
        """Return what an old parameter seems to be called now, or "" if it is gone."""
        return name if name in self.new else self.renames.get(name, "")

    @cached_property
    def renames(self) -> dict[str, str]:
        """Pair each parameter that left with one that came in its place and is like it.

        That is enough to hold back a finding, but is no evidence for a fix.
        """
        old, new = ([each.name for each in signature.named] for signature in self._signatures)
        renames: dict[str, str] = {}
        for _, first, last, start, stop in SequenceMatcher(None, old, new, False).get_opcodes():
            gone = [name for name in old[first:last] if name not in self.new]
            come = [name for name in new[start:stop] if name not in self.old]
            is_aligned = len(gone) == len(come)
            for position, name in enumerate(gone):
                rivals = [come[position]] if is_aligned else come
                fitting = [other for other in rivals if self._fits(name, other, is_aligned)]
                renames |= {name: fitting[0]} if len(fitting) == 1 else {}
        for name, other in zip(self.old_places, self.new_places, strict=False):
            defaults = {self.old[name].default, self.new[other].default}
            is_swapped = name not in self.new and other not in (*self.old, *renames.values())
            if is_swapped and defaults == {""}:  # Every call must pass both.
                renames.setdefault(name, other)
        return renames

    def lost(self, name: str) -> LostParameter:
        return LostParameter(name, *self._code)

    @cached_property
    def _code(self) -> tuple[list[Function], list[Function]]:
        try:
            old, new = self._symbols()
            return code_of(old), code_of(new)
        except (ServiceError, RecursionError):  # The finding stands without its fix.
            return [], []

    def moved_arguments(self, call: ast.Call) -> list[int]:
        """Return the indexes of the positional arguments that no longer reach their parameter."""
        return [
            index
            for index, name in enumerate(self.old_places[: len(_leading(call))])
            if self.new_places[index : index + 1] != [self.successor(name)]
        ]

    def _fits(self, old: str, new: str, is_aligned: bool) -> bool:
        default, new_default = self.old[old].default, self.new[new].default
        if _are_alike(old, new):
            return is_aligned or default == new_default
        return is_aligned and (default == new_default or not default)


def keyword_fix(change: SignatureChange, node: ast.keyword, program: Program) -> Fix | None:
    """Rename a keyword that has left, or drop it, as far as the function's code shows either."""
    old, call = node.arg or "", program.parents[node]
    assert isinstance(call, ast.Call)
    lost = change.lost(old)
    rename, drop = lost.rename(node.value), lost.drop(node.value)
    if drop and not (rename and least_safe(rename.safety, drop[0]) == drop[0]):
        edits = (argument_removal(call, node, program),)
        return Fix(f"{old}=", "", drop[0], f"Drop {old}=: {drop[1]}.", Rewrite(edits))
    return renaming(node, rename, program) if rename else None


def guessed_keyword_fix(change: SignatureChange, node: ast.keyword, program: Program) -> Fix | None:
    """Take a new parameter that is like the old one, or else drop a repeated default."""
    old, call = node.arg or "", program.parents[node]
    assert isinstance(call, ast.Call)
    if old not in change.old:
        return None
    new, is_default = change.renames.get(old), source_of(node.value) == change.old[old].default
    if new and _are_alike(old, new) and not is_default:
        return renaming(node, NewName(new, "guess"), program)
    if is_default:
        edits = (argument_removal(call, node, program),)
        return Fix(f"{old}=", "", "guess", f"Drop {old}=.", Rewrite(edits))
    is_required = not change.old[old].default
    return renaming(node, NewName(new, "guess"), program) if new and is_required else None


def renaming(node: ast.keyword, rename: NewName, program: Program) -> Fix | None:
    old, new, call = node.arg, rename.new, program.parents[node]
    if isinstance(call, ast.Call) and any(keyword.arg == new for keyword in call.keywords):
        return None
    return Fix(f"{old}=", f"{new}=", rename.safety, f"Replace {old}= with {new}=.", RenameKeyword())


def positional_fix(change: SignatureChange, call: ast.Call, program: Program) -> Fix | None:
    """Name each argument from the first that has moved. Drop those that are no longer needed."""
    moved, arguments = change.moved_arguments(call), _leading(call)
    if not moved or arguments != call.args or len(arguments) > len(change.old_places):
        return None
    edits, words = [], []
    safety: Safety = "safe"
    for place, (name, value) in enumerate(zip(change.old_places, arguments, strict=False)):
        if not (fate := _fate(change, name, value)):
            return None
        safety = least_safe(safety, fate.safety)
        if place < moved[0]:
            continue
        if not fate.new:
            edits.append(argument_removal(call, value, program))
            words.append(f"drop `{name}`")
        elif fate.new in change.new and change.new[fate.new].kind != "positional":
            start = _bounds(call, value, program)[:2]
            edits.append(TextEdit(Span(*start, *start), f"{fate.new}="))
            words.append(f"write {fate.new}=")
        else:
            return None
    done = ", ".join(words)
    message = f"{done[0].upper()}{done[1:]}."
    return Fix("by position", done, safety, message, Rewrite(tuple(edits)))


def _fate(change: SignatureChange, name: str, value: ast.expr) -> NewName | None:
    """Return the parameter that an argument must now reach. It has no name if none needs it."""
    if name in change.new:
        return NewName(name, "safe")
    lost = change.lost(name)
    if (rename := lost.rename(value)) and rename.safety != "model":
        return rename
    if drop := lost.drop(value):
        return NewName("", drop[0])
    new = change.successor(name)
    return NewName(new, "guess") if new or source_of(value) == change.old[name].default else None


def argument_removal(
    call: ast.Call, argument: ast.expr | ast.keyword, program: Program
) -> TextEdit:
    """Delete an argument with one of its commas, and leave any comment."""
    spans = sorted(_bounds(call, each, program) for each in _all(call))
    span, lines = _bounds(call, argument, program), program.document.lines
    index = spans.index(span)
    if index and spans[index - 1].end_line == span.line:
        return TextEdit(Span(*spans[index - 1][2:], *span[2:]), "")
    rest = lines[span.end_line - 1][span.end_column :]
    span = span._replace(end_column=span.end_column + len(rest) - len(rest.lstrip(", ")))
    is_alone = not (lines[span.line - 1][: span.column].strip() or rest.strip(", "))
    return TextEdit(Span(span.line, 0, span.end_line + 1, 0) if is_alone else span, "")


def _bounds(call: ast.Call, argument: ast.expr | ast.keyword, program: Program) -> Span:
    """Return an argument's place, with any brackets around it, which its node leaves out."""
    span, callee = program.extent(argument), program.extent(call.func)
    if isinstance(argument, ast.keyword):
        return span
    others = (program.extent(each) for each in _all(call))
    previous = max((other for other in others if other < span), default=callee)
    opening = list(_brackets("(", Span(*previous[2:], *span[:2]), program))[previous == callee :]
    closing = list(_brackets(")", Span(*span[2:], *program.extent(call)[2:]), program))
    if not opening:
        return span
    line, column = closing[len(opening) - 1]
    return Span(*opening[0], line, column + 1)


def _brackets(bracket: str, between: Span, program: Program) -> Iterator[tuple[int, int]]:
    """Yield the places of a bracket in the code between two arguments."""
    for number in range(between.line, between.end_line + 1):
        line = program.document.lines[number - 1]
        start = between.column if number == between.line else 0
        end = between.end_column if number == between.end_line else len(line)
        code = line[start:end].partition("#")[0]
        yield from ((number, start + at) for at, mark in enumerate(code) if mark == bracket)


def _all(call: ast.Call) -> list[ast.expr | ast.keyword]:
    return [*call.args, *call.keywords]


def _leading(call: ast.Call) -> list[ast.expr]:
    """Return the positional arguments before any `*`."""
    return list(takewhile(lambda argument: not isinstance(argument, ast.Starred), call.args))


def _are_alike(old: str, new: str) -> bool:
    first, second = (name.replace("_", "").lower() for name in (old, new))
    is_part = min(len(first), len(second)) > 2 and (first in second or second in first)
    return is_part or SequenceMatcher(None, first, second).ratio() > SIMILAR_NAMES
