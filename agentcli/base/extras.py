"""Messages about optional dependencies (extras) that are not installed."""

from importlib.util import find_spec

from agentcli.base.errors import UsageError


class MissingExtraError(UsageError):
    def __init__(self, what: str, extra: str) -> None:
        super().__init__(f"{what} is not installed.", f"To get it, {how_to_add(extra)}.")


def require_extra(extra: str, what: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise MissingExtraError(what, extra)


def how_to_add(extra: str) -> str:
    """Return the instruction for installing an extra."""
    return f'add the {extra} extra: `pip install ".[{extra}]"` in a clone of agentcli'
