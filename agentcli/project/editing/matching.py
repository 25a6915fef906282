"""Finds and replaces text that a model quotes, even if the quote's indentation is wrong."""

import re
from itertools import islice

from agentcli.base.errors import UsageError

TAB_WIDTH = 4


def replaced(text: str, old: str, new: str) -> str:
    """Return `text` with `old` replaced by `new`. Raise unless `old` fits exactly one place."""
    lines, quoted = text.split("\n"), old.strip("\n").split("\n")
    needle = "\n" + "\n".join(line.strip() for line in quoted) + "\n"
    stripped = "\n" + "\n".join(line.strip() for line in lines) + "\n"
    by_line = _first_two_positions(stripped, needle)
    before = r"(?<!\w)" if old[0].isalnum() else ""
    after = r"(?!\w)" if old[-1].isalnum() else ""
    whole_words = before + re.escape(old) + after
    exact = [match.start() for match in islice(re.finditer(f"(?={whole_words})", text), 2)]
    changes_only_blank_lines = old.strip("\n") == new.strip("\n") and len(exact) == 1
    if len(by_line) == 1 and not changes_only_blank_lines:
        first = stripped.count("\n", 0, by_line[0])
        end = first + len(quoted)
        written = _indented_as(lines[first:end], quoted, new.strip("\n").split("\n")) if new else []
        return "\n".join([*lines[:first], *written, *lines[end:]])
    # If several places differ only in indentation, an exactly indented quote picks one.
    old_lines = "\n" + old.strip("\n") + "\n"
    whole = _first_two_positions(f"\n{text}\n", old_lines) if old[0] in " \t" else []
    if len(whole) == 1 and not changes_only_blank_lines:
        return f"\n{text}\n".replace(old_lines, _as_lines(new), 1)[1:-1]
    if len(by_line) > 1 or len(exact) > 1:
        raise UsageError("`old` fits more than one place.", "Quote more lines, or use replace_all.")
    if exact:
        return text[: exact[0]] + new + text[exact[0] + len(old) :]
    raise UsageError("`old` is not in the file.", _nearest_line_hint(lines, quoted))


def _first_two_positions(text: str, needle: str) -> list[int]:
    """Return the positions of the first two matches, which may overlap."""
    first = text.find(needle)
    return [position for position in (first, text.find(needle, first + 1)) if position >= 0]


def _as_lines(new: str) -> str:
    return "\n" + new.strip("\n") + "\n" if new else "\n"


def _indented_as(found: list[str], quoted: list[str], new: list[str]) -> list[str]:
    """Indent the `new` lines for the file, by mapping the quote's indents to those `found`."""
    line_pairs = zip(quoted, found, strict=True)
    pairs = [(_margin(line), _margin(real)) for line, real in line_pairs if line]
    if all(given == real for given, real in pairs):
        return new
    if _lacks_only_first_margin(pairs, new):
        return [pairs[0][1] + new[0].lstrip(), *new[1:]]
    if len(pairs) == 1 and _margin(new[0]) == pairs[0][1]:
        return new
    margins = {len(given.expandtabs(TAB_WIDTH)): real for given, real in reversed(pairs)}
    has_tabs = any("\t" in real for real in margins.values())

    def reindented(line: str) -> str:
        depth = len(_margin(line).expandtabs(TAB_WIDTH))
        known = max((level for level in margins if level <= depth), default=min(margins))
        width = max(len(margins[known].expandtabs(TAB_WIDTH)) + depth - known, 0)
        return ("\t" * (width // TAB_WIDTH) if has_tabs else " " * width) + line.lstrip()

    return [reindented(line) if line.strip() else "" for line in new]


def _lacks_only_first_margin(pairs: list[tuple[str, str]], new: list[str]) -> bool:
    """Return whether the quote is indented exactly, except that its first line has no indent."""
    if len(pairs) > 1:
        return all(given == real for given, real in pairs[1:])
    (given, real), later = pairs[0], [len(_margin(line)) for line in new[1:] if line.strip()]
    opens_block = new[0].rstrip().endswith(tuple(":([{"))
    return not given and min(later, default=-1) >= len(real) and later[0] >= len(real) + opens_block


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _nearest_line_hint(lines: list[str], quoted: list[str]) -> str:
    from rapidfuzz import fuzz, process

    known = {line.strip() for line in lines}
    wrong = next((line.strip() for line in quoted if line.strip() not in known), "")
    near = process.extractOne(wrong[:300], known, scorer=fuzz.ratio, score_cutoff=60)
    return f"It has: {near[0]}" if near and near[0] else "Read it, and quote it exactly."
