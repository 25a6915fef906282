"""Finds out whether an answer calls its own functions, and joins an example call to it."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING

from agentcli.base.grammars import captures, syntax_tree, text_of
from agentcli.base.markdown import CodeBlock
from agentcli.languages.trial import AnswerCode
from agentcli.languages.typescript.examples.statements import joined, statements_in
from agentcli.languages.typescript.script import Script

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_LINES = 60
_FUNCTIONS = """
    (function_declaration name: (_) @it) (generator_function_declaration name: (_) @it)
    (class_declaration name: (_) @it)
    (variable_declarator name: (identifier) @it value: [(arrow_function) (function_expression)])
"""
_CALLS = "(call_expression function: (identifier) @it) (new_expression constructor: (_) @it)"
_CALLED = re.compile(r"(?<!console\.)\b([\w$]+)\(")
_LOGGED = re.compile(r"console\.log\(([\w$]+(?:\(.*\))?)\);", re.DOTALL)


def last_program(blocks: list[CodeBlock]) -> list[CodeBlock]:
    """A block that declares a name again is another way, and no next step."""
    start, declared = 0, set[str]()
    for position, block in enumerate(blocks):
        names = {name for each in statements_in(block.code) or () for name in each.binds}
        start, declared = (position, names) if names & declared else (start, names | declared)
    return blocks[start:]


def uncalled_in(script: Script) -> dict[str, list[str]]:
    """Return the functions on top, unless one is called already. The entry point comes last."""
    functions = [
        name for name in script.find(_FUNCTIONS) if name.parent and _is_on_top(name.parent)
    ]
    calls = {script.written(node): node for node in script.find(_CALLS)}
    on_top = {script.written(node) for node in script.find(_CALLS) if _is_on_top(node)}
    if not on_top.isdisjoint(map(script.written, functions)):
        return {}
    functions.sort(key=lambda name: script.written(name) not in calls)
    return {script.written(name): _parameters(name, script) for name in functions}


def example_call(text: str, code: str) -> str:
    """Return the statements, but for the code's own. The text may end in mid-line."""
    lines = text.split("\n")[:MAX_LINES]
    parsed = (statements_in("\n".join(lines[:end])) for end in range(len(lines), 0, -1))
    own = [each for each in statements_in(code) or () if each.is_import or "(" in each.text]
    taken = {name for each in own for name in each.binds}
    statements = [each for each in next(filter(None, parsed), []) if taken.isdisjoint(each.binds)]
    for end, each in enumerate(statements):  # A further call often declares its names anew.
        if not each.is_import and any(each.binds & it.binds for it in statements[:end]):
            statements = statements[:end]
            break
    used = {name for each in statements for name in each.needs}
    imports = [each.text for each in statements if each.is_import and each.binds & used]
    kept = [*joined(imports, False), *(each.text for each in statements if not each.is_import)]
    return "\n".join(f"{it[1]};" if (it := _LOGGED.fullmatch(text)) else text for text in kept)


def watched(answer: AnswerCode, example: str) -> str:
    """Return the program for the harness. The answer's lines keep their numbers."""
    statements = statements_in(example) or []
    imports = [each.text for each in statements if each.is_import]
    code, steps = _noting_catches(answer.text), []
    if not answer.uncalled:
        set_up = " ".join(each.text for each in statements if not each.is_import)
        start = '__step(""); __setUp(); __step("", "", true);'  # on the line of the fence
        return "\n".join([start + code, *imports, f"function __setUp() {{ {set_up} }}"])
    own = set(answer.uncalled)  # with the variables that hold what they have made
    for each in statements:
        called = _CALLED.findall(each.text)[:1] if each.needs & own else []
        own |= each.binds if called else set()
        steps.append(f"__step({json.dumps(''.join(called))}, {json.dumps(each.text)});")
        shown = f"await __show(async () => ({each.text.removesuffix(';')}\n));"
        steps += [] if each.is_import else [shown if each.is_expression else each.text]
    return "\n".join([code, *imports, ";(async () => {", *steps, "__end()" * bool(steps), "})();"])


def _noting_catches(code: str) -> str:
    source = bytearray(code.encode(errors="replace"))
    clauses = captures("a.ts", "(catch_clause) @it", syntax_tree("a.ts", bytes(source)))
    for clause in sorted(clauses, key=lambda clause: -clause.start_byte):
        name, body = clause.child_by_field_name("parameter"), clause.child_by_field_name("body")
        if body and not re.search(r"\bthrow\b", text_of(body)):
            note = f"{{ __caught({text_of(name)});" if name else "(__error) { __caught(__error);"
            source[body.start_byte : body.start_byte + 1] = note.encode()
    return source.decode()


def _parameters(name: Node, script: Script) -> list[str]:
    assert name.parent, "It is the name of a declaration."
    function = name.parent.child_by_field_name("value") or name.parent
    listed = function.child_by_field_name("parameters")
    patterns = (it.child_by_field_name("pattern") for it in listed.named_children) if listed else ()
    names = map(script.written, patterns or [function.child_by_field_name("parameter")])
    return [name if name.isidentifier() else "input" for name in names if name]


def _is_on_top(node: Node) -> bool:
    while parent := node.parent:
        if "function" in (node := parent).type or node.type == "method_definition":
            return False
    return True
