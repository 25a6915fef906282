"""Holds a model's rewrite to what its findings concern. All other code must stay as it is."""

import ast
import copy
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from agentcli.base.errors import UsageError
from agentcli.base.text import one_line
from agentcli.check.findings import Finding
from agentcli.languages.python.check.program import Located, Program
from agentcli.languages.python.syntax import Function

_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
_Chain = ast.Attribute | ast.Subscript | ast.Call


@dataclass(frozen=True)
class _Step:
    """A simple statement, or the head of a compound one."""

    node: ast.AST  # without its blocks
    blocks: tuple[str, ...]  # that it lies in

    @property
    def key(self) -> tuple[tuple[str, ...], str]:
        return self.blocks, ast.dump(self.node)

    def __str__(self) -> str:
        return one_line(ast.unparse(self.node), 80)


@dataclass(frozen=True)
class _Fault:
    """The nodes of one statement that findings mark."""

    step: _Step
    marked: Sequence[ast.AST]
    is_vague: bool  # A failed test marks only a line.

    @cached_property
    def holes(self) -> list[ast.AST]:
        """The expressions that may be written anew."""
        return [_hole(self.step.node, node) for node in self.marked]

    def lost_in(self, written: Sequence[ast.AST]) -> str:
        """Return a call or an argument that is not at fault and that the new code lacks, or ""."""
        calls = [node for node in ast.walk(self.step.node) if isinstance(node, ast.Call)]
        wrong = [it for it in calls if it.func in self.marked or {*it.keywords} & {*self.marked}]
        inside = [part for node in self.marked for part in ast.walk(node) if not self.is_vague]
        others = Counter(_callee(call) for call in calls if call not in (*wrong, *inside))
        new = [part for node in written for part in ast.walk(node)]
        lost = others - Counter(_callee(node) for node in new if isinstance(node, ast.Call))
        if lost.total() > self.is_vague:
            return f"the call of {min(lost)}"
        # Where only a keyword is wrong, the call's other arguments are right.
        kept = {ast.dump(node) for node in new if isinstance(node, ast.expr)}
        for call in (call for call in wrong if call.func not in self.marked):
            for value in (*call.args, *(it.value for it in call.keywords if it not in self.marked)):
                if ast.dump(value) not in kept and {*ast.walk(value)}.isdisjoint(self.marked):
                    return f"`{ast.unparse(value)}`"
        return ""


class Faults:
    """The statements of a program that the findings concern, and those that use a `lost` name."""

    def __init__(self, program: Program, findings: Sequence[Finding], lost: str) -> None:
        self._names = _names(program.tree)
        self._faults: dict[str, _Fault] = {}  # by their code, since lines move
        for step in _steps(program.tree.body):
            nodes = [node for node in ast.walk(step.node) if isinstance(node, Located)]
            marked: list[ast.AST] = [
                it for it in nodes if isinstance(it, ast.Name) and it.id == lost
            ]
            is_vague = False
            for finding in findings:
                own = _marked(program, step, nodes, finding)
                marked += own
                is_vague |= bool(own) and not finding.span.end_column
            if marked:
                self._faults[step.key[1]] = _Fault(step, marked, is_vague)

    def require_faithful(self, old: ast.stmt, new: Sequence[ast.stmt]) -> None:
        """Raise `UsageError` if the new statements change more than the faults of the old one."""
        before, after = list(_steps([old])), list(_steps(new))
        taken = _names(old) if isinstance(old, Function) else self._names
        matcher = SequenceMatcher(None, [it.key for it in before], [it.key for it in after], False)
        for verb, first, last, start, stop in matcher.get_opcodes():
            if verb != "equal":
                self._require_mends(before[first:last], after[start:stop], taken)

    def _require_mends(self, gone: list[_Step], written: list[_Step], taken: set[str]) -> None:
        """Each step that is gone needs a successor. Any other new one may only prepare those."""
        spare = list(written)
        for step in gone:
            if not (fault := self._faults.get(step.key[1])):
                raise UsageError(f"Keep `{step}` exactly as it is.")
            fitting = (it for it in reversed(spare) if _succeeds(it, step, fault))
            if not (successor := next(fitting, None)):
                raise UsageError(f"In `{step}`, change only the part that fails.")
            if lost := fault.lost_in([it.node for it in written]):
                raise UsageError(f"In `{step}`, keep {lost}.")
            spare.remove(successor)
        for step in spare:
            used = set().union(*(_names(it.node) for it in written if it is not step))
            if not _prepares(step.node, used, taken):
                raise UsageError(f"Do not add `{step}`.")


