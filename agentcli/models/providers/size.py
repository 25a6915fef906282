"""Tells a small model from a capable one."""

import re

SMALL_BILLIONS = 7  # of parameters
_SIZE = re.compile(r"(?<![a-z\d.])e?(\d{1,4}(?:\.\d+)?)([bm])(?![a-z])")


def is_small(name: str, parameters: float = 0) -> bool:
    """Go by the number of parameters that the server gives, or else by a size in the name."""
    sizes = (
        float(size) / (1000 if unit == "m" else 1) for size, unit in _SIZE.findall(name.lower())
    )
    billions = parameters / 1e9 or max(sizes, default=0)
    return 0 < billions < SMALL_BILLIONS
