"""Keeps the edits that a tool refused, until the model has made up for them."""

from contextlib import suppress

from agentcli.base.errors import UsageError
from agentcli.base.messages import ToolCall
from agentcli.project.editing.drafts import Drafts


class Refusals:
    """A later edit makes up for a refusal, since it is most often the same one, corrected."""

    def __init__(self, drafts: Drafts | None) -> None:
        self._drafts = drafts
        self._made: list[str] = []
        self._refused: list[tuple[str, int]] = []  # each reason, with the drafts' revision then

    def note(self, call: ToolCall, reason: str) -> None:
        """Note a call's outcome. `reason` is empty unless its edit was refused."""
        if not reason:
            self._made.append(str(call))
        elif self._drafts and not (str(call) in self._made or self._is_about_draft(call)):
            self._refused.append((reason, self._drafts.revision))

    @property
    def reasons(self) -> tuple[str, ...]:
        now = self._drafts.revision if self._drafts else 0
        return tuple(dict.fromkeys(text for text, revision in self._refused if revision == now))

    def _is_about_draft(self, call: ToolCall) -> bool:
        """Small models ask again for an edit that is already made, and then `old` is gone."""
        drafts, path, new = self._drafts, call.arguments.get("path"), call.arguments.get("new")
        with suppress(UsageError):
            if drafts and isinstance(path, str) and isinstance(new, str) and new.strip():
                file = drafts.resolve(path)
                return file in drafts.contents() and new.strip() in drafts.read(file)
        return False
