"""Tells our changes of a file from the user's own, line by line."""

from collections import Counter

from msgspec import Struct

from agentcli.project.editing.diffs import LineMatcher
from agentcli.project.editing.patches import hashes_of, lines_of


class OwnLines(Struct, frozen=True):
    """The hashes of the lines that we have added to a file, and of those that we have removed.

    It is a stored format, so only ever add fields.
    """

    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()

    def after(self, before: bytes, after: bytes) -> "OwnLines":
        """Count one more change. A line that we add and later remove is in neither list."""
        old, new = _hashes(before), _hashes(after)
        opcodes = [it for it in LineMatcher(old, new).get_opcodes() if it[0] != "equal"]
        gone = Counter(line for _, first, last, _, _ in opcodes for line in old[first:last])
        come = Counter(line for _, _, _, start, stop in opcodes for line in new[start:stop])
        added, removed = Counter(self.added), Counter(self.removed)
        return OwnLines(
            tuple(((added - gone) + (come - removed)).elements()),
            tuple(((removed - come) + (gone - added)).elements()),
        )

    def applied_to(self, base: bytes, now: bytes) -> tuple[bytes, bool]:
        """Return `base` with our part of its changes, and whether that has the user's lines too.

        It has, where one has changed a line that the other wrote.
        """
        old, new = _hashes(base), _hashes(now)
        old_lines, new_lines = lines_of(base), lines_of(now)
        added, removed = Counter(self.added), Counter(self.removed)
        are_apart = added <= Counter(new) and removed <= Counter(old)
        changes = [it[1:] for it in LineMatcher(old, new).get_opcodes() if it[0] != "equal"]
        taken, is_mixed = {}, False
        for first, last, start, stop in changes:
            gone, come = Counter(old[first:last]), Counter(new[start:stop])
            if gone <= removed and come <= added:
                taken[first, last] = new_lines[start:stop]
                added, removed = added - come, removed - gone
        for first, last, start, stop in (it for it in changes if it[:2] not in taken):
            gone_at = [at for at in range(first, last) if _spend(removed, old[at])]
            come_lines = [new_lines[at] for at in range(start, stop) if _spend(added, new[at])]
            if "".join([*come_lines, *(old_lines[at] for at in gone_at)]).strip():
                kept = [old_lines[at] for at in range(first, last) if at not in gone_at]
                place = gone_at[0] - first if gone_at else 0
                own = [*kept[:place], *come_lines, *kept[place:]]
                taken[first, last] = own if are_apart else new_lines[start:stop]
                is_mixed |= not are_apart
        for (first, last), lines in sorted(taken.items(), reverse=True):
            old_lines[first:last] = lines
        return "".join(old_lines).encode("latin-1"), is_mixed


def _spend(lines: Counter[str], line: str) -> bool:
    lines[line] -= 1
    return lines[line] >= 0


def _hashes(data: bytes) -> list[str]:
    return hashes_of(lines_of(data))
