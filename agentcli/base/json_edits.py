"""Changes a user's JSON file in place, so that its comments and its layout stay."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from agentcli.base.grammars import syntax_tree, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*+")|//.*|/\*(?s:.*?)(?:\*/|\Z)')
_Edit = tuple[int, int, str]  # the bytes to replace, and their new text


def without_comments(text: str) -> str:
    """Blank the comments, so that an error keeps its line and its column."""
    return _STRING_OR_COMMENT.sub(lambda it: it[1] or re.sub(".", " ", it[0]), text)


def with_additions(text: str, old: Any, new: Any) -> str:
    """Return the text of `old`, changed to hold `new`, which has lost no key or item of it."""
    data = f"({text}\n)".encode()  # In brackets, an object is an expression of JavaScript's.
    [root] = _parts(_parts(_parts(syntax_tree("a.ts", data))[0])[0])
    unit = found[1] if (found := re.search(r'\n([ \t]+)"', text)) else "  "
    edits = sorted(_edits(root, old, new, data, unit), key=lambda edit: edit[0])
    for start, end, written in reversed(edits):
        data = data[:start] + written.encode() + data[end:]
    return data.decode()[1:-2]


def _edits(node: Node, old: Any, new: Any, data: bytes, unit: str) -> Iterator[_Edit]:
    if old == new:
        return
    parts = _parts(node)
    if not (parts and isinstance(old, dict | list)):
        comments = (f"\n{unit}{text_of(it)}" for it in node.children if it.type == "comment")
        first, *rest = json.dumps(new, indent=unit, ensure_ascii=False).partition("\n")
        yield (
            node.start_byte,
            node.end_byte,
            _indented("".join([first, *comments, *rest]), node, data),
        )
        return
    if isinstance(old, dict):
        # Of two equal keys, the last counts.
        nodes = {json.loads(text_of(pair.children[0])): _parts(pair)[-1] for pair in parts}
        added: Any = {key: value for key, value in new.items() if key not in old}
    else:
        nodes, added = dict(enumerate(parts)), new[len(old) :]
    for key, inner in nodes.items():
        yield from _edits(inner, old[key], new[key], data, unit)
    if added:
        lines = json.dumps(added, indent=unit, ensure_ascii=False).split("\n")[1:-1]
        text = "".join(f"\n{line.removeprefix(unit)}" for line in lines)
        yield parts[-1].end_byte, parts[-1].end_byte, ","
        end = node.children[-2].end_byte  # after any comment on the last part
        yield end, end, _indented(text, parts[-1], data)


def _parts(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def _indented(text: str, beside: Node, data: bytes) -> str:
    line = data[data.rfind(b"\n", 0, beside.start_byte) + 1 : beside.start_byte]
    return text.replace("\n", "\n" + line[: len(line) - len(line.lstrip())].decode())
