"""A program as the agent's host. All goes to the log, since a library must not print or ask."""

import logging
from collections.abc import Sequence

from agentcli.agent.events import Event, Notice
from agentcli.agent.host import Permission
from agentcli.base.errors import DeclinedError
from agentcli.project.editing.saved import FileEdit

_log = logging.getLogger("agentcli")


class LoggingHost:
    def emit(self, event: Event) -> None:
        if isinstance(event, Notice):
            self.notice(event.text)

    def approve(self, question: str, command: str = "", edits: Sequence[FileEdit] = ()) -> bool:
        return False

    def permit(self, command: str) -> Permission:
        return "no"

    def steering(self) -> str:
        return ""

    def status(self, text: str, done: int = 0, total: int = 0) -> None:
        _log.debug("%s", text)

    def count(self, text: str, done: int, total: int) -> None:
        _log.debug("%s: %d of %d", text, done, total)

    def notice(self, text: str, once: bool = False) -> None:
        _log.warning("%s", text)

    def require_consent(self, action: str, hint: str) -> None:
        raise DeclinedError(
            f"{action} A program cannot agree.", "Run `agent ask` once in a terminal."
        )
