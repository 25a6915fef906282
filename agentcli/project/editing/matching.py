"""Finding the text that a model quotes. Its indentation may be off, but it must fit one place."""

import re
from itertools import islice

from agentcli.base.errors import UsageError

TAB_WIDTH = 4


def replaced(text: str, old: str, new: str) -> str:
    lines, quoted = text.split("\n"), old.strip("\n").split("\n")
    sought = "\n" + "\n".join(line.strip() for line in quoted) + "\n"
    stripped = "\n" + "\n".join(line.strip() for line in lines) + "\n"
    by_line = _places(stripped, sought)
    before = r"(?<!\w)" if old[0].isalnum() else ""
    after = r"(?!\w)" if old[-1].isalnum() else ""
    whole_words = before + re.escape(old) + after
    exact = [it.start() for it in islice(re.finditer(f"(?={whole_words})", text), 2)]
    only_spaces_lines = old.strip("\n") == new.strip("\n") and len(exact) == 1
    if len(by_line) == 1 and not only_spaces_lines:
        first = stripped.count("\n", 0, by_line[0])
        end = first + len(quoted)
        written = _indented_as(lines[first:end], quoted, new.strip("\n").split("\n")) if new else []
        return "\n".join([*lines[:first], *written, *lines[end:]])
    # Of lines that differ only in depth, a quote of the very depth still picks one.
    whole = _places(f"\n{text}\n", "\n" + old.strip("\n") + "\n") if old[0] in " \t" else []
    if len(whole) == 1 and not only_spaces_lines:
        return f"\n{text}\n".replace("\n" + old.strip("\n") + "\n", _as_lines(new), 1)[1:-1]
    if len(by_line) > 1 or len(exact) > 1:
        raise UsageError("`old` fits more than one place.", "Quote more lines around it.")
    if exact:
        return text[: exact[0]] + new + text[exact[0] + len(old) :]
    raise UsageError("`old` is not in the file.", _nearest(lines, quoted))


def _places(text: str, sought: str) -> list[int]:
    """The first two, which may overlap."""
    first = text.find(sought)
    return [at for at in (first, text.find(sought, first + 1)) if at >= 0]


def _as_lines(new: str) -> str:
    return "\n" + new.strip("\n") + "\n" if new else "\n"


def _indented_as(found: list[str], quoted: list[str], new: list[str]) -> list[str]:
    """Each depth of the quote stands for a depth of the file, and the new lines follow suit."""
    pairs = [(_margin(it), _margin(real)) for it, real in zip(quoted, found, strict=True) if it]
    if all(ours == real for ours, real in pairs):
        return new
    if _lacks_only_first_margin(pairs, new):
        return [pairs[0][1] + new[0].lstrip(), *new[1:]]
    if len(pairs) == 1 and _margin(new[0]) == pairs[0][1]:
        return new
    margins = {len(ours.expandtabs(TAB_WIDTH)): real for ours, real in reversed(pairs)}
    has_tabs = any("\t" in real for real in margins.values())

    def moved(line: str) -> str:
        depth = len(_margin(line).expandtabs(TAB_WIDTH))
        known = max((it for it in margins if it <= depth), default=min(margins))
        width = max(len(margins[known].expandtabs(TAB_WIDTH)) + depth - known, 0)
        return ("\t" * (width // TAB_WIDTH) if has_tabs else " " * width) + line.lstrip()

    return [moved(line) if line.strip() else "" for line in new]


def _lacks_only_first_margin(pairs: list[tuple[str, str]], new: list[str]) -> bool:
    """A quote may start at its first word, and be exact from there on."""
    if len(pairs) > 1:
        return all(ours == real for ours, real in pairs[1:])
    (ours, real), later = pairs[0], [len(_margin(line)) for line in new[1:] if line.strip()]
    opens_block = new[0].rstrip().endswith(tuple(":([{"))
    return not ours and min(later, default=-1) >= len(real) and later[0] >= len(real) + opens_block


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _nearest(lines: list[str], quoted: list[str]) -> str:
    from rapidfuzz import fuzz, process

    known = {line.strip() for line in lines}
    wrong = next((line.strip() for line in quoted if line.strip() not in known), "")
    near = process.extractOne(wrong[:300], known, scorer=fuzz.ratio, score_cutoff=60)
    return f"It has: {near[0]}" if near and near[0] else "Read it, and quote it exactly."
