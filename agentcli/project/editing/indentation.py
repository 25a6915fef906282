"""Indents new lines as a misquoted passage shows, and never by a guess."""

from itertools import pairwise

_OPENERS = tuple(":([{")
_CONTINUERS = (*_OPENERS, "\\", ",", ">")


def indented_for(found: list[str], quoted: list[str], new: list[str]) -> list[str] | None:
    """Return the `new` lines as the file must get them, or `None` if that is open to doubt.

    `quoted` is how the model wrote the lines that are `found` in the file.
    """
    line_pairs = zip(quoted, found, strict=True)
    pairs = [(_margin(line), _margin(real)) for line, real in line_pairs if line.strip()]
    written = [line for line in new if line.strip()]
    if not written or all(given == real for given, real in pairs):
        return new
    (given, real), first = pairs[0], _margin(written[0])
    is_rest_exact = all(given == real for given, real in pairs[1:])
    if is_rest_exact and first == real:
        return new
    if first != given:
        return None
    if is_rest_exact and not given and (pairs[1:] or _goes_on_at(real, written)):
        at = new.index(written[0])  # The quote starts after the margin, and so does `new`.
        return [*new[:at], real + new[at], *new[at + 1 :]]
    return _corrected(pairs, new) if pairs[1:] or _hangs_together(written) else None


def _goes_on_at(margin: str, lines: list[str]) -> bool:
    """Return whether the later lines are indented for a first line that has this margin."""
    depths = [len(_margin(line)) for line in lines[1:]]
    if not depths or min(depths) < len(margin):
        return False
    return depths[0] > len(margin) or not lines[0].rstrip().endswith(_OPENERS)


def _hangs_together(lines: list[str]) -> bool:
    """Return whether the second line is deeper than the first only where that opens something."""
    return all(
        len(_margin(second)) <= len(_margin(first)) or first.rstrip().endswith(_CONTINUERS)
        for first, second in pairwise(lines[:2])
    )


def _corrected(pairs: list[tuple[str, str]], new: list[str]) -> list[str] | None:
    """Give each line the real margin of the quoted lines that are indented like it.

    Another margin is known only if the whole quote is off by the same amount.
    """
    margins = dict(pairs)
    if len(margins) != len(set(pairs)):
        return None
    given, real = min(pairs, key=lambda pair: len(pair[0]))

    def shifted(margin: str) -> str | None:
        rest = margin.removeprefix(given)
        is_clear = margin.startswith(given) and len(set(real + rest)) <= 1  # no tabs with spaces
        return real + rest if is_clear else None

    is_shift = all(shifted(quoted) == found for quoted, found in pairs)
    lines = []
    for line in new:
        margin = margins.get(_margin(line), shifted(_margin(line)) if is_shift else None)
        if margin is None and line.strip():
            return None
        lines.append(f"{margin}{line.lstrip()}" if line.strip() else "")
    return lines


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]
