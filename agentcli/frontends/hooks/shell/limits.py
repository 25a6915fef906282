"""The limits that keep the reading of any script short."""

import time

MAX_CHARACTERS = 1_000_000
MAX_DEPTH = 50  # of groups, substitutions, functions and shells inside one another
MAX_PIPES = 1000  # After an error, the parser's memory is quadratic in the length of a pipeline.
MAX_STRAY_BRACKETS = 1000  # that close nothing. Each pattern of a `case` has one.
MAX_SECONDS = 5  # The parser also recovers from some errors in quadratic time.
MAX_STEPS = 200_000  # Loops and variables let a short script ask for any amount of work.
_CHARACTERS_PER_STEP = 100


class TooComplexError(Exception):
    """The script has used up its budget."""


class Budget:
    def __init__(self) -> None:
        self.deadline = time.process_time() + MAX_SECONDS
        self._steps = 0

    def spend(self, text: str = "", steps: int = 1) -> str:
        """Count the steps that handle this text, and return the text."""
        self._steps += steps + len(text) // _CHARACTERS_PER_STEP
        if self._steps > MAX_STEPS:
            raise TooComplexError
        return text
