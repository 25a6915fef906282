"""Tells the options of a command line from its operands, by the rules of getopt."""

import re
from collections import deque
from collections.abc import Container, Iterable

UNKNOWN = "\0"  # stands for text that is known only when the command runs


def program_name(word: str) -> str:
    """Return the plain name of a program: `pip` for `.venv/Scripts/pip3.12.exe`."""
    name = word.replace("\\", "/").rpartition("/")[2].lower()
    name = re.sub(r"\.(?:exe|cmd|bat|ps1)$", "", name).partition("@")[0]
    if re.fullmatch(r"(?:py|pypy|pythonw?)[\d.]*t?", name):
        return "python"
    return "pip" if re.fullmatch(r"pip[\d.]*", name) else name


class Arguments:
    """A command line that is read from left to right."""

    def __init__(self, words: Iterable[str]) -> None:
        self.rest = deque(words)
        self.options: list[tuple[str, str]] = []  # A switch has an empty value.
        self._has_ended = False  # after `--`

    def read_options(self, with_value: Container[str]) -> None:
        """Read up to the next operand."""
        while self.rest and self.rest[0].startswith("-") and not self._has_ended:
            if self.rest[0] == "-":
                return
            word = self.rest.popleft()
            if word == "--":
                self._has_ended = True
            elif word.startswith("--"):
                name, sign, value = word.partition("=")
                is_next = not sign and (name in with_value or self._is_truth_value())
                self.options.append((name, self._take() if is_next else value))
            else:
                self._read_letters(word, with_value)

    def operand(self, with_value: Container[str]) -> str:
        """Read the next operand, which is empty if there is none."""
        self.read_options(with_value)
        return self._take()

    def operands(self, with_value: Container[str]) -> list[str]:
        """Read all that is left."""
        found = []
        while self.rest:
            found.append(self.operand(with_value))
        return list(filter(None, found))

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.options)

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.options if name in names]

    def _read_letters(self, word: str, with_value: Container[str]) -> None:
        for end, letter in enumerate(word[1:], 2):
            if f"-{letter}" in with_value:
                self.options.append((f"-{letter}", word[end:].removeprefix("=") or self._take()))
                return
            self.options.append((f"-{letter}", ""))

    def _is_truth_value(self) -> bool:
        """npm takes one after any switch."""
        return bool(self.rest) and self.rest[0] in ("true", "false")

    def _take(self) -> str:
        return self.rest.popleft() if self.rest else ""
