"""The code blocks of a Markdown text."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

SHELL_LANGUAGES = frozenset({"bash", "sh", "shell", "zsh", "console", "powershell", "cmd"})
PROSE_LANGUAGES = frozenset({"text", "txt", "output", "plaintext"})
FENCED = re.compile(r"^```.*?(?:^```|\Z)", re.MULTILINE | re.DOTALL)
MAX_READ = 4000  # characters of a question that are read for what it asks


@dataclass(frozen=True)
class CodeBlock:
    language: str
    code: str
    line: int  # of the code's first line in the whole text, from 1


def code_blocks(text: str) -> list[CodeBlock]:
    """Return the fenced and indented code blocks of the text, in order."""
    if not any(sign in text for sign in ("```", "~~~", "    ", "\t")):
        return []  # So a plain answer does not wait for the parser to load.
    return [
        CodeBlock(
            language=(re.findall(r"[\w+#-]+", token.info.lower()) or [""])[0],  # also `{python}`
            code=token.content,
            line=token.map[0] + (2 if token.type == "fence" else 1),
        )
        for token in parse_blocks(block_parser(), text, "fence", "code_block")
        if token.map
    ]


def block_parser() -> MarkdownIt:
    """Return a parser of blocks alone, which also reads the indented boxes of MkDocs."""
    from markdown_it import MarkdownIt

    from agentcli.base.markdown_containers import container

    parser = MarkdownIt("commonmark").disable("inline")
    parser.block.ruler.before("code", "container", container, {"alt": ["paragraph"]})
    return parser


def parse_blocks(parser: MarkdownIt, text: str, *types: str) -> list[Token]:
    """Return the tokens of these types. Nested lists would make gigabytes of the others."""
    from markdown_it.rules_core import StateCore

    class Sieve(list["Token"]):
        def append(self, token: Token) -> None:
            if token.type in types:
                super().append(token)

    state = StateCore(text, parser, {})
    state.tokens = Sieve()
    parser.core.process(state)
    return state.tokens


def prose_of(question: str) -> str:
    """Return the start of a question, without its code blocks."""
    return FENCED.sub("", question[:MAX_READ])


def has_program(text: str) -> bool:
    """Return whether a text has code, other than commands and their output."""
    others = SHELL_LANGUAGES | PROSE_LANGUAGES
    return any(block.code.strip() and block.language not in others for block in code_blocks(text))


def main_code(text: str) -> str:
    """Join the blocks in the main language of the text, so that install commands are left out."""
    blocks = code_blocks(text)
    sizes: Counter[str] = Counter()
    for block in blocks:
        sizes[block.language] += len(block.code)

    def weight(language: str) -> tuple[bool, bool, bool, int]:
        is_code = language not in PROSE_LANGUAGES
        return is_code, bool(language), language not in SHELL_LANGUAGES, sizes[language]

    main = max(sizes, key=weight, default="")
    return "\n\n".join(block.code.rstrip("\n") for block in blocks if block.language == main)
