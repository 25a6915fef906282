"""API keys: read from the environment, sent in a header, and never shown."""

import os
import re
from dataclasses import dataclass, field

from agentcli.base.errors import UsageError

_SHORTEST_HIDDEN = 6
_PLACEHOLDER = re.compile(r"[A-Za-z_ -]{0,24}|.{0,11}")


@dataclass(frozen=True)
class Key:
    """An API key and the name of the environment variable that holds it."""

    variable: str
    value: str = field(repr=False)

    @property
    def hint(self) -> str:
        """The advice to show when a service refuses the key."""
        if not self.variable:
            return "Set `api_key_env` in the settings to the variable that holds the key."
        return f"Check the key in {self.variable}." if self.value else f"Set {self.variable}."

    @property
    def is_secret(self) -> bool:
        """Whether the value looks like a real key.

        Local servers accept placeholders such as "not-needed", which may also occur in an answer.
        """
        return not _PLACEHOLDER.fullmatch(self.value)

    def as_bearer(self) -> dict[str, str]:
        """Return the Authorization header, or no header if the key is empty."""
        return {"Authorization": f"Bearer {self.value}"} if self.value else {}

    def redact_from(self, text: str) -> str:
        """Return the text with the key replaced by the name of its variable."""
        is_long = len(self.value) >= _SHORTEST_HIDDEN
        return text.replace(self.value, f"[{self.variable}]") if is_long else text


def find_key(variable: str) -> Key:
    """Read a key from the environment without checking it."""
    return Key(variable, os.environ.get(variable, "").strip())


def read_key(variable: str, needed_by: str = "") -> Key:
    """Read a key and check that it can be sent. With `needed_by`, a missing key is an error."""
    if variable and not variable.isidentifier():  # It may well be the key itself.
        raise UsageError(
            "`api_key_env` is not the name of a variable.",
            "Put the key in an environment variable, and give that variable's name.",
        )
    key = find_key(variable)
    if needed_by and not key.value:
        raise UsageError(f"{needed_by} needs a key.", f"Set the variable {variable} to it.")
    if not (key.value.isascii() and key.value.isprintable()):
        raise UsageError(f"{variable} holds a character that no key has.", "Copy the key again.")
    return key
