"""Cuts streamed text at a stop string, which some servers ignore."""

from collections.abc import Sequence


class StopFilter:
    """Passes on the text before the first of the `stops`."""

    def __init__(self, stops: Sequence[str]) -> None:
        self.has_stopped = False
        self.held = ""  # an ending that may be the start of a stop
        self._stops = stops

    def feed(self, chunk: str) -> str:
        """Add a chunk, and return the text that is now known to come before any stop."""
        text = self.held + chunk
        if found := [text.index(stop) for stop in self._stops if stop in text]:
            self.has_stopped, self.held = True, ""
            return text[: min(found)]
        starts = (stop[:size] for stop in self._stops for size in range(1, len(stop)))
        self.held = max(filter(text.endswith, starts), key=len, default="")
        return text.removesuffix(self.held)
