"""The code blocks of a Markdown text."""

import re
from collections import Counter
from dataclasses import dataclass

SHELL_LANGUAGES = frozenset({"bash", "sh", "shell", "zsh", "console", "powershell", "cmd"})
PROSE_LANGUAGES = frozenset({"text", "txt", "output", "plaintext"})


@dataclass(frozen=True)
class CodeBlock:
    language: str
    code: str
    line: int  # of the code's first line in the whole text, from 1


def code_blocks(text: str) -> list[CodeBlock]:
    """Return the fenced and indented code blocks of the text, in order."""
    from markdown_it import MarkdownIt

    from agentcli.base.markdown_containers import container

    parser = MarkdownIt("commonmark").disable("inline")
    parser.block.ruler.before("code", "container", container, {"alt": ["paragraph"]})
    return [
        CodeBlock(
            language=(re.findall(r"[\w+#-]+", token.info.lower()) or [""])[0],  # also `{python}`
            code=token.content,
            line=token.map[0] + (2 if token.type == "fence" else 1),
        )
        for token in parser.parse(text)
        if token.type in ("fence", "code_block") and token.map
    ]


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
