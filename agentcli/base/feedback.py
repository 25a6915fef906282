"""How slow work in the lower layers talks to the user without knowing about terminals."""

from typing import Protocol


class Feedback(Protocol):
    def status(self, text: str, done: int = 0, total: int = 0) -> None:
        """Says what is under way. With a `total` of bytes, it also says how far it has come."""

    def count(self, text: str, done: int, total: int) -> None:
        """Says how many of a number of things are done."""

    def notice(self, text: str, once: bool = False) -> None:
        """Says something that stays on the screen. With `once`, not if it was said before."""

    def require_consent(self, action: str, hint: str) -> None:
        """Returns if the user agrees to the action. Else raises, with `hint` as another way."""
