"""Finds the examples that a question needs, and shows them to the model."""

from collections.abc import Sequence
from functools import cached_property

from agentcli.agent import prompts
from agentcli.agent.events import Grounded
from agentcli.agent.model import Model
from agentcli.apis.entry import Entry
from agentcli.base.markdown import MAX_READ
from agentcli.base.text import one_line
from agentcli.check.findings import Finding
from agentcli.languages.protocol import Tutor

MAX_EXAMPLES = 3
MAX_LENGTH = 1300  # in characters, of all but the first
MAX_WIDTH = 120


class Retriever:
    """In a language that has no tutor, it finds nothing."""

    def __init__(self, tutor: Tutor | None, question: str, model: Model) -> None:
        self._tutor = tutor
        self._question = question
        self._model = model
        self._shown: list[Entry] = []
        self.imports = ""  # the lines with which the docs that were given import their libraries

    @cached_property
    def apis(self) -> list[Entry]:
        """The APIs that may serve, best first."""
        return self._tutor.apis_for(self._question) if self._tutor else []

    def docs(self, may_ask_model: bool) -> str:
        """Return the best examples, or "" if there are none.

        The model's pick goes beside the search's, since the two err in different ways.
        """
        if not (self._tutor and self.apis):
            return ""
        names, chosen = sorted(api.name for api in self.apis), ""
        if may_ask_model and len(names) > MAX_EXAMPLES:
            asked = prompts.CHOOSE_API.format(self._question[:MAX_READ], "\n".join(names))
            chosen = self._model.choose(prompts.SYSTEM, asked, {}, names)
        picked = [api for api in self.apis if api.name == chosen] or self.apis[:1]
        parts: dict[str, str] = {}
        for entry in self._tutor.examples(picked, self._question):
            key, part = entry.example.code if entry.example else entry.name, self._as_code(entry)
            has_room = (
                len(parts) < MAX_EXAMPLES and len("".join(parts.values()) + part) < MAX_LENGTH
            )
            if part and key not in parts and (has_room or not parts):
                parts[key] = part
                self._shown.append(entry)
                self._model.log.add(Grounded(f"How to use {entry.name}", entry.source))
        docs = "\n\n".join(parts.values())
        self.imports = self._tutor.imports_in(docs, self._question)
        return docs

    def alternatives(self, finding: Finding) -> list[Entry]:
        return self._tutor.alternatives(finding, self._question) if self._tutor else []

    def comment(self, text: str, apis: Sequence[Entry] = ()) -> str:
        self._shown += apis
        return self._tutor.comment(text, apis, self._question) if self._tutor else ""

    def with_needed_imports(self, answer: str) -> str:
        tutor = self._tutor
        return tutor.with_needed_imports(answer, self._shown, self._question) if tutor else answer

    def _as_code(self, entry: Entry) -> str:
        """An API has its call and its summary in a comment. A guide is shown by its code alone."""
        assert self._tutor, "It has found the entry."
        code = entry.example.code if entry.example else ""
        if entry.kind != "api":
            return code
        if not code:
            return self._tutor.comment("", [entry], self._question).rstrip()
        lines = [
            entry.brief_signature(MAX_WIDTH),
            one_line(entry.summary, MAX_WIDTH),
        ]
        lines += (
            it for it in entry.excerpt.split("\n") if it.partition(":")[0] in entry.parameters
        )
        return self._tutor.comment("\n".join(filter(None, lines)), [], self._question) + code
