"""Cuts a few statements out of a page, with the imports and the set-up that they need."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from agentcli.apis.examples.dialect import Statement

MAX_STATEMENTS = 60
MAX_CHANGES = 3  # earlier statements that fill one object
# Given a name, it yields the earlier blocks that may bind it, the nearest first.
Earlier = Callable[[str], Iterable[Sequence[Statement]]]


@dataclass(frozen=True)
class Draft:
    """An example that has yet to be run."""

    set_up: tuple[Statement, ...]
    shown: tuple[Statement, ...]  # what it is meant to show
    unbound: frozenset[str]  # the names that nothing gives it
    location: str = ""
    is_test: bool = False
    anchor: Statement | None = None  # the use of a name, without which it is pointless

    @property
    def statements(self) -> list[Statement]:
        return sorted([*self.set_up, *self.shown], key=lambda each: not each.is_import)

    @property
    def length(self) -> int:
        return lines_in(self.statements)

    def without(self, failed: Statement) -> "Draft | None":
        """Leave out a statement, those that depend on it, and the set-up that only they need."""
        lost, kept = set[str](), []
        for statement in self.statements:
            if statement is failed or statement.needs & lost:
                lost |= statement.binds
            else:
                kept.append(statement)
        shown = [each for each in self.shown if any(each is other for other in kept)]
        set_up = [each for each in self.set_up if any(each is other for other in kept)]
        if (self.anchor and self.anchor not in shown) or not any("(" in it.text for it in shown):
            return None
        return replace(self, set_up=cut(shown, lambda _: [set_up]).set_up, shown=tuple(shown))


def cut(shown: Sequence[Statement], earlier: Earlier) -> Draft:
    set_up: list[Statement] = []
    seen: list[Statement] = []
    unbound: set[str] = set()

    def provide(name: str, above: Sequence[Statement]) -> None:
        blocks = chain([above], earlier(name))
        block = next((each for each in blocks if _making(name, each)), [])
        unbound.update(() if block else [name])
        for statement in _making(name, block):
            if statement not in seen and len(seen) < MAX_STATEMENTS:
                seen.append(statement)
                for needed in sorted(statement.needs):
                    provide(needed, block[: block.index(statement)])
                set_up.append(statement)

    bound: set[str] = set()
    for statement in shown:
        for name in sorted(statement.needs - bound):
            provide(name, [])
        bound |= statement.binds | statement.needs
    # A function may use a name that comes after it.
    later = {name for each in shown for name in each.binds - each.needs}
    return Draft(tuple(set_up), tuple(shown), frozenset(unbound - later))


def lines_in(statements: Iterable[Statement]) -> int:
    return sum(each.text.count("\n") + 1 for each in statements if not each.is_import)


def _making(name: str, block: Sequence[Statement]) -> list[Statement]:
    """Return the last statement that binds a name anew, and those that then change its object."""
    starts = [n for n, each in enumerate(block) if name in each.binds and name not in each.needs]
    if not starts:
        return []
    first, *later = block[starts[-1] :]
    if first.is_import:  # `import a.b` and `import a.c` both bind `a`.
        same = (each for each in block if each.is_import and each.changes == name)
        return list(dict.fromkeys([*same, first]))
    changes = [each for each in later if each.changes == name or name in each.binds]
    return [first, *changes[:MAX_CHANGES]]
