"""Decides whether a successor that has code of its own fits where the old name is used."""

import ast
import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from agentcli.check.fix import Safety, least_safe
from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.api.outline import Kind
from agentcli.languages.python.api.signature import Signature
from agentcli.languages.python.check.program import Program
from agentcli.languages.python.fixes import old_code
from agentcli.languages.python.fixes.uses import call_of, is_taken_apart, is_type_test
from agentcli.languages.python.syntax import Function

_DISPLAYS = {ast.List: "list", ast.ListComp: "list", ast.Dict: "dict", ast.DictComp: "dict"}
_CHANGES_THE_CALL = frozenset({"contextmanager", "asynccontextmanager"})


class Form(Struct):
    """What a caller sees of a definition."""

    kind: Kind
    signature: Signature | None = None  # if it is written down
    manner: str = ""  # how the result is got: by `await` or `with`
    annotation: str = ""  # of the result
    shapes: list[str] = []  # of what its `return` statements give; "" where that is not plain


def form_of(symbol: Symbol) -> Form:
    definition, signatures = symbol.main.definition, symbol.signatures
    taken = symbol.implementation or next(iter(signatures), None)
    wrappers = _CHANGES_THE_CALL & {name.rpartition(".")[2] for name in definition.decorators}
    code = old_code.statement_of(symbol.nodes[0])
    annotations = (each.returns for node in symbol.nodes for each in node.definition.signatures)
    return Form(
        symbol.kind,
        taken,
        " ".join(["async"] * definition.is_async + sorted(wrappers)),
        re.sub(r"""\w+\.|["' ]""", "", next(filter(None, annotations), "")).lower(),
        sorted(set(_shapes(code))) if isinstance(code, Function) else [],
    )


def fit(old: Form | None, new: Form, uses: Sequence[ast.expr], program: Program) -> Safety:
    """Return `unsafe` if it fits, `model` if it does not, and `guess` if that is not known."""
    if not old:
        is_called = any(call_of(use, program) for use in uses)
        if new.kind in ("property", "value") and not is_called:
            return "unsafe"
        return "model" if is_called and new.kind in ("property", "module") else "guess"
    if _is_other_kind(old, new) or old.manner != new.manner:
        return "model"
    return least_safe("unsafe", *(_fit_of_use(old, new, use, program) for use in uses))


def _is_other_kind(old: Form, new: Form) -> bool:
    kinds = {old.kind, new.kind}
    return len(kinds) > 1 and kinds != {"property", "value"} and old.kind != "value"


def _fit_of_use(old: Form, new: Form, use: ast.expr, program: Program) -> Safety:
    call = call_of(use, program)
    if old.kind != new.kind and new.kind != "property" and old.kind == "value":
        return "guess"  # It may have been anything.
    if is_type_test(use, program):  # Other objects are of the new class.
        return "guess"
    if old.kind in ("function", "property"):
        result = call or (use if old.kind == "property" else None)
        is_same = _is_same_result(old, new)
        if not is_same and result and is_taken_apart(result, program):
            return "model" if is_same is False else "guess"
        if is_same is False:
            return "guess"
    needs_arguments = old.kind == "function" or (call and old.kind != "property")
    return "guess" if needs_arguments and not _takes_the_same(old, new, call) else "unsafe"


def _is_same_result(old: Form, new: Form) -> bool | None:
    """Return whether two results have the same shape, or `None` if neither shows its shape."""
    if old.annotation and new.annotation:
        return old.annotation == new.annotation
    if not (any(old.shapes) or any(new.shapes)):
        return None
    return old.shapes == new.shapes if old.shapes and new.shapes else None


def _takes_the_same(old: Form, new: Form, call: ast.Call | None) -> bool:
    """Return whether each argument reaches a parameter of the same name as before."""
    if old.signature is None or new.signature is None:
        return False
    before, after = old.signature.by_name, new.signature.by_name
    places = [
        [name for name, each in parameters.items() if each.kind not in ("keyword", "**")]
        for parameters in (before, after)
    ]
    keywords = [keyword.arg for keyword in call.keywords] if call else []
    if not call or None in keywords or any(isinstance(each, ast.Starred) for each in call.args):
        return before.keys() <= after.keys() and places[0] == places[1][: len(places[0])]
    count = len(call.args)
    return places[0][:count] == places[1][:count] and all(
        (keyword in before) == (keyword in after) for keyword in keywords
    )


def _shapes(function: Function) -> Iterator[str]:
    if old_code.is_generator(function):
        yield "generator"
        return
    returned = [it.value for it in old_code.own_nodes(function) if isinstance(it, ast.Return)]
    for value in filter(None, returned):
        if isinstance(value, ast.Tuple):
            yield f"tuple of {len(value.elts)}"
        elif not (isinstance(value, ast.Constant) and value.value is None):
            yield _DISPLAYS.get(type(value), "")
    work = old_code.real_work(function)
    if not any(returned) and not all(isinstance(line, ast.Raise) for line in work):
        yield "nothing"
