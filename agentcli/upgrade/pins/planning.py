"""Decides which packages' pins move."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from agentcli.apis.moves import Move
from agentcli.project.editing.saved import FileEdit
from agentcli.upgrade.difference import package_of
from agentcli.upgrade.pins.conflicts import Conflicts
from agentcli.upgrade.pins.moving import Pins


@dataclass(frozen=True)
class PinPlan:
    edits: Sequence[FileEdit] = ()  # of the code and of the pins
    moving: Sequence[Move] = ()
    held: dict[str, str] = field(default_factory=dict)  # why a package's pins stay, by its name
    notices: Sequence[str] = ()  # about single pins that rightly stay


def plan_pins(
    moves: Sequence[Move], pins: Pins, conflicts: Conflicts, obstacle: Callable[[Move], str]
) -> PinPlan:
    """Move all the pins of each package that nothing stands in the way of, and none of the rest."""
    changes = {move.name: pins.change(move) for move in moves}
    held = {}
    for move in moves:
        if why := obstacle(move) or "; ".join(changes[move.name].stuck):
            held[move.name] = why
    moving = [move for move in moves if move.name not in held]
    while held and (more := _held_by_others(moves, moving, conflicts)):
        held |= more
        moving = [move for move in moving if move.name not in more]
    made = [changes[move.name] for move in moving]
    return PinPlan(
        pins.edits(made),
        moving,
        {name: why for name, why in held.items() if changes[name].ranges or changes[name].stuck},
        [notice for change in made for notice in change.left],
    )


def _held_by_others(
    moves: Sequence[Move], moving: Sequence[Move], conflicts: Conflicts
) -> dict[str, str]:
    """Return the packages that cannot move without one that stays, each with the reason."""
    names, held = {move.name for move in moving}, {}
    for move in (move for move in moves if move.needed_by):
        for one, other in ((move.name, move.needed_by), (move.needed_by, move.name)):
            if one in names and other not in names:
                held[one] = f"it moves only with {other}"
    blocked = (package_of(each) for each in conflicts.of(moving) if each.finding)
    return dict.fromkeys(blocked, "it does not fit a package that stays") | held
