"""Indents new lines as a misquoted passage shows, and never by a guess."""

_OPENERS = tuple(":([{")


def readings(found: list[str], quoted: list[str], new: list[str]) -> list[list[str]]:
    """Return each way in which the `new` lines may be meant for the file.

    `quoted` is how the model wrote the lines that are `found` there.
    """
    line_pairs = zip(quoted, found, strict=True)
    pairs = [(margin_of(line), margin_of(real)) for line, real in line_pairs if line.strip()]
    written = [line for line in new if line.strip()]
    if not written or all(given == real for given, real in pairs):
        return [new]
    (given, real), first = pairs[0], margin_of(written[0])
    is_rest_exact = all(given == real for given, real in pairs[1:])
    if is_rest_exact and first == real:
        return [new]
    if first != given:
        return []
    if given or not is_rest_exact:
        return _corrected(pairs, new)
    at = new.index(written[0])  # The quote starts after the margin, and so does `new`.
    literal = [*new[:at], real + new[at], *new[at + 1 :]]
    is_clear = pairs[1:] or _goes_on_at(real, written)
    return [literal] if is_clear else [literal, *_corrected(pairs, new)]


def margin_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _goes_on_at(margin: str, lines: list[str]) -> bool:
    """Return whether any later lines are indented for a first line that has this margin."""
    depths = [len(margin_of(line)) for line in lines[1:]]
    if not depths or min(depths) < len(margin):
        return not depths
    return depths[0] > len(margin) or not lines[0].rstrip().endswith(_OPENERS)


def _corrected(pairs: list[tuple[str, str]], new: list[str]) -> list[list[str]]:
    """Give each line the real margin of the quoted lines that are indented like it.

    Another margin is known only if the whole quote is off by the same amount.
    """
    margins = dict(pairs)
    if len(margins) != len(set(pairs)):
        return []
    given, real = min(pairs, key=lambda pair: len(pair[0]))

    def shifted(margin: str) -> str | None:
        rest = margin.removeprefix(given)
        is_clear = margin.startswith(given) and len(set(real + rest)) <= 1  # no tabs with spaces
        return real + rest if is_clear else None

    is_shift = all(shifted(quoted) == found for quoted, found in pairs)
    lines = []
    for line in new:
        margin = margins.get(margin_of(line), shifted(margin_of(line)) if is_shift else None)
        if margin is None and line.strip():
            return []
        lines.append(f"{margin}{line.lstrip()}" if line.strip() else "")
    return [lines]
