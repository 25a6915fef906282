"""The agent's only way to the user. A terminal, an editor and the Python API implement it."""

from collections.abc import Sequence
from typing import Literal, Protocol

from agentcli.agent.events import Event
from agentcli.base.feedback import Feedback
from agentcli.project.editing.saved import FileEdit

Permission = Literal["no", "once", "conversation", "always"]


class Host(Feedback, Protocol):
    def emit(self, event: Event) -> None:
        """Show or pass on what has just happened."""

    def approve(self, question: str, command: str = "", edits: Sequence[FileEdit] = ()) -> bool:
        """Ask the user to allow what is beyond the sandbox. With nobody to ask, return False."""

    def permit(self, command: str) -> Permission:
        """Ask whether a command may run on the real project, and for how long that holds."""

    def steering(self) -> str:
        """Return what the user has said since the last call, or "". It does not wait."""
