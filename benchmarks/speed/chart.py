"""The results as bars, each beside the bar of what it was measured against."""

from html import escape

WIDTH, ROW, MARGIN = 860, 46, 16
LABELS, BARS = 250, 300  # the widths of the first two columns
OURS, MISSED, THEIRS = "#1a7f5a", "#c2410c", "#b6bec8"


def as_svg(results):
    height = 2 * MARGIN + ROW * len(results)
    rows = (_row(result, MARGIN + ROW * index) for index, result in enumerate(results))
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" '
            'font-family="sans-serif" font-size="13" fill="#1f2328">',
            f'<rect width="{WIDTH}" height="{height}" rx="8" fill="#fff"/>',
            *rows,
            "</svg>\n",
        ]
    )


def _row(result, top):
    longest = max(result.ours, result.theirs)
    ours = f"{result.ours:.3g} {result.unit}"
    theirs = f"{result.theirs:.3g} for {result.beside}"
    sign = "≥" if result.is_more_better else "≤"
    target = f" (target {sign} {result.target:g})" if result.target else ""
    return "\n".join(
        [
            _text(MARGIN, top + 24, result.work),
            _bar(top + 4, result.ours / longest, MISSED if result.is_missed else OURS, ours),
            _bar(top + 21, result.theirs / longest, THEIRS, theirs),
            _text(WIDTH - 160, top + 24, f"{result.ratio:.2f}{target}"),
        ]
    )


def _bar(top, share, colour, label):
    length = round(BARS * share)
    bar = f'<rect x="{LABELS}" y="{top}" width="{length}" height="15" fill="{colour}"/>'
    return bar + _text(LABELS + length + 6, top + 12, label)


def _text(x, y, text):
    return f'<text x="{x}" y="{y}">{escape(text)}</text>'
