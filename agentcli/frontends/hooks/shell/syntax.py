"""Parses a script with tree-sitter's Bash grammar, and evens out the shape of its trees."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from agentcli.frontends.hooks.shell.limits import MAX_CHARACTERS
from agentcli.frontends.hooks.shell.preparing import prepared

_CHUNK = 256
_JOINERS = frozenset({"list", "pipeline", "negated_command", "redirected_statement"})
_OPERATORS = {"|": "|", "|&": "|", "||": "||", "&&": ";", ";": ";", "&": "&"}
_REDIRECTS = ("file_redirect", "herestring_redirect", "heredoc_redirect")


@dataclass(frozen=True)
class Script:
    source: bytes
    root: Node
    is_whole: bool

    @classmethod
    def parse(cls, text: str, deadline: float) -> "Script":
        """What lies beyond a limit is left out. Faults become nodes of the tree."""
        ready, is_whole = prepared(text[:MAX_CHARACTERS].replace("\r\n", "\n") + "\n")
        source = ready.encode(errors="replace")

        def read(offset: int, _: object) -> bytes:
            return source[offset : offset + _CHUNK] if time.process_time() < deadline else b""

        root = Parser(Language(tree_sitter_bash.language())).parse(read).root_node
        is_whole &= len(text) <= MAX_CHARACTERS and time.process_time() < deadline
        return cls(source, root, is_whole)

    def text(self, node: Node) -> str:
        return self.between(node.start_byte, node.end_byte)

    def between(self, start: int, end: int) -> str:
        return self.source[start:end].decode(errors="replace")


@dataclass
class Stage:
    """A statement, with its redirections and the operator that follows it."""

    node: Node
    redirects: list[Node] = field(default_factory=list)
    operator: str = ";"


def stages(nodes: Iterable[Node]) -> list[Stage]:
    """Flatten lists and pipelines.

    The grammar nests them as deep as they are long, and gives a redirection to the whole list
    before it.
    """
    found: list[Stage] = []
    waiting = list(nodes)[::-1]
    while waiting:
        node = waiting.pop()
        if node.type in _JOINERS:
            waiting += reversed(node.children)
        elif node.type in _REDIRECTS and found:
            found[-1].redirects.append(node)
        elif node.is_named and node.type != "comment":
            found.append(Stage(node))
            if node.type == "command":
                found[-1].redirects += node.children_by_field_name("redirect")
        elif node.type in _OPERATORS and found:
            found[-1].operator = _OPERATORS[node.type]
    return found
