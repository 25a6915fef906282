"""Proposes another form for a statement, where a library's objects now behave differently."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from agentcli.apis.guides.advice import Note
from agentcli.check.spans import Span, TextEdit
from agentcli.languages.python.repair.code import (
    Proposal,
    Site,
    Sites,
    failing_sites,
    source_for,
    sources_with,
)
from agentcli.languages.python.repair.library import Library
from agentcli.languages.python.syntax import Function, callee, source_of
from agentcli.languages.repairs import Case

_NOT_A_CONTAINER = re.compile(r"is not subscriptable|index to scalar|too many indices")
_CONTEXT = re.compile(r"\bwith `*((\w+)(?:\.\w+)+\(\))")
_UNEXPECTED = re.compile(r"(\w+)\(\) got an unexpected keyword argument")


def awaited_contexts(case: Case) -> Iterator[Proposal]:
    """Use `async with` for an object that has lost its plain form."""
    failure = case.failure
    if not re.search(r"context manager protocol|__enter__|async with", failure.message):
        return
    statements = [site.statement for site in failing_sites(failure.places[:1], case)]
    for site in (each for each in statements[:1] if isinstance(each.node, ast.With)):
        opened = _opened_by(site)
        sites = (it for each in sources_with("with", case) for it in each.sites)
        same = [it for it in sites if isinstance(it.node, ast.With) and _opened_by(it) == opened]
        evidence = str(Note("The error", failure.message))
        summary = f"Enter {opened} with `async with`."
        yield Proposal(summary, evidence, "guess", Sites([site], same), _made_async)


def advised_contexts(case: Case) -> Iterator[Proposal]:
    """Follow "set up a context with app.context()", if the failing code has such a variable."""
    failure = case.failure
    if not (advice := _CONTEXT.search(failure.message)):
        return
    for place in failure.places:
        sites = failing_sites([place], case)
        scope = next(
            (it for site in sites for it in site.ancestors if isinstance(it, Function)), None
        )
        names = ast.walk(scope or source_for(case.documents[place.path]).program.tree)
        if sites and any(
            advice[2] in (getattr(it, "id", ""), getattr(it, "arg", "")) for it in names
        ):
            evidence, statement = str(Note("The error", failure.message)), sites[0].statement
            summary, rewrite = f"Run it inside {advice[1]}.", partial(_inside, advice[1])
            yield Proposal(summary, evidence, "library", Sites([statement]), rewrite)


def open_callbacks(case: Case, library: Library) -> Iterator[Proposal]:
    """Let a function of the project accept the keywords that a library now calls it with."""
    failure = case.failure
    said = _UNEXPECTED.search(failure.message)
    failing = failing_sites(failure.places[:1], case)
    if not said or any(site.call and source_of(site.node).endswith(said[1]) for site in failing):
        return
    sites = [it for source in sources_with("def ", case) for it in source.sites]
    functions = {
        it: it.node for it in sites if isinstance(it.node, Function) and not it.node.args.kwarg
    }
    reached = [site for site, node in functions.items() if node.name == said[1]]
    marks = {_mark(site, it) for site in reached for it in functions[site].decorator_list}
    marks = {
        mark for mark in marks if library.package_of(mark) not in (None, library.libraries.stdlib)
    }
    same = [
        site
        for site, node in functions.items()
        if not marks.isdisjoint(_mark(site, each) for each in node.decorator_list)
    ]
    evidence = str(Note("The error", failure.message))
    summary = f"Let {said[1]} take the keywords that the library now passes."
    if said[1] != "__init__":
        yield Proposal(summary, evidence, "guess", Sites(reached, same), _with_any_keywords)


def needless_steps(case: Case, library: Library) -> Iterator[Proposal]:
    """Drop the last step on a library's result, which may now be what that step gave."""
    failure, owner = case.failure, case.failure.owner
    is_plain = owner and owner.kind == "object" and owner.names[0].startswith("builtins.")
    if not (is_plain or _NOT_A_CONTAINER.search(failure.message)) or "NoneType" in failure.message:
        return
    for site in failing_sites(failure.places[:1], case):
        node = site.node
        is_attribute = is_plain and isinstance(node, ast.Attribute) and node.attr == failure.missing
        is_first = isinstance(node, ast.Subscript) and source_of(node.slice) == "0" and not is_plain
        if (is_attribute or is_first) and (maker := _maker(site, case, library)):
            step = _step(site)
            sites = (it for each in sources_with(maker, case) for it in each.sites)
            alike = [it for it in sites if isinstance(it.node, type(node)) and _step(it) == step]
            same = [it for it in alike if _maker(it, case, library) == maker]
            evidence = f"{Note('The error', failure.message)} That is the result of {maker}."
            summary = f"Use the result of {maker} without {step}."
            yield Proposal(summary, evidence, "guess", Sites([site], same), _without_step)
            return


def _maker(step: Site, case: Case, library: Library) -> str:
    """Return the name of the function that gives a value, unless the project defines one such."""
    value = getattr(step.node, "value", None)
    if isinstance(value, ast.Name):
        scope = next((it for it in step.ancestors if isinstance(it, Function | ast.Module)), value)
        lines = (it for it in ast.walk(scope) if isinstance(it, ast.Assign))
        value = next((it.value for it in lines if source_of(it.targets[0]) == value.id), None)
    value = value.value if isinstance(value, ast.Attribute | ast.Await) else value
    name = source_of(value.func).rpartition(".")[2] if isinstance(value, ast.Call) else ""
    is_imported = isinstance(value, ast.Call) and library.package_of(step.at(value.func).full_name)
    is_own = any(f"def {name}(" in each.text for each in case.documents.values())
    return name if is_imported or not (is_own or hasattr(str, name)) else ""


def _step(site: Site) -> str:
    node = site.node
    return f".{node.attr}" if isinstance(node, ast.Attribute) else source_of(node)[-3:]


def _without_step(site: Site) -> list[TextEdit]:
    assert isinstance(site.node, ast.Attribute | ast.Subscript)
    whole = site.at(site.call) if site.call and isinstance(site.node, ast.Attribute) else site
    return [whole.replaced(site.at(site.node.value).operand)]


def _opened_by(site: Site) -> str:
    assert isinstance(site.node, ast.With)
    return ", ".join(callee(item.context_expr) for item in site.node.items)


def _made_async(site: Site) -> list[TextEdit]:
    function = next((it for it in site.ancestors if isinstance(it, Function)), None)
    start = site.extent[:2]
    return [TextEdit(Span(*start, *start), "async ")] * isinstance(function, ast.AsyncFunctionDef)


def _inside(context: str, site: Site) -> list[TextEdit]:
    margin = site.source.document.lines[site.extent.line - 1][: site.extent.column]
    step = "\t" if "\t" in margin else "    "
    if margin.strip() or re.search("'''|\"\"\"", site.text):
        return []
    return [site.replaced(f"with {context}:\n{margin}{site.text}".replace("\n", f"\n{step}"))]


def _mark(function: Site, decorator: ast.expr) -> str:
    return function.at(decorator.func if isinstance(decorator, ast.Call) else decorator).full_name


def _with_any_keywords(site: Site) -> list[TextEdit]:
    assert isinstance(site.node, Function)
    parts = [it for it in ast.walk(site.node.args) if isinstance(it, ast.arg | ast.expr)]
    ends = [site.source.program.extent(part)[2:] for part in parts]  # type: ignore[arg-type]
    return [TextEdit(Span(*max(ends), *max(ends)), ", **kwargs")] if ends else []
