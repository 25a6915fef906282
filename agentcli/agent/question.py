"""A question, and the kinds of help that the model gets with it."""

from collections.abc import Sequence
from dataclasses import dataclass

from agentcli.base.messages import Attachment


@dataclass(frozen=True)
class Question:
    """What the user asks, with its attachments and how it is to be answered."""

    text: str
    given: Sequence[Attachment] = ()
    background: str = ""  # the last few questions before it
    is_retry: bool = False
    is_closed_book: bool = False  # The model has only what is given: no tools and no look-ups.


@dataclass(frozen=True)
class Aids:
    """The kinds of help that the model gets. Benchmarks switch them off to measure each."""

    tools: bool = True
    files: bool = True  # attaching the files that the question names
    code: bool = True  # attaching the project's code that it points to
    facts: bool = True  # giving facts about the question's libraries and arithmetic
    opening: bool = True  # starting the answer to a request for code, with no tools on offer
    lesson: bool = True  # showing how to call the APIs that the question seems to need
    choice: bool = True  # letting the model pick one of those APIs
    draft: bool = True  # letting the model try without that lesson first
    verify: bool = True  # checking and repairing the answer
