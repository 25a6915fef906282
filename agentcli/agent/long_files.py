"""Shows a file that is too long to send whole: its outline, and numbered lines."""

from bisect import bisect_right
from itertools import accumulate

from agentcli.agent.tokens import count_tokens, excerpt
from agentcli.base.text import numbered


def outlined(name: str, text: str, tokens: int) -> str:
    """Return the definitions with their ranges, and then as many of the first lines as fit."""
    from agentcli.project.code.outline import outline_of

    definitions = outline_of(name, text)
    entries = [f"{it.first}-{it.last} {it.title}" for it in definitions if it.kind != "value"]
    outline = excerpt("\n".join(entries), tokens * 2 // 3).text
    heading = f"{name} is long. Its definitions:\n{outline}\n\n" if outline else ""
    # With an outline to choose from, the first lines are seldom the ones that matter.
    return heading + line_range(name, text, 1, None, tokens // 5 if outline else tokens)


def line_range(name: str, text: str, first: int, last: int | None, tokens: int) -> str:
    """Return numbered lines. If they do not all fit, say how to get the rest."""
    lines = text.removesuffix("\n").split("\n")
    start, stop = first - 1, min(last or len(lines), len(lines))
    wanted = lines[start : min(stop, start + tokens)]
    costs = list(accumulate(count_tokens(line[: tokens * 8]) + 7 for line in wanted))
    end = start + max(bisect_right(costs, tokens - 50), 1)
    rest = f"\n[It has {len(lines)} lines. To go on, read {name}:{end + 1}-{stop}]"
    return numbered(lines, start, end) + rest * (end < stop)
