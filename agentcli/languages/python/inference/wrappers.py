"""Reads how a function hands its arguments on to other functions."""

import ast
import re
from collections.abc import Iterator, Mapping

from agentcli.base.text import one_line
from agentcli.languages.python.inference.facts import ExtraKeywords
from agentcli.languages.python.inference.terms import Term, term_of
from agentcli.languages.python.syntax import Function, callee, dotted, nodes_in, strings

_REMOVAL = re.compile(r"removed|renamed|no longer|not supported|instead", re.IGNORECASE)
_UNKNOWN = re.compile(r"unknown|unrecogni[sz]ed|unregistered", re.IGNORECASE)


def extra_keywords(function: Function, local_terms: Mapping[str, Term]) -> ExtraKeywords | None:
    """Return what a function does with its `**kwargs`, or `None` if it has none."""
    if not function.args.kwarg:
        return None
    name, found = function.args.kwarg.arg, ExtraKeywords()
    nodes = [node for statement in function.body for node in nodes_in(statement)]
    uses = sum(isinstance(node, ast.Name) and node.id == name for node in nodes)
    texts = (node.value for node in nodes if isinstance(node, ast.Constant))
    found.spelt = sorted({text for text in texts if isinstance(text, str) and text.isidentifier()})
    for node in nodes:
        if key := _key_taken(node, name):
            found.taken.append(key)
        elif isinstance(node, ast.Call):
            passed = (keyword.value for keyword in node.keywords if keyword.arg is None)
            if name in map(dotted, passed):
                found.forwarded_to.append(term_of(node.func, local_terms))
    found.is_only_forwarded = bool(found.forwarded_to) and (
        uses == len(found.taken) + len(found.forwarded_to)
    )
    found.refused = dict(_refusals(function, name))
    return found


def warns_of_unknown(statements: list[ast.stmt]) -> bool:
    """Return whether one of the statements gives a warning that calls something unknown."""
    calls = (statement.value for statement in statements if isinstance(statement, ast.Expr))
    texts = (text for call in calls if callee(call).endswith("warn") for text in strings(call))
    return any(_UNKNOWN.search(text) for text in texts)


def _key_taken(node: ast.AST, keywords: str) -> str:
    """Return the key, if the node looks one up in the dictionary of keywords."""
    match node:
        case (
            ast.Call(ast.Attribute(ast.Name(name), "pop" | "get" | "setdefault"), [key, *_])
            | ast.Subscript(ast.Name(name), key)
            | ast.Compare(key, [ast.In() | ast.NotIn()], [ast.Name(name)])
        ) if name == keywords and isinstance(key, ast.Constant):
            return str(key.value)
    return ""


def _refusals(function: Function, keywords: str) -> Iterator[tuple[str, str]]:
    """Yield each keyword whose mere presence raises an error that says it is gone."""
    variables: dict[str, str] = {}
    for statement in function.body:
        match statement:
            case ast.Assign([ast.Name(name)], value):
                variables[name] = _key_taken(value, keywords)
            case ast.If(test, [*_, ast.Raise(ast.Call() as error)]):
                if isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.IsNot):
                    test = test.left
                key = _key_taken(test, keywords) or variables.get(dotted(test), "")
                message = one_line(" ".join(text for text in strings(error) if " " in text), 300)
                if key and key in message and _REMOVAL.search(message):
                    yield key, message
