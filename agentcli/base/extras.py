"""Parts that are installed only on request."""

from agentcli.base.errors import UsageError


class MissingExtraError(UsageError):
    def __init__(self, what: str, extra: str) -> None:
        super().__init__(f"{what} is not installed.", f"To get it, {how_to_add(extra)}.")


def how_to_add(extra: str) -> str:
    return f'add the {extra} extra: `pip install ".[{extra}]"` in a clone of agentcli'
