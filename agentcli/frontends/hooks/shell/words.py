"""Expands quotes, variables and substitutions, as far as their values are known."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from agentcli.frontends.hooks.shell.limits import Budget
from agentcli.frontends.hooks.shell.syntax import Script
from agentcli.registries.commands.arguments import UNKNOWN

BREAK = "\x1f"  # stands where one word ends and the next begins
_VARIABLE = re.compile(r"\$\{?(\w+|[@*])(?:\[[@*]\])?(?:(:?[-=])([^$`{}]*))?\}?")
_BRACES = re.compile(r"([^{}]*)\{([^{}]*,[^{}]*)\}([^{}]*)")
_ESCAPES = {"n": "\n", "t": "\t"}


@dataclass
class Expander:
    script: Script
    variables: Mapping[str, str]
    budget: Budget
    run: Callable[[Node], str]  # follows a substitution, and returns its output
    run_text: Callable[[str], str]

    def words(self, nodes: Sequence[Node]) -> list[str]:
        texts: list[list[str]] = []
        end = -1
        for node in nodes:
            gap = self.script.between(end, min(node.start_byte, end + 3)) if texts else " "
            if gap not in ("", "\\\n"):  # The grammar ends a word at an escaped line break.
                texts.append([])
            texts[-1].append(self._word(node))
            end = node.end_byte
        return [word for parts in texts for word in "".join(parts).split(BREAK) if word]

    def value(self, node: Node | None) -> str:
        """Expand the right side of an assignment, where only an array is split into words."""
        if node and node.type == "array":
            return BREAK.join(self.words(node.named_children))
        return self._expand(node, is_quoted=True) if node else ""

    def here_document(self, redirect: Node) -> str:
        parts = {child.type: child for child in redirect.children}
        if not (body := parts.get("heredoc_body")):
            return ""
        if re.search(r"""['"\\]""", self.script.text(parts.get("heredoc_start", redirect))):
            return self.budget.spend(self.script.text(body))
        return "".join(self._quoted(body, body.start_byte, body.end_byte))

    def _word(self, node: Node) -> str:
        text = self._expand(node, is_quoted=False)
        has_brace = any(self.script.text(child) == "{" for child in node.children)
        if node.type == "concatenation" and has_brace and (found := _BRACES.fullmatch(text)):
            choices = (found[1] + choice + found[3] for choice in found[2].split(","))
            return BREAK.join(map(self.budget.spend, choices))
        return text

    def _expand(self, node: Node, is_quoted: bool) -> str:
        text = self.budget.spend(self.script.text(node))
        match node.type:
            case "word" | "number":
                text = re.sub(r"^~(?=/|$)", lambda _: self.variables.get("HOME", UNKNOWN), text)
                return re.sub(r"(?s)\\(.)", r"\1", text)
            case "raw_string":
                return text[1:-1]
            case "ansi_c_string":
                return unescaped(text[2:-1])
            case "string":
                return "".join(self._quoted(node, node.start_byte + 1, node.end_byte - 1))
            case "concatenation" | "command_name":
                return "".join(self._expand(child, is_quoted) for child in node.children)
            case "simple_expansion" | "expansion" | "command_substitution":
                value = self.budget.spend(self._substituted(node, text.strip()))
                return value if is_quoted else re.sub(r"\s+", BREAK, value)
            case "process_substitution":
                return self.run(node)
            case "comment":
                return ""
        return UNKNOWN if node.is_named else text

    def _substituted(self, node: Node, text: str) -> str:
        if node.type == "command_substitution":
            return self.run(node).rstrip("\n")
        if found := _VARIABLE.fullmatch(text):
            default = found[3].strip("\"'") if found[2] else UNKNOWN
            value = self.variables.get(found[1].replace("*", "@"), default)
            return value or (default if found[2] else "")
        for child in node.named_children:
            if child.type == "command_substitution":
                self.run(child)
        return UNKNOWN

    def _quoted(self, node: Node, start: int, end: int) -> Iterator[str]:
        """Yield the pieces of a string or a here-document."""
        for child in node.named_children:
            if child.type not in ("string_content", "heredoc_content"):
                text = self.script.text(child)  # The grammar may begin it with a space.
                begin = child.start_byte + len(text) - len(text.lstrip())
                yield self._literal(self.script.between(start, begin))
                yield self._expand(child, is_quoted=True)
                start = child.end_byte
        yield self._literal(self.script.between(start, end))

    def _literal(self, text: str) -> str:
        """Take out the backslashes. The grammar leaves the backticks of a here-document to us."""

        def replaced(found: re.Match[str]) -> str:
            return found[1].strip("\n") if found[1] else self.run_text(found[2])

        return re.sub(r'\\([$`"\\\n])|`([^`]*)`', replaced, self.budget.spend(text))


def unescaped(text: str) -> str:
    """Resolve the backslashes of `printf` and `$'...'`."""
    return re.sub(r"(?s)\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), text)
