"""Proposes other values, where the error says what it has refused or what it wants."""

import ast
import re
from collections.abc import Iterator
from functools import partial
from string import digits

from agentcli.apis.guides.advice import Note
from agentcli.check.spans import TextEdit
from agentcli.languages import likeness
from agentcli.languages.python.repair.code import Proposal, Site, Sites, failing_sites, sources_with
from agentcli.languages.python.repair.library import Library
from agentcli.languages.python.syntax import source_of
from agentcli.languages.repairs import Case

MAX_CHOICES = 2
MAX_OPERANDS = 3
_QUOTED = re.compile(r"""['"`]([^'"`\s]{1,40})['"`]|(?<=: )([\w.-]{1,40}?)(?=[.,]? |\.?$)""")
_ADVISED = re.compile(
    r"""(?:[Uu]se|mean|renamed to|replaced (?:by|with)) ['"`]([^'"`\s\\]{1,40})['"`]"""
    r"""|Did you mean ([\w.-]{1,40})\?"""
)
_WANTS = re.compile(
    r"(?:interpreted as|must be|[Uu]se|expected|such as|should be|requires?)"
    r"(?: an?| of type| of| passed as a)? ['\"]?(int|list|tuple|str|sequence|bool|bytes)"
)


def advised_strings(case: Case) -> Iterator[Proposal]:
    """Follow "'H' is deprecated, use 'h'", or take the allowed value that is most like it."""
    said, failure = " ".join(case.words), case.failure
    advice = _ADVISED.search(said)
    quoted = dict.fromkeys(map("".join, _QUOTED.findall(said)))
    refused = set(map("".join, _QUOTED.findall(said[: advice.start()]))) if advice else set(quoted)
    near = [site.statement for site in failing_sites(failure.places[:1], case)]
    here = [it for it in near[0].source.sites if _role(it) and it.statement in near] if near else []
    # A value may be refused only later, but then the error names its parameter too.
    sources = (source for word in quoted for source in sources_with(word, case))
    anywhere = (it for source in dict.fromkeys(sources) for it in source.sites if _role(it))
    for site in here + [it for it in anywhere if getattr(it.parent, "arg", None) in quoted]:
        value = str(getattr(site.node, "value", ""))
        old = value if value in refused else value.lstrip(digits)
        if old not in refused:
            continue
        choices = [advice[1] or advice[2]] if advice else _look_alikes(old, list(quoted))
        same = (it for each in sources_with(value, case) for it in each.sites)
        sites = Sites([site], [it for it in same if _role(it) == _role(site)])
        for new in (new for new in choices if new != old):
            summary, evidence = f"Replace '{old}' with '{new}'.", str(Note("The error", said))
            rewrite = partial(_with_string, old, new)
            yield Proposal(summary, evidence, "library" if advice else "guess", sites, rewrite)


def conversions(case: Case, library: Library) -> Iterator[Proposal]:
    """Convert an argument or an index to the built-in type that the error asks for."""
    failure = case.failure
    wanted = _WANTS.search(failure.message)
    outermost = next(iter(failing_sites(failure.places[:1], case)), None)
    if not (wanted and outermost and failure.name != "AssertionError"):
        return
    kind = "list" if wanted[1] == "sequence" else wanted[1]
    match node := outermost.node:
        case ast.Call(_, args, keywords):
            operands = [*args, *(keyword.value for keyword in keywords)]
        case ast.Subscript(_, index):
            operands = index.elts if isinstance(index, ast.Tuple) else [index]
        case _:
            return
    value = failure.values.get(source_of(getattr(node, "func", node)))
    is_own = value and not library.name_of(value) and value.kind == "function"
    suspects = [it for it in operands if _may_need(it, kind, case)] if not is_own else []
    evidence, rewrite = str(Note("The error", failure.message)), partial(wrapped, kind, library)
    for group in dict.fromkeys([*((each,) for each in suspects[:MAX_OPERANDS]), tuple(suspects)]):
        sites = Sites(list(map(outermost.at, group)))
        summary = f"Convert {', '.join(site.text for site in sites.reached)} to {kind}."
        arrays = [failure.values.get(site.text) for site in sites.reached]
        are_arrays = kind == "int" and all(each and each.is_array for each in arrays)
        yield Proposal(summary, evidence, "guess", sites, _as_integers if are_arrays else rewrite)


def _as_integers(site: Site) -> list[TextEdit]:
    return [site.replaced(f"{site.operand}.astype(int)")]


def _may_need(operand: ast.expr, kind: str, case: Case) -> bool:
    if value := case.failure.values.get(source_of(operand)):
        return value.kind == "object" and f"builtins.{kind}" not in value.names
    if isinstance(operand, ast.Constant):
        return kind == "int" and isinstance(operand.value, float)
    return not isinstance(operand, ast.Slice | ast.Starred | ast.List | ast.Tuple | ast.JoinedStr)


def wrapped(name: str, library: Library, site: Site) -> list[TextEdit]:
    if name == "bytes":
        return [site.replaced(f"{site.operand}.encode()")]
    text, imports = site.spelling(name, library.api)
    is_bracketed = isinstance(site.node, ast.GeneratorExp)  # Its brackets may be the call's.
    is_shared = is_bracketed and site.extent[2:] == site.at(site.parent).extent[2:]  # type: ignore[arg-type]
    code = f"{text}{site.text}" if is_bracketed else f"{text}({site.text})"
    return [*imports, site.replaced(f"({code})" if is_shared else code)]


def _look_alikes(old: str, quoted: list[str]) -> list[str]:
    scores = {new: likeness.of_names(old, new) for new in quoted if new != old}
    best = sorted(scores, key=lambda new: -scores[new])[:MAX_CHOICES]
    return [new for new in best if scores[new] >= likeness.MIN_LIKENESS]


def _role(site: Site) -> tuple[str, object, str] | None:
    """Return the function that a string is passed to, its parameter, and the string."""
    node, parent = site.node, site.parent
    if not (isinstance(node, ast.Constant) and isinstance(node.value, str)):
        return None
    if isinstance(parent, ast.keyword):
        call = site.at(parent).parent
        return source_of(getattr(call, "func", parent)), parent.arg, node.value
    if isinstance(parent, ast.Call) and node in parent.args:
        return source_of(parent.func), parent.args.index(node), node.value
    return None


def _with_string(old: str, new: str, site: Site) -> list[TextEdit]:
    start, found, end = site.text.rpartition(old)
    return [site.replaced(start + new + end)] if found else []
