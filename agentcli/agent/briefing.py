"""Puts a question into the conversation, with the files, facts and lesson that it needs."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING

from agentcli.agent import prompts
from agentcli.agent.attachments import (
    named_files,
    passages_and_schema,
    project_notes,
    without_at_signs,
)
from agentcli.agent.conversation import Conversation
from agentcli.agent.events import Attached, Event, Grounded, Notice
from agentcli.agent.grounding import Fact, facts_for, latest_versions
from agentcli.agent.preparation import prepare_for_code
from agentcli.agent.question import Aids, Question
from agentcli.agent.tokens import exceeds
from agentcli.agent.tools.base import Context
from agentcli.agent.writer import Writer
from agentcli.base.messages import Attachment, Reading, Source

if TYPE_CHECKING:
    from agentcli.agent.trials import Trials


class Briefing:
    """`sources` and `readings` record what the model was given, for the answer to cite."""

    def __init__(
        self, context: Context, conversation: Conversation, aids: Aids, window: int
    ) -> None:
        self.sources: list[Source] = []
        self.readings: list[Reading] = []
        self._context = context
        self._conversation = conversation
        self._aids = aids
        self._window = window

    def add_notes(self) -> Iterator[Event]:
        notes = project_notes(self._context.project.files)
        if isinstance(notes, Notice):
            yield notes
        elif notes and notes.text.strip():
            yield from self._conversation.add_notes(notes)

    def add_question(
        self, question: Question, writer: Writer, trials: "Trials | None"
    ) -> Iterator[Event]:
        if question.is_closed_book:
            yield from self._conversation.add_question(question.text, question.given)
            return
        attachments: list[Attachment] = []
        yield from self._gather(question, attachments)
        if trials:
            attachments += yield from trials.run_initial_tests(question.text, attachments)
        yield from map(self._attached, attachments)
        facts = self._facts(question)
        yield from self._grounded(facts)
        lesson = prepare_for_code(question, self._context, writer, self._aids, bool(attachments))
        yield from self._grounded(writer.teacher.facts if writer.teacher else ())
        asked = without_at_signs(question.text, self._context.project.files)
        asked = prompts.with_facts(asked, [fact.text for fact in facts])
        asked = prompts.with_lesson(asked, lesson)
        if writer.is_code_only:
            signature = writer.function.signature if writer.function else ""
            asked = prompts.only_code(asked, signature, has_lesson=bool(lesson))
        if trials and trials.has_failure:
            asked += f"\n{prompts.FIND_BUG}"
        yield from self._conversation.add_question(asked, attachments)

    def _gather(self, question: Question, attachments: list[Attachment]) -> Iterator[Notice]:
        """Add the given files to `attachments`, then those that the question calls for."""
        text, files = question.text, self._context.project.files
        whole = list(question.given)
        given_paths = {file.real_path for file in whole}
        named = named_files(text, files, skip=given_paths) if self._aids.files else ()
        for found in chain(named, passages_and_schema(text, self._context, whole)):
            if isinstance(found, Notice):
                yield found
            else:
                whole.append(found)
        attachments += (part for file in whole for part in self._parts_to_send(file, text))

    def _parts_to_send(self, file: Attachment, question: str) -> list[Attachment]:
        """Return the file, or the definitions that the question names if the file is too long."""
        language = self._context.languages.of_file(file.name)
        if language and exceeds(file.text, self._window // 2) and language.editor:
            return language.editor.named_definitions(file, question) or [file]
        return [file]

    def _facts(self, question: Question) -> list[Fact]:
        docs = self._context.languages.main.docs
        facts = facts_for(question.text, docs) if self._aids.facts else []
        if question.background:
            facts += latest_versions(question.text, self._context.packages)
        return facts

    def _attached(self, attachment: Attachment) -> Attached:
        if attachment.real_path:
            self.sources.append(Source(attachment.name, attachment.name))
            self.readings.append(Reading(self.sources[-1], attachment.text))
        return Attached(attachment.name, len(attachment.text.splitlines()))

    def _grounded(self, facts: Iterable[Fact]) -> Iterator[Grounded]:
        for fact in facts:
            self.sources += filter(None, [fact.source])
            yield Grounded(fact.text)
