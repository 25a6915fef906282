"""Puts a question into the conversation, with the files, facts and lesson that it needs."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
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
from agentcli.agent.grounding import (
    Fact,
    facts_for,
    findings_in,
    findings_in_pasted,
    latest_versions,
)
from agentcli.agent.preparation import prepare_for_code, prepare_for_own_code
from agentcli.agent.question import Aids, Question
from agentcli.agent.surroundings import Surroundings, has_traceback
from agentcli.agent.tokens import exceeds
from agentcli.agent.tools.base import Context
from agentcli.agent.writer import Writer
from agentcli.base.messages import Attachment, Reading, Source
from agentcli.base.paths import holds_home

if TYPE_CHECKING:
    from agentcli.agent.trials import Trials

MIN_CODE_TOKENS, MAX_CODE_TOKENS = 500, 8000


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
        self._found: list[Attachment] = []  # the project's code that was looked up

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
        prepare_for_own_code(question, self._context, writer, attachments, bool(self._found))
        if trials and writer.rewrites_functions:
            trials.ask_for_rewrite()
            attachments = self._to_rewrite(attachments, question.text)
        yield from map(self._attached, attachments)
        facts = self._facts(question, attachments)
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
        elif writer.rewrites_functions:
            asked += f"\n{prompts.REWRITE_FUNCTIONS}"
        elif self._found and not self._context.may_edit:
            asked += f"\n{prompts.CITE_PLACES}"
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
        if self._aids.code and not holds_home(files.root):
            self._found = self._own_code(question, whole)
            attachments += self._found

    def _own_code(self, question: Question, attached: list[Attachment]) -> list[Attachment]:
        """Return the code that the question points to, unless an attached file has that name."""
        context, text = self._context, question.text
        tokens = min(max(self._window // 6, MIN_CODE_TOKENS), MAX_CODE_TOKENS)
        surroundings = Surroundings(context.project.files, tokens)
        language = context.languages.main
        function = language.tutor.function_in(text) if language.tutor else None
        is_new = function and not context.may_edit
        skipped = [*language.docs.names_in(text), *([function.name] if function and is_new else [])]
        found = [*surroundings.pointed_at(_pasted(question)), *surroundings.named(text, skipped)]
        if not (found or attached or is_new):
            found += surroundings.matching(text, is_for_edit=context.may_edit)
        whole = {file.real_path for file in attached}
        titles = {code.name.partition(" ")[2] for code in found if code.real_path in whole}
        return [code for code in found if code.name.partition(" ")[2] not in titles]

    def _parts_to_send(self, file: Attachment, question: str) -> list[Attachment]:
        """Return the file, or the definitions that the question names if the file is too long."""
        language = self._context.languages.of_file(file.name)
        if language and exceeds(file.text, self._window // 2) and language.editor:
            return language.editor.named_definitions(file, question) or [file]
        return [file]

    def _to_rewrite(self, attachments: list[Attachment], question: str) -> list[Attachment]:
        """Leave out what a small model would only copy: other functions, and docstrings."""
        if not (editor := self._context.languages.main.editor) or "doc" in question.lower():
            return attachments
        parts = (
            part
            for file in attachments
            for part in (file not in self._found and editor.named_definitions(file, question))
            or [file]
        )
        return [
            replace(part, text=editor.without_docs(part.text)) if part.real_path else part
            for part in parts
        ]

    def _facts(self, question: Question, attachments: list[Attachment]) -> list[Fact]:
        docs, facts = self._context.languages.main.docs, []
        if self._aids.facts:
            missing = docs.names_missing_in(_pasted(question))
            facts += facts_for(" ".join([*missing, question.text]), docs)
        if self._aids.facts and self._aids.verify and (attachments or "```" in question.text):
            is_failure = has_traceback(_pasted(question))
            files = [each for each in attachments if is_failure or each not in self._found]
            facts += findings_in(files, self._context.checker(), self._context.project.files)
            facts += findings_in_pasted(question.text, self._context.checker(question.text))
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


def _pasted(question: Question) -> str:
    """Return the question with the text that was piped in, where a traceback may be."""
    return "\n".join([question.text, *(each.text for each in question.given if not each.real_path)])