def _steps(nodes: Sequence[ast.AST], blocks: tuple[str, ...] = ()) -> Iterator[_Step]:
    """Yield the statements in order, without the docstrings of functions."""
    for node in nodes:
        inner = {name: it for name in _BLOCKS if isinstance(it := getattr(node, name, None), list)}
        head = copy.copy(node)
        vars(head).update({name: [] for name in inner})
        yield _Step(head, blocks)
        if isinstance(node, Function) and ast.get_docstring(node) is not None:
            inner["body"] = node.body[1:]
        for name, block in inner.items():
            yield from _steps(block, (*blocks, name))


def _marked(
    program: Program, step: _Step, nodes: list[Located], finding: Finding
) -> Sequence[ast.AST]:
    """Return the node that a finding marks. A failed test marks a line, and so its expressions."""
    span = finding.span
    if not span.end_column:
        is_here = any(it.lineno == span.line for it in nodes if isinstance(it, ast.expr))
        parts = ast.iter_child_nodes(step.node) if is_here else ()
        return [it for it in parts if isinstance(getattr(it, "ctx", ast.Load()), ast.Load)]
    near = (it for it in nodes if it.lineno <= span.line <= (it.end_lineno or 0))
    return [it for it in near if it is not step.node and program.span(it) == span][:1]


def _hole(statement: ast.AST, marked: ast.AST) -> ast.AST:
    """Return the call that a marked argument is in, or all that is taken from a marked value."""
    parents = {child: it for it in ast.walk(statement) for child in ast.iter_child_nodes(it)}
    node = parents[marked] if isinstance(marked, ast.keyword) else marked
    while isinstance(parent := parents.get(node), _Chain):
        is_argument = isinstance(parent, ast.Call) and node is not parent.func
        is_index = isinstance(parent, ast.Subscript) and node is parent.slice
        if is_argument or is_index:
            break
        node = parent
    return node


def _succeeds(new: _Step, old: _Step, fault: _Fault) -> bool:
    if new.blocks != old.blocks:
        return False
    # A call that changed its object may now return a new one, and the other way round.
    kinds = {type(old.node), type(new.node)}
    if kinds == {ast.Expr, ast.Assign} and getattr(fault.step.node, "value", None) in fault.holes:
        assigned, called = (old, new) if isinstance(old.node, ast.Assign) else (new, old)
        return _stored(assigned.node) <= _names(called.node) & _names(old.node)
    return _matches(fault.step.node, new.node, fault.holes)


def _matches(old: object, new: object, holes: list[ast.AST]) -> bool:
    if any(old is hole for hole in holes):
        return True
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(
            _matches(*it, holes) for it in zip(old, new, strict=True)
        )
    if isinstance(old, ast.AST) and type(old) is type(new):
        return all(_matches(it, getattr(new, name), holes) for name, it in ast.iter_fields(old))
    return repr(old) == repr(new)


def _prepares(node: ast.AST, used: set[str], taken: set[str]) -> bool:
    """Return whether a statement only imports, or sets up a new variable that is then `used`."""
    match node:
        case ast.Assign() | ast.AnnAssign():
            return _stored(node).isdisjoint(taken) and bool(_stored(node) & used)
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(owner)))):
            return owner in used - taken
    return isinstance(node, ast.Import | ast.ImportFrom)


def _names(node: ast.AST) -> set[str]:
    return {it.id for it in ast.walk(node) if isinstance(it, ast.Name)}


def _stored(node: ast.AST) -> set[str]:
    targets = getattr(node, "targets", None) or [getattr(node, "target", node)]
    return set().union(*map(_names, targets))


def _callee(call: ast.Call) -> str:
    """Return the last part of the function's name."""
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", "a function"))
