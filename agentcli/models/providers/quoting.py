"""Tells whether a place in a reply lies in something that the model only shows."""

import re
from collections.abc import Iterable

from agentcli.base.messages import ToolCall, ToolSpec

_FENCE = re.compile(r"^[ \t>]*(?:[-*] |\d+\. )?(`{3,}|~{3,})(?![^\n]*`)", re.MULTILINE)
_SHOWN_LINE = re.compile(r" {0,3}>|(?: {4}|\t)\s*\Z")  # a block quote, or an indented block


def open_fence(before: str) -> re.Match[str] | None:
    """Return the start of the fenced block in which the text ends, if it does."""
    opened = None
    for fence in _FENCE.finditer(before):
        if not opened:
            opened = fence
        elif fence[1].startswith(opened[1]):
            opened = None
    return opened


def is_set_off(before: str) -> bool:
    """Return whether what follows this text is in a code block, a code span or a quotation."""
    earlier, _, line = before.rpartition("\n")
    is_in_span = len(re.findall("`+", line)) % 2 == 1 or line.endswith(tuple("\"'“"))
    is_block = bool(_SHOWN_LINE.match(line)) and bool(earlier.strip() or line.strip())
    is_in_html = any(before.rfind(f"<{it}>") > before.rfind(f"</{it}>") for it in ("pre", "code"))
    return is_in_span or is_block or is_in_html or open_fence(before) is not None


def is_prose(text: str) -> bool:
    """Return whether the text has words, apart from the lines that open and close its fences."""
    return any(map(str.isalpha, re.sub(r"(?:`{3,}|~{3,})\w*", "", text)))


def may_do_harm(calls: Iterable[ToolCall], tools: Iterable[ToolSpec]) -> bool:
    """A small model may also call a tool that it was not told of."""
    harmless = {tool.name for tool in tools if not tool.changes_state}
    return any(call.name not in harmless for call in calls)
