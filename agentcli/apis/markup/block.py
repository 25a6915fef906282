"""What every kind of markup is turned into."""

from msgspec import Struct


class Block(Struct, frozen=True, array_like=True):
    """A paragraph on one line, or a piece of code."""

    text: str
    language: str | None = None  # `None` for prose, and "" for code with no label
    depth: int = 0  # how far it is indented, as under a parameter's name

    @property
    def is_code(self) -> bool:
        return self.language is not None
