"""Compares the parameters of two versions of a function, and adapts a call's arguments."""

import ast
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from inspect import Parameter
from itertools import takewhile

from agentcli.check.findings import Fix, Safety, Span, TextEdit
from agentcli.languages.python.check.program import Program
from agentcli.languages.python.fixes.forwarding import is_literal, signature_of

SIMILAR_NAMES = 0.7


class SignatureChange:
    """`old` and `new` map each parameter's name to it. Their defaults are text."""

    def __init__(self, old: Sequence[str], new: Sequence[str], old_doc: str = "") -> None:
        self.old = signature_of(old).parameters
        self.new = signature_of(new).parameters
        self._old_doc = old_doc
        self.old_places, self.new_places = _places(self.old), _places(self.new)

    def successor(self, name: str) -> str:
        """Return what an old parameter is called now, or "" if it is gone."""
        return name if name in self.new else self.renames.get(name, "")

    @cached_property
    def renames(self) -> dict[str, str]:
        """Pair each parameter that left with one that came in its place and is like it."""
        old, new = _named(self.old), _named(self.new)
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
            if is_swapped and defaults == {Parameter.empty}:  # Every call must pass both.
                renames.setdefault(name, other)
        return renames

    def is_sure(self, name: str) -> bool:
        """Return whether more than its place shows that a parameter was only renamed."""
        is_required = self.old[name].default is Parameter.empty
        return name in self.new or is_required or _are_alike(name, self.renames[name])

    def has_lost_switch(self, name: str) -> bool:
        """Return whether a renamed parameter is now off at `None`, where it was at `False`."""
        return (self.old[name].default, self.new[self.successor(name)].default) == ("False", "None")

    def is_default(self, name: str, value: ast.expr) -> bool:
        """Return whether passing this value was the same as leaving the parameter out."""
        default = str(self.old[name].default)
        if not is_literal(default):  # It is a marker, so the docstring has the real one.
            stated = re.search(rf"^ *{name} ?:.*\bdefault[ :=]+(\S+?)[.,)]?$", self._old_doc, re.M)
            default = stated[1] if stated else ""
        return is_literal(text := ast.unparse(value)) and text == default

    def seems_default(self, name: str, value: ast.expr) -> bool:
        """Return whether the value only turns off a parameter whose real default is hidden."""
        default = self.old[name].default
        is_hidden = default is not Parameter.empty and not is_literal(default)
        return (is_hidden or default == "...") and ast.unparse(value) in ("None", "False")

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
        return is_aligned and (default == new_default or default is Parameter.empty)


def keyword_fix(
    change: SignatureChange, node: ast.keyword, program: Program, was_ignored: bool = False
) -> Fix | None:
    """Rename a keyword that has left, or drop it if it did nothing."""
    old, call = node.arg or "", program.parents[node]
    if old not in change.old or not isinstance(call, ast.Call):
        return None
    new = change.renames.get(old)
    is_free = new and all(keyword.arg != new for keyword in call.keywords)
    is_kept = new and change.is_sure(old)

    def drop(safety: Safety, reason: str) -> Fix:
        edits = (_removal(call, node, program),)
        return Fix(f"{old}=", "", safety, f"Drop {old}=: {reason}.", "edits", edits=edits)

    if change.is_default(old, node.value) and (not is_kept or change.has_lost_switch(old)):
        return drop("safe", "it is the default")
    if was_ignored and not new and isinstance(node.value, ast.Constant | ast.Name):
        return drop("safe", "it had no effect")
    if not new and change.seems_default(old, node.value):
        return drop("unsafe", "it seems to be the default")
    if not (new and is_free):
        return None
    message = f"Replace {old}= with {new}=."
    return Fix(
        f"{old}=", f"{new}=", "safe" if change.is_sure(old) else "unsafe", message, "keyword"
    )


def positional_fix(
    change: SignatureChange, call: ast.Call, program: Program, note_on: Callable[[str], str]
) -> Fix | None:
    """Name each argument from the first that has moved. Drop those that only repeat a default.

    `note_on` gives the new version's deprecation note on a parameter.
    """
    moved, arguments = change.moved_arguments(call), _leading(call)
    if not moved or arguments != call.args or len(arguments) > len(change.old_places):
        return None
    edits, words, is_sure = [], [], True
    for name, value in list(zip(change.old_places, arguments, strict=False))[moved[0] :]:
        new, place = change.successor(name), change.old_places.index(name)
        for usurper in change.new_places[place : place + 1]:
            new = usurper if usurper not in change.old and f"`{usurper}`" in note_on(name) else new
        if not new and (change.is_default(name, value) or change.seems_default(name, value)):
            is_sure &= change.is_default(name, value)
            edits.append(_removal(call, value, program))
            words.append(f"drop `{name}`")
        elif new and change.new[new].kind is not Parameter.POSITIONAL_ONLY:
            start = _bounds(call, value, program)[:2]
            edits.append(TextEdit(Span(*start, *start), f"{new}="))
            words.append(f"write {new}=")
            is_sure &= change.is_sure(name)
        else:
            return None
    done = ", ".join(words)
    message = f"{done[0].upper()}{done[1:]}."
    return Fix(
        "by position", done, "safe" if is_sure else "unsafe", message, "edits", edits=tuple(edits)
    )


def _removal(call: ast.Call, argument: ast.expr | ast.keyword, program: Program) -> TextEdit:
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


def _places(parameters: Mapping[str, Parameter]) -> list[str]:
    return [name for name, each in parameters.items() if each.kind <= each.POSITIONAL_OR_KEYWORD]


def _named(parameters: Mapping[str, Parameter]) -> list[str]:
    starred = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
    return [name for name, parameter in parameters.items() if parameter.kind not in starred]


def _are_alike(old: str, new: str) -> bool:
    first, second = (name.replace("_", "").lower() for name in (old, new))
    is_part = min(len(first), len(second)) > 2 and (first in second or second in first)
    return is_part or SequenceMatcher(None, first, second).ratio() > SIMILAR_NAMES
