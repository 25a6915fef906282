"""Teaches the model the APIs that a question needs: before it writes, and where it goes wrong."""

from collections.abc import Sequence

from agentcli.agent import prompts
from agentcli.agent.grounding import Fact, source_of
from agentcli.agent.replies import Replies
from agentcli.apis.entry import Entry
from agentcli.base.messages import Message
from agentcli.check.findings import Finding
from agentcli.check.references import Report
from agentcli.languages.protocol import Tutor

APIS_PER_LESSON = 2
CONFIRMING_APIS = 5
APIS_PER_HINT = 3
MAX_HINTS = 2


class Teacher:
    """Knows which APIs the model has been shown for one question."""

    def __init__(self, tutor: Tutor, question: str) -> None:
        self.facts: list[Fact] = []  # what the lesson was about, for the user
        self.may_ask_model = False  # to choose one of the lesson's APIs
        self._tutor = tutor
        self._question = question
        self._found: list[Entry] = []
        self._shown: list[Entry] = []

    @property
    def has_apis(self) -> bool:
        return bool(self._found)

    def find_apis(self) -> None:
        self._found = self._tutor.apis_for(self._question)

    @property
    def has_lesson_left(self) -> bool:
        return self.has_apis and not self.facts

    def lesson(self, replies: Replies) -> str:
        """Return a lesson on the APIs that fit best."""
        if self.may_ask_model and len(self._found) > APIS_PER_LESSON:
            self._let_model_choose(replies)
        taught = self._found[:APIS_PER_LESSON]
        self._shown += taught
        self.facts = [Fact(f"How to call {api.name}", source_of(api)) for api in taught]
        return self._tutor.lesson(taught, self._question)

    def first_words(self) -> str:
        """Return the start of an import. Without one, a model often leaves the library unused."""
        return self._tutor.start_of_import(self._found[0]) if self._found else ""

    def confirms(self, report: Report) -> bool:
        """Return whether code uses one of the APIs that the search found."""
        # A method may be listed under another class, but `str.count` is not a library's `count`.
        return any(
            name.endswith(f".{api.name.rpartition('.')[2]}") and api.package in origin
            for api in self._found[:CONFIRMING_APIS]
            for name, origin in report.checked.items()
        )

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

    def _let_model_choose(self, replies: Replies) -> None:
        """Put the model's pick beside the search's, since the two err in different ways."""
        names = sorted(api.name for api in self._found)
        chosen = replies.choose([Message("user", prompts.choose_api(self._question, names))], names)
        self._found.sort(key=lambda api: api.name != chosen)
