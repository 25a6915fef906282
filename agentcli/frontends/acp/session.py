"""One conversation of an editor."""

from base64 import b64decode
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from acp import schema

from agentcli.agent.question import Question
from agentcli.base.errors import UsageError
from agentcli.base.images import image_of
from agentcli.base.messages import Attachment
from agentcli.base.paths import relative_name
from agentcli.base.text import check_size, printable
from agentcli.frontends.acp.host import EditorHost, text_block
from agentcli.frontends.conversation import Conversation
from agentcli.frontends.ui.answer_verdict import show_verdict
from agentcli.frontends.ui.review import Review
from agentcli.project.editing.saved import FileEdit

_MODES = [
    schema.SessionMode(id="ask", name="Ask", description="Answers, and changes no file"),
    schema.SessionMode(id="plan", name="Plan", description="Only reads, and gives a plan"),
    schema.SessionMode(id="edit", name="Edit", description="Changes files, if you approve"),
]


class _EditorReview(Review):
    """The editor shows the diff with its question."""

    def _show(self, edits: Sequence[FileEdit], will_ask: bool) -> None:
        pass

    def _ask(self, edits: Sequence[FileEdit], question: str) -> Sequence[FileEdit]:
        assert isinstance(self._screen, EditorHost)
        return edits if self._screen.approve(question, edits=edits) else ()


class EditorSession(Conversation):
    screen: EditorHost

    @property
    def modes(self) -> schema.SessionModeState:
        abilities = self.setup.abilities
        current = "plan" if abilities.plan else "edit" if abilities.edit else "ask"
        return schema.SessionModeState(current_mode_id=current, available_modes=_MODES)

    def switch_to(self, mode: str) -> None:
        if mode not in (each.id for each in _MODES):
            raise UsageError(f"There is no mode {mode}.", "Give ask, plan or edit.")
        self.set_abilities(replace(self.setup.abilities, edit=mode == "edit", plan=mode == "plan"))

    def replay(self) -> None:
        for turn in self.chat.session.turns:
            self.screen.update(schema.UserMessageChunk(content=text_block(turn.requests)))
            self.screen.say(turn.answer)

    def ask(self, blocks: Sequence[Any]) -> schema.PromptResponse:
        question = replace(self._question(blocks), verify=not self.options.no_verify)
        try:
            answer = self.chat.ask(question)
            self.screen.finish_text(answer.text)
            show_verdict(self.screen, answer, verbose=False)
            self.offer_edits(answer, _EditorReview(self.screen, is_result=False))
        finally:
            self.screen.end_turn()
        if answer.wants_editing:
            self.screen.detail("To let the model change files, choose the mode Edit.")
        return schema.PromptResponse(stop_reason="max_tokens" if answer.is_cut else "end_turn")

    def _question(self, blocks: Sequence[Any]) -> Question:
        """A linked file is named in the question, so the usual rules say whether it is read."""
        words, given, images = [], [], []
        for block in blocks:
            match block:
                case schema.TextContentBlock():
                    words.append(block.text)
                case schema.ResourceContentBlock():
                    words.append(f"`{self._name_of(block.uri)}`")
                case schema.ImageContentBlock():
                    images.append(image_of(b64decode(block.data + "=="), "The image"))
                case schema.EmbeddedResourceContentBlock(
                    resource=schema.TextResourceContents() as it
                ):
                    check_size(len(it.text), name := self._name_of(it.uri))
                    given.append(Attachment(name, printable(it.text), str(self.folder / name)))
                case _:
                    raise UsageError("Only text and images can be sent.")
        if not (text := printable(" ".join(words)).strip()):
            raise UsageError("There is no question.")
        return Question(text, given, images=images)

    def _name_of(self, uri: str) -> str:
        parts = urlsplit(uri)
        is_file = parts.scheme == "file"
        return relative_name(Path(url2pathname(parts.path)), self.folder) if is_file else uri
