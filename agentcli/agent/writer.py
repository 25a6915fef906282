"""Has the model write parts of an answer again, with help put exactly where it goes on.

A small model overlooks advice in the conversation, but follows a comment just above its next line.
Such a comment is only ever in the prompt, and never in the answer.
"""

import re
import textwrap
from collections.abc import Generator, Sequence
from dataclasses import dataclass

from agentcli.agent import prompts
from agentcli.agent.events import Event, Grounded, Revised
from agentcli.agent.replies import NoUsableReplyError, Replies
from agentcli.agent.teaching import Teacher
from agentcli.apis.entry import Entry
from agentcli.base.markdown import main_code
from agentcli.base.messages import Message
from agentcli.check.findings import Finding
from agentcli.languages.protocol import Function

_START_OF_LINE = re.compile(r"[ \t]+[A-Za-z_]\w*(?: =(?!=))?")


@dataclass
class Writer:
    """Each method that writes returns the whole new answer, or "" if the model gives none."""

    replies: Replies
    teacher: Teacher | None = None
    function: Function | None = None  # the one that the answer must define
    rewrites_functions: bool = False  # It edits files by answering with their functions.

    @property
    def is_code_only(self) -> bool:
        return bool(self.replies.opening)

    def lacking(self, answer: str) -> str:
        """Return the name of the function that was asked for, if the answer's code lacks it."""
        name = self.function.name if self.function else ""
        definition = rf"\b(?:def|class|function\*?|const|let) {re.escape(name)}\b|^\s*{name} ?="
        return "" if re.search(definition, main_code(answer), re.MULTILINE) else name

    def tidied(self, answer: str) -> str:
        if not (self.teacher and self.is_code_only):
            return answer
        return self.teacher.with_needed_imports(answer)

    def from_line(
        self, answer: str, line: int, comment: str, begun: str = ""
    ) -> Generator[Event, None, str]:
        """Write the answer again from a line on, under a comment. `begun` starts that line."""
        lines = answer.split("\n")
        kept, old = "".join(f"{text}\n" for text in lines[: line - 1]), lines[line - 1]
        comment = textwrap.indent(comment, old[: len(old) - len(old.lstrip())])
        if not begun and (start := _START_OF_LINE.match(old)):
            begun = start[0]  # Else the model may go on with the comment.
        return (yield from self._after(kept, comment, begun))

    def after_failure(self, answer: str, line: int, failure: str) -> Generator[Event, None, str]:
        """Write the answer again from the line that failed, with the error above it."""
        told = prompts.raised(answer.split("\n")[line - 1], failure)
        comment = self.teacher.comment(told) if self.teacher else ""
        return (yield from self.from_line(answer, line, comment))

    def with_chosen_name(
        self, answer: str, error: Finding, apis: Sequence[Entry]
    ) -> Generator[Event, None, str]:
        """Make the model choose a real member for an invented one, and go on from there."""
        owner, _, wrong = error.name.rpartition(".")
        members = {
            api.name.rpartition(".")[2]: api for api in apis if api.name.rpartition(".")[0] == owner
        }
        line = answer.split("\n")[error.line - 1]
        before, after = line[: error.span.column], line[error.span.column :]
        if not (self.teacher and members and before.endswith(".") and after.startswith(wrong)):
            return ""
        asked = prompts.choose_member(error.message, members)
        turns = Message("assistant", answer), Message("user", asked)
        if not (chosen := self.replies.choose(turns, list(members))):
            return ""
        comment = self.teacher.comment(error.message, [members[chosen]])
        return (yield from self.from_line(answer, error.line, comment, before + chosen))

    def after_lesson(self, teacher: Teacher) -> Generator[Event, None, str]:
        """Give the lesson that was held back, and have the answer written from the start."""
        lesson = teacher.lesson(self.replies)
        yield from (Grounded(fact.text) for fact in teacher.facts)
        self.replies.reword_question(
            lambda question: prompts.with_lesson(f"{question} {prompts.STEP_BY_STEP}", lesson)
        )
        return (yield from self._after(self.replies.opening, "", teacher.first_words()))

    def anew(self, turn: int) -> Generator[Event, None, str]:
        """Write another answer from the start. Each turn shows other APIs that may serve."""
        self.replies.must_vary = True
        opening, teacher = self.replies.opening, self.teacher
        apis = teacher.further_apis(turn) if teacher and opening else []
        comment = teacher.comment(prompts.MAY_HELP, apis) if teacher and apis else ""
        # After the comment, the model must start on the code, or it would go on with the list.
        return (yield from self._after(opening, comment and f"{comment}\n", ""))

    def _after(self, kept: str, comment: str, begun: str) -> Generator[Event, None, str]:
        yield Revised(kept + begun)
        try:
            text = yield from self.replies.rewrite(kept + comment + begun, ())
        except NoUsableReplyError:
            return ""
        text = text.replace(comment, "", 1)
        written = text.removeprefix(kept + begun).partition("```")[0] if kept else text
        return text if written.strip() or not text.startswith(kept + begun) else ""
