"""Asks a question and shows its answer in a terminal. `agent ask` and the REPL share this."""

import sys
from contextlib import nullcontext
from dataclasses import replace
from typing import Literal

from agentcli.agent.answer import Answer
from agentcli.agent.question import Question
from agentcli.agent.sessions.turn import Turn
from agentcli.base.markdown import main_code
from agentcli.frontends.conversation import Conversation
from agentcli.frontends.ui.answer_json import answer_json
from agentcli.frontends.ui.review import Review
from agentcli.frontends.ui.transcript import Transcript
from agentcli.frontends.wiring.abilities import Abilities

# `turn` is `text` for the REPL, with a short footer.
Style = Literal["text", "code", "json", "events", "turn"]


class Dialogue(Conversation):
    def ask(
        self, question: Question, style: Style, review: Review, replaces: Turn | None = None
    ) -> Answer:
        """Show the answer and its verdict, and offer its edits. A comment is the next question."""
        session = self.chat.session
        while True:
            answer = self._show_answer(question, style, replaces)
            self.offer_edits(answer, review)
            if review.comment:
                question, replaces = Question(review.comment), None
            elif answer.wants_editing and self._turns_editing_on(style):
                question, replaces = self.chat.again(session.turns[-1])
            else:
                break
        if style in ("json", "events"):
            fields = answer_json(answer, session.id if session.is_saved else None, review.written)
            if style == "json":
                self.screen.json(fields)
            else:
                self.screen.json({"type": "result"} | fields, indent=None)
        return answer

    def _show_answer(self, question: Question, style: Style, replaces: Turn | None) -> Answer:
        screen, verbose = self.screen, self.options.verbose
        streams = sys.stdout.isatty() and style in ("text", "turn")
        may_change = not self.options.no_verify or self.setup.abilities != Abilities()
        transcript = Transcript(
            screen, self.folder, stream=streams, holds_code=may_change, verbose=verbose
        )
        # In a pipeline, the keys may be another program's.
        keys = screen.keyboard.listening() if streams or style == "turn" else nullcontext()
        with keys, screen.showing(transcript):
            answer = self.chat.ask(replace(question, verify=not self.options.no_verify), replaces)
        if not streams and style not in ("json", "events"):
            screen.result(self._only_code(answer.text) if style == "code" else answer.text)
        transcript.footer(answer, brief=style == "turn" and not verbose)
        return answer

    def _turns_editing_on(self, style: Style) -> bool:
        """--yes does not answer this, since it would also approve the edits."""
        screen = self.screen
        if style in ("text", "turn") and screen.ask_user("Editing is off. Turn it on, and go on?"):
            self.set_abilities(replace(self.setup.abilities, edit=True))
            return True
        way = "type /edit" if style == "turn" else "give --edit"
        screen.detail(f"· To let the model change files, {way}.")
        return False

    def _only_code(self, answer: str) -> str:
        if code := main_code(answer):
            return code
        self.screen.notice("The answer has no code block, so this is all of it.")
        return answer
