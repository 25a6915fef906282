"""Reads a block of code as statements, with the names that each binds and needs."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from agentcli.apis.examples.dialect import Statement, Test
from agentcli.base.grammars import captures, syntax_tree, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_TEST_LENGTH = 2500
_FILE = "example.ts"
_NAMES = (
    "[(identifier) (shorthand_property_identifier) (shorthand_property_identifier_pattern)] @it"
)
_BINDERS = {  # the field that holds the names, by the type of node
    "variable_declarator": "name",
    "function_declaration": "name",
    "class_declaration": "name",
    "required_parameter": "pattern",
    "optional_parameter": "pattern",
    "arrow_function": "parameter",
    "for_in_statement": "left",
    "catch_clause": "parameter",
}
_PATTERNS = ("object_pattern", "array_pattern", "rest_pattern", "pair_pattern")
_TYPES = """
    [(type_annotation) (type_arguments) (type_parameters) (type_alias_declaration)
     (interface_declaration) (accessibility_modifier) (type_predicate_annotation)] @it
    (as_expression "as" @it (_) @it) (satisfies_expression "satisfies" @it (_) @it)
    (non_null_expression "!" @it) (optional_parameter "?" @it)
"""
_TEST = re.compile(
    r"""^( *)(?:test|it)\((['"`])(.{1,200}?)\2, .*\{\n((?:\1[ \t]+.*\n|\n)*+)\1\}\)""", re.MULTILINE
)
_EXPECT = re.compile(r"expect\((.*?)\)\s*\.(?:not\.|to)[\w.]+(?:\(.*\))?;", re.DOTALL)
_NAMED = re.compile(r"import \{ (.*) \} from (.*)")
_REQUIRED = re.compile(r"""\w+ ([\w$]+|\{[\w$, ]+\}) = require\(['"]([^'"]+)['"]\);""")
_OF_RUNNER = frozenset({"expect", "expectTypeOf", "assert", "vi", "jest", "test", "it", "describe"})


def statements_in(code: str) -> list[Statement] | None:
    """Return `None` if it is neither TypeScript nor JavaScript."""
    tree = syntax_tree(_FILE, textwrap.dedent(code).encode(errors="replace"))
    found = [] if tree.has_error else [it for node in tree.named_children for it in _read(node)]
    return found if any(each.binds or "(" in each.text for each in found) else None


def joined(imports: Sequence[str], as_module: bool) -> list[str]:
    """Return an import for each module. A module can have no `require`, so that is rewritten."""
    if as_module or any(line.startswith("import") for line in imports):
        imports = [_REQUIRED.sub(r'import \1 from "\2";', line) for line in imports]
    others = [line for line in dict.fromkeys(imports) if not _NAMED.fullmatch(line)]
    bound = {line.partition(" from ")[0].split()[-1] for line in others}
    names: dict[str, list[str]] = {}
    for named in filter(None, map(_NAMED.fullmatch, dict.fromkeys(imports))):
        if named[1] not in bound:
            bound.add(named[1])
            names.setdefault(named[2], []).append(named[1])
    return [*others, *(f"import {{ {', '.join(names[it])} }} from {it}" for it in names)]


def without_types(code: str) -> str:
    """Erase the types, as Node does when it runs TypeScript."""
    source = bytearray(code.encode(errors="replace"))
    for node in captures(_FILE, _TYPES, syntax_tree(_FILE, bytes(source))):
        source[node.start_byte : node.end_byte] = b" " * (node.end_byte - node.start_byte)
    return source.decode()


def tests_in(source: str) -> Iterator[Test]:
    line, counted = 1, 0
    for test in _TEST.finditer(source):
        line, counted = line + source.count("\n", counted, test.start()), test.start()
        if len(test[4]) <= MAX_TEST_LENGTH:
            yield Test(test[3], line, textwrap.dedent(test[4]).rstrip())


def parts_of(test: str, source: str) -> tuple[list[Statement], list[Statement]]:
    """Return the statements of the test's file, and its own with each `expect(x)...` as `x`."""
    own: list[Statement] = []
    for statement in statements_in(test) or ():
        if (expected := _EXPECT.fullmatch(statement.text)) and "=>" not in expected[1][:20]:
            own += statements_in(expected[1]) or ()
        elif statement.needs.isdisjoint(_OF_RUNNER):
            own.append(statement)
    return statements_in(_TEST.sub("", source)) or [], own


def _read(node: Node) -> Iterator[Statement]:
    if node.type == "export_statement":
        node = node.child_by_field_name("declaration") or node
    if node.type == "import_statement":
        yield from _imports(node)
    elif node.type not in ("comment", "export_statement", "empty_statement", "hash_bang_line"):
        text = _without_last_comments(node)
        names = [(text_of(each), _binder(each)) for each in captures(_FILE, _NAMES, node)]
        binds = {name for name, by in names if by and node in (by, by.parent)}
        needs = {name for name, by in names if not by} - {name for name, by in names if by}
        is_value = node.type == "expression_statement"
        # In a guide, `x = 1` may well be the first line.
        if is_value and (assigned := re.match(r"([\w$]+) = (?!.*\b\1\b)", text, re.DOTALL)):
            text, binds, is_value = f"var {text}", {assigned[1]}, False
        is_required = re.fullmatch(r"""\w+ [^=]+= require\(['"][^'"]+['"]\)[\w.]*;?""", text)
        if binds and is_required and re.search(r"""require\(['"]\.""", text):
            return
        changed = re.match(r"([\w$]+)\s*[.\[]", text) if is_value else None
        is_block = text.endswith("}") and not node.type.endswith(("l_declaration", "n_statement"))
        yield Statement(
            text
            if text.endswith(";") or (is_block and not text.startswith("var "))
            else f"{text};",
            frozenset(binds),
            frozenset(needs - binds),
            changed[1] if changed else "",
            bool(is_required),
            is_value,
        )


def _without_last_comments(node: Node) -> str:
    """With no semicolon, a statement takes in the comment after it, which claims a result."""
    last = node
    while code := [child for child in last.children if child.type != "comment"]:
        last = code[-1]
    return (node.text or b"")[: last.end_byte - node.start_byte].decode(errors="replace")


def _imports(node: Node) -> Iterator[Statement]:
    """Yield an import for each name. The project's own modules are not there to be imported."""
    module = text_of(node.child_by_field_name("source"))[1:-1]
    if module.startswith(".") or text_of(node).startswith("import type"):
        return
    forms = "(import_clause (identifier) @it) (namespace_import) @it (import_specifier) @it"
    for part in captures(_FILE, forms, node):
        clause = f"{{ {text_of(part)} }}" if part.type == "import_specifier" else text_of(part)
        name = frozenset(text_of(part).split()[-1:])
        yield Statement(f'import {clause} from "{module}";', name, is_import=True)


def _binder(name: Node) -> Node | None:
    """Return the declaration or the parameter that binds a name here, or `None` for a use."""
    while name.parent and name.parent.type in _PATTERNS:
        name = name.parent
    field = name.parent and _BINDERS.get(name.parent.type)
    return (
        name.parent
        if name.parent and field and name.parent.child_by_field_name(field) == name
        else None
    )
