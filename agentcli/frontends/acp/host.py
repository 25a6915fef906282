"""An editor as the agent's host. What a terminal would print becomes a message there."""

import asyncio
import re
from collections.abc import Coroutine, Sequence
from itertools import count
from typing import Any, TextIO, TypeVar, cast

from acp import Client, schema

from agentcli.agent import events
from agentcli.agent.host import Permission
from agentcli.agent.prompts import attachment
from agentcli.agent.tools.spellings import in_our_words
from agentcli.base.secrets import starred
from agentcli.base.text import one_line, printable
from agentcli.frontends.acp.main_thread import Cancelled
from agentcli.frontends.ui.host import TerminalHost
from agentcli.frontends.ui.screen import Span
from agentcli.models.providers.base import Retraction, Text, Thinking
from agentcli.project.editing.saved import FileEdit

T = TypeVar("T")
MAX_SHOWN_RESULT = 4000  # characters
_KINDS: dict[str, Any] = {
    **dict.fromkeys(("read_file", "read_skill", "git"), "read"),
    **dict.fromkeys(("edit_file", "write_file", "replace_all"), "edit"),
    **dict.fromkeys(("search_files", "search_docs", "search_local_docs", "web_search"), "search"),
    **dict.fromkeys(("run_command", "run_outside"), "execute"),
    "delete_file": "delete",
    "move_file": "move",
    "fetch_url": "fetch",
}
_YES_OR_NO = [
    schema.PermissionOption(option_id="once", name="Allow", kind="allow_once"),
    schema.PermissionOption(option_id="no", name="Reject", kind="reject_once"),
]
_LASTING = [
    schema.PermissionOption(
        option_id="conversation", name="For this conversation", kind="allow_always"
    ),
    schema.PermissionOption(option_id="always", name="Always", kind="allow_always"),
]
_MARKUP = re.compile(r"[\\`*_<>\[\]]")


class EditorHost(TerminalHost):
    def __init__(self, client: Client, loop: asyncio.AbstractEventLoop, offline: bool) -> None:
        super().__init__(offline=offline)
        self.session_id = ""
        self._client = client
        self._loop = loop
        self._ids = map(str, count(1))
        self._call_id = ""  # of the call that is running
        self._output_so_far = self._text = self._sent = ""
        self._early: list[Any] = []  # from before the editor knew the session

    @property
    def can_ask(self) -> bool:
        return bool(self.session_id)

    def emit(self, event: events.Event) -> None:
        match event:
            case Text(text):  # Code is held back, since it may be repaired.
                self._text += text
                self._send_text(self._text.partition("```")[0].rstrip("`").strip())
            case events.Revised(text):
                self._text = text
            case Retraction():
                self._text = ""
            case Thinking(text):
                self.update(schema.AgentThoughtChunk(content=text_block(text)))
            case events.Said(message) if message.calls:
                self.finish_text(message.content)
            case events.ToolStarted(call):
                self._start(str(call), _KINDS.get(in_our_words(call).name, "other"))
            case events.Output(text) if self._call_id:
                self._output_so_far = (self._output_so_far + text)[-MAX_SHOWN_RESULT:]
                self._progress_of_call("in_progress", self._output_so_far)
            case events.Step(_, result, ok) if self._call_id:
                self._progress_of_call("completed" if ok else "failed", result[:MAX_SHOWN_RESULT])
                self._call_id = ""
            case events.Notice(text):
                self.notice(text)

    def finish_text(self, text: str) -> None:
        """A message cannot be taken back, so one that has changed is sent again, whole."""
        is_continued = text.strip().startswith(self._sent)
        self.say(text.strip().removeprefix(self._sent) if is_continued else f"\n\n{text}")
        self._text = self._sent = ""

    def end_turn(self) -> None:
        if self._call_id:
            self._progress_of_call("failed", "Stopped.")
        self._call_id = self._text = self._sent = ""

    def say(self, text: str) -> None:
        if text:
            self.update(schema.AgentMessageChunk(content=text_block(text)))

    def update(self, update: Any) -> None:
        self._early.append(update)
        while self.session_id and self._early:
            self._wait(self._client.session_update(self.session_id, self._early.pop(0)))

    def approve(self, question: str, command: str = "", edits: Sequence[FileEdit] = ()) -> bool:
        content = [*map(_diff_of, edits), *([_code_block(command)] if command else [])]
        return self._request(question, "edit" if edits else "other", content, _YES_OR_NO) == "once"

    def ask_user(self, question: str) -> bool:
        return self.approve(question)

    def permit(self, command: str) -> Permission:
        title, options = "Run this outside the sandbox?", [*_YES_OR_NO, *_LASTING]
        return cast(Permission, self._request(title, "execute", [_code_block(command)], options))

    def read_line(self, question: str) -> None:
        """The protocol has no such question, and standard input is the editor's."""

    def verbatim(self, spans: list[Span], is_result: bool) -> None:
        self.say("\n" + attachment("", _plain(spans).strip("\n")).removeprefix(":") + "\n")

    def _write(self, stream: TextIO, spans: Sequence[Span], may_wrap: bool = True) -> None:
        if line := _plain(spans).strip():
            self.say("\n\n" + _MARKUP.sub(r"\\\g<0>", line))

    def _send_text(self, text: str) -> None:
        if text.startswith(self._sent):
            self.say(text.removeprefix(self._sent))
            self._sent = text

    def _start(self, title: str, kind: Any) -> None:
        self._call_id, self._output_so_far = next(self._ids), ""
        title = one_line(title, 120)
        self.update(
            schema.ToolCallStart(
                tool_call_id=self._call_id, title=title, kind=kind, status="in_progress"
            )
        )

    def _progress_of_call(self, status: Any, text: str) -> None:
        content: list[Any] = [_code_block(text)]
        self.update(
            schema.ToolCallProgress(tool_call_id=self._call_id, status=status, content=content)
        )

    def _request(
        self, title: str, kind: Any, content: list[Any], options: list[schema.PermissionOption]
    ) -> str:
        """Return the option that the user has chosen. A cancelled question stops the turn."""
        if not self.can_ask:
            return "no"
        call_id = self._call_id or next(self._ids)
        if not self._call_id:
            self.update(schema.ToolCallStart(tool_call_id=call_id, title=title, kind=kind))
        call = schema.ToolCallUpdate(tool_call_id=call_id, title=title, kind=kind, content=content)
        reply = self._wait(self._client.request_permission(self.session_id, call, options))
        chosen = getattr(reply.outcome, "option_id", None)
        if not self._call_id:
            status: Any = "completed" if chosen == "once" else "failed"
            self.update(schema.ToolCallProgress(tool_call_id=call_id, status=status))
        if chosen is None:
            raise Cancelled
        return chosen if any(option.option_id == chosen for option in options) else "no"

    def _wait(self, call: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(call, self._loop).result()


def text_block(text: str) -> schema.TextContentBlock:
    return schema.TextContentBlock(text=printable(text))


def _code_block(text: str) -> schema.ContentToolCallContent:
    return schema.ContentToolCallContent(
        content=text_block(attachment("", text).removeprefix(":\n"))
    )


def _diff_of(edit: FileEdit) -> schema.FileEditToolCallContent:
    old, new = (
        f"[{len(file.content.data):,} bytes]" if file.is_binary else starred(file.text)
        for file in (edit.before, edit.after)
    )
    old_text = None if edit.before.data is None else old
    return schema.FileEditToolCallContent(
        path=str(edit.before.path), old_text=old_text, new_text=new
    )


def _plain(spans: Sequence[Span]) -> str:
    return "".join(span if isinstance(span, str) else span[0] for span in spans)
