"""Reads reStructuredText with docutils. No directive of its own runs, so none can read a file."""

import re
import textwrap
from collections.abc import Iterator
from functools import cache
from typing import Any

from docutils import nodes
from docutils.frontend import get_default_settings
from docutils.parsers.rst import Directive, Parser, directives
from docutils.statemachine import StringList
from docutils.utils import new_document

from agentcli.apis.markup.block import Block
from agentcli.apis.markup.inline import plain

_DIRECTIVE = re.compile(r"\.\. +(?:\|[^|\n]+\| +)?([\w:+.-]+?) ?::")
_CODE = frozenset("code code-block sourcecode doctest testcode testsetup console ipython".split())
_MOCK = re.compile(r"[\w.]+ = [\w.]*Mock\(.*\)$")
_HIDDEN = frozenset(
    """
    autosummary contents currentmodule figure highlight image include index literalinclude meta
    module raw sectionauthor setting testcleanup testoutput toctree
    """.split()
)
_LEADS = {
    "versionadded": "Added in {}.",
    "versionchanged": "Changed in {}.",
    "versionremoved": "Removed in {}.",
    "deprecated": "Deprecated since {}.",
}
_OPTION = re.compile(r":[\w -]+:(?: |$)")
_CODE_LINE = re.compile(r"(?:import \w|from \S+ import |def \w|@\w|[\w.]+ = |[\w.]+\(.*\)$)", re.M)
_UNSHOWN = (nodes.Invisible, nodes.system_message, nodes.transition, nodes.label)


def rst_blocks(text: str) -> list[Block]:
    for name in _DIRECTIVE.findall(text):
        directives.register_directive(name.lower(), _AnyDirective)
    document = new_document("", _settings())
    Parser().parse(textwrap.dedent(text), document)
    return list(_blocks(document, 0))


@cache
def _settings() -> Any:
    settings = get_default_settings(Parser)
    settings.report_level = settings.halt_level = 5  # No fault is printed, and none stops it.
    settings.file_insertion_enabled = settings.raw_enabled = False
    return settings


class _AnyDirective(Directive):
    """Stands in for the directives of docutils, of Sphinx and of each project's extensions."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        name, lines = self.name.lower().rpartition(":")[2], list(self.content)
        has_argument = self.block_text.partition("\n")[0].partition("::")[2].strip()
        argument = lines.pop(0) if has_argument and lines else ""
        while lines and _OPTION.match(lines[0]):
            del lines[0]
        if name in _HIDDEN:
            return []
        if name == "testsetup":  # Its mocks would let an example run, and yet do nothing.
            lines = [line for line in lines if not _MOCK.match(line)]
        code = textwrap.dedent("\n".join(lines)).strip("\n")
        if name in _CODE or (not argument and _CODE_LINE.match(code)):
            return [nodes.literal_block(code, code, language=argument if "cod" in name else "")]
        if name in _LEADS:
            version, _, rest = argument.partition(" ")
            argument = f"{_LEADS[name].format(version)} {rest}"
        elif name.startswith("auto"):
            argument = ""
        elif "(" in argument and name not in ("note", "warning", "tip", "seealso"):
            argument = f"``{argument}``"
        body = nodes.container()
        self.state.nested_parse(StringList([argument, *lines]), 0, body)
        return [body]


def _blocks(node: nodes.Node, depth: int) -> Iterator[Block]:
    match node:
        case _ if isinstance(node, _UNSHOWN):
            pass
        case nodes.literal_block() | nodes.doctest_block():
            yield Block(node.astext(), node.get("language", "").lower(), depth)
        case nodes.block_quote() if _CODE_LINE.match(node.rawsource):  # It lacks its `::`.
            yield Block(node.rawsource.rstrip(), "", depth)
        case nodes.definition_list_item():
            *terms, definition = node.children
            yield Block(" : ".join(map(_line, terms)), depth=depth)
            yield from _blocks(definition, depth + 1)
        case nodes.field():
            name = re.sub(r"^(?:param|parameter|arg|keyword)\b.* ", "", _line(node[0]))
            yield from (
                () if re.match(r"r?type\b|meta ", name) else _led(f"{name}: ", node[1], depth)
            )
        case nodes.list_item():
            yield from _led("- ", node, depth)
        case nodes.row():
            yield Block(" | ".join(map(_line, node.children)), depth=depth)
        case nodes.TextElement():
            yield _paragraph(node, depth)
        case _:
            yield from (block for child in node.children for block in _blocks(child, depth))


def _paragraph(node: nodes.TextElement, depth: int) -> Block:
    """Docstrings often start a doctest, or list their arguments, with no blank line between."""
    if re.search(r"^ *>>> ", node.rawsource, re.MULTILINE) or _is_code(node.rawsource):
        return Block(node.rawsource[max(node.rawsource.find(">>> "), 0) :], "", depth)
    return Block(_line(node), depth=depth)


def _is_code(text: str) -> bool:
    return "\n" in text and all(map(_CODE_LINE.match, text.split("\n")[:2]))


def _led(lead: str, node: nodes.Node, depth: int) -> Iterator[Block]:
    blocks = [block for child in node.children for block in _blocks(child, depth + 1)]
    first = blocks.pop(0).text if blocks and not blocks[0].is_code else ""
    yield from [Block(lead + first, depth=depth), *blocks]


def _line(node: nodes.Node) -> str:
    return " ".join(_inline(node).split())


def _inline(node: nodes.Node) -> str:
    match node:
        case nodes.Text():
            return node.astext()
        case nodes.literal() | nodes.title_reference():
            return f"`{node.astext()}`"
        case nodes.superscript():
            return f"^{node.astext()}"
        case nodes.problematic():  # among them, each role that Sphinx adds
            return plain(node.astext())
        case nodes.target() | nodes.footnote_reference() | nodes.system_message():
            return ""
    return "".join(map(_inline, node.children))
