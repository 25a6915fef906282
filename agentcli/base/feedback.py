"""Lets slow work in the lower layers talk to the user without knowing about terminals."""

from typing import Protocol


class Feedback(Protocol):
    """Shows progress and notices to the user, and asks for consent."""

    def status(self, text: str, done: int = 0, total: int = 0) -> None:
        """Show what is in progress. With a `total` of bytes, also show how much is done."""

    def count(self, text: str, done: int, total: int) -> None:
        """Show how many items are done out of `total`."""

    def notice(self, text: str, once: bool = False) -> None:
        """Show a message that stays on the screen. With `once`, do not repeat an earlier one."""

    def require_consent(self, action: str, hint: str) -> None:
        """Ask the user to allow the action. If they do not, raise with `hint` as another way."""
