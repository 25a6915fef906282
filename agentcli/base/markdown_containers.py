"""A rule for markdown-it that reads indented Markdown, which CommonMark would take for code.

MkDocs indents the body of an admonition (`!!! note`) and of a tab (`=== "Linux"`). People and
models also indent a fence for no reason.
"""

import re

from markdown_it.rules_block import StateBlock

INDENT = 4
_HEADER = re.compile(r"""(?:!!!|\?\?\?\+?) *[\w"]|===[+!]* +["']""")


def container(state: StateBlock, start: int, end: int, is_only_asking: bool) -> bool:
    """Parse the indented Markdown that begins at line `start`. Return False if there is none."""
    if not state.is_code_block(start) and _HEADER.match(_text(state, start)):
        first, indent = start + 1, state.sCount[start] + INDENT
    elif state.is_code_block(start) and _holds_fence(state, start, end):
        first, indent = start, state.sCount[start]
    else:
        return False
    if not is_only_asking:
        outer = state.blkIndent
        state.blkIndent, state.line = indent, first
        state.level += 1  # The parser limits the depth by this.
        state.md.block.tokenize(state, first, end)
        state.level -= 1
        state.blkIndent = outer
    return True


def _holds_fence(state: StateBlock, start: int, end: int) -> bool:
    """Return whether a fence stands in line with the first of these indented lines."""
    for line in range(start, end):
        if state.isEmpty(line):
            continue
        if state.sCount[line] < state.sCount[start]:
            break
        is_in_line = state.sCount[line] == state.sCount[start]
        if is_in_line and _text(state, line).startswith(("```", "~~~")):
            return True
    return False


def _text(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]
