"""Renders Markdown for a terminal, so that its code can be copied."""

from typing import ClassVar

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, MarkdownElement
from rich.syntax import Syntax

from agentcli.base.text import printable

# With HTML on, the <T> of Vec<T> would vanish.
PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


class _CopyableCode(CodeBlock):
    """A code block with no padding or background, so that it can be copied as it is."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = str(self.text).rstrip()
        highlighted = Syntax(code, self.lexer_name, theme="ansi_dark").highlight(code)
        highlighted.rstrip()
        if options.max_width < console.width or options.overflow == "fold":
            highlighted.justify, highlighted.no_wrap = "default", False
            yield highlighted
        else:  # The terminal wraps a long line, so that it is copied as one.
            yield from highlighted.render(console, end="\n")


class _LeftHeading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class PlainMarkdown(Markdown):
    """Markdown with left-aligned headings, copyable code blocks and no HTML."""

    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {
        "fence": _CopyableCode,
        "code_block": _CopyableCode,
        "heading_open": _LeftHeading,
    }

    def __init__(self, source: str) -> None:
        super().__init__("", justify="default", hyperlinks=False)
        self.parsed = PARSER.parse(printable(source))
        tokens = list(self.parsed)
        for token in tokens:  # Parsing has turned references such as &#x202e; into characters.
            token.content = printable(token.content)
            token.attrs = {
                name: printable(value) if isinstance(value, str) else value
                for name, value in token.attrs.items()
            }
            tokens += token.children or []
