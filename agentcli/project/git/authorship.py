"""Tells our changes of a file from the user's own, by keeping track of the file without ours."""

from collections.abc import Sequence

from msgspec import Struct, structs

from agentcli.project.editing.diffs import Alignment, changed_ranges
from agentcli.project.editing.patches import hashes_of, lines_of


class OwnLines(Struct, frozen=True):
    """It is a stored format, so only ever add fields. The lines are hashes."""

    without_ours: list[str] = []
    with_ours: list[str] = []  # as we last wrote the file
    is_mixed: bool = False  # The user has changed a line of ours since.
    origin: str = ""  # the name that the file had before we moved it
    is_by_command: bool = False  # So the user may have made the change, while the command ran.

    def after(self, before: bytes, after: bytes) -> "OwnLines":
        """Add a change of ours."""
        return structs.replace(self._caught_up(before), with_ours=hashes_of(lines_of(after)))

    def applied_to(self, base: bytes, now: bytes) -> bytes | None:
        """Return `base` with those of our changes that it lacks, or `None` if they are mixed."""
        own, lines, base_hashes = self._caught_up(now), lines_of(base), hashes_of(lines_of(base))
        there = Alignment(own.with_ours, base_hashes)
        ranges = changed_ranges(own.without_ours, own.with_ours)
        lacking = [it for it in ranges if there.place_with_neighbours(*it[2:]) is None]
        alignment = Alignment(own.without_ours, base_hashes)
        merged = None if own.is_mixed else _merged(lines, lines_of(now), lacking, alignment)
        if merged is None or not all(line.endswith(("\n", "\r")) for line in merged[:-1]):
            return None
        return "".join(merged).encode("latin-1")

    def _caught_up(self, now: bytes) -> "OwnLines":
        """Take in what the user has changed since we last wrote."""
        lines = hashes_of(lines_of(now))
        alignment = Alignment(self.with_ours, self.without_ours)
        merged = _merged(self.without_ours, lines, changed_ranges(self.with_ours, lines), alignment)
        if lines == self.without_ours:  # Ours were undone.
            return structs.replace(self, with_ours=lines, is_mixed=False)
        if merged is None:
            return structs.replace(self, with_ours=lines, is_mixed=True)
        return structs.replace(self, with_ours=lines, without_ours=merged)


def _merged(
    lines: list[str],
    new: list[str],
    ranges: Sequence[tuple[int, int, int, int]],
    alignment: Alignment,
) -> list[str] | None:
    """Make changes of another version in these lines. Return `None` if one has no place."""
    lines = list(lines)
    for first, last, start, stop in reversed(ranges):
        if (place := alignment.place(first, last)) is None:
            return None
        lines[place : place + last - first] = new[start:stop]
    return lines
