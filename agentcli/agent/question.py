"""What is asked of the agent."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from agentcli.agent import prompts
from agentcli.base.messages import Attachment, Image
from agentcli.project.editing.patches import Patch

# What the user wants, where only the wording tells. The model is asked, since it can read.
Goal = (
    Literal["function", "script", "how", "place", "fact", "other"]
    | Literal["explain", "change", "rename", "move", "delete", "create"]  # if it may edit
)


@dataclass(frozen=True)
class Question:
    text: str
    given: Sequence[Attachment] = ()  # files and piped input
    images: Sequence[Image] = field(default=(), kw_only=True)
    drafts: Sequence[Patch] = field(default=(), kw_only=True)  # that an earlier turn has left
    system: str = prompts.SYSTEM
    goal: Goal | None = None  # if the caller knows it
    verify: bool = True
    is_retry: bool = False  # The answer must differ from an earlier one.
    is_closed_book: bool = False  # The model has only what is given: no tools and no look-ups.
