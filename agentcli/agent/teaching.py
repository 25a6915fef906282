"""Teaches the model the APIs that a question needs: before it writes, and where it goes wrong."""

from collections.abc import Sequence

from agentcli.agent import prompts
from agentcli.agent.grounding import Fact, source_of
from agentcli.agent.replies import Replies
from agentcli.apis.entry import Entry
from agentcli.base.messages import Message
from agentcli.check.findings import Finding
from agentcli.languages.protocol import Tutor

APIS_PER_LESSON = 2
APIS_PER_HINT = 3
MAX_HINTS = 2


class Teacher:
    """Knows which APIs the model has been shown for one question."""

    def __init__(self, tutor: Tutor, question: str) -> None:
        self._tutor = tutor
        self._question = question
        self._found: list[Entry] = []
        self._shown: list[Entry] = []

    @property
    def has_apis(self) -> bool:
        return bool(self._found)

    def find_apis(self) -> None:
        self._found = self._tutor.apis_for(self._question)

    def let_model_choose(self, replies: Replies) -> None:
        """Put the model's pick beside the search's, since the two err in different ways."""
        if len(self._found) > APIS_PER_LESSON:
            names = sorted(api.name for api in self._found)
            asked = Message("user", prompts.choose_api(self._question, names))
            chosen = replies.choose([asked], names)
            self._found.sort(key=lambda api: api.name != chosen)

    def lesson(self) -> tuple[str, list[Fact]]:
        """Return a lesson on the APIs that fit best, and a line on each for the user."""
        self._shown = self._found[:APIS_PER_LESSON]
        facts = [Fact(f"How to call {api.name}", source_of(api)) for api in self._shown]
        return self._tutor.lesson(self._shown, self._question), facts

    def alternatives(self, finding: Finding) -> list[Entry]:
        return self._tutor.alternatives(finding, self._question)

    def further_apis(self, turn: int) -> list[Entry]:
        """Return a few matches that the lesson left out, and others on each turn."""
        hint = turn % (MAX_HINTS + 1)  # Some turns get none, and vary by chance alone.
        start = APIS_PER_LESSON + APIS_PER_HINT * (hint - 1)
        return self._found[start : start + APIS_PER_HINT] if hint else []

    def comment(self, text: str, apis: Sequence[Entry] = ()) -> str:
        self._shown += apis
        return self._tutor.comment(text, apis, self._question)

    def with_needed_imports(self, answer: str) -> str:
        return self._tutor.with_needed_imports(answer, self._shown, self._question)
