"""Prints events as JSON, one a line, for `agent ask --events`. Scripts rely on these names."""

from typing import Any

from agentcli.agent import events
from agentcli.frontends.ui.answer_json import run_json, step_json
from agentcli.frontends.ui.host import TerminalHost
from agentcli.languages.trial import Trial
from agentcli.models.providers.base import Retraction, Searched, Text, Thinking

_OF_TEXTS: dict[type, str] = {
    Text: "text",
    Thinking: "thinking",
    events.Revised: "revised",
    events.Output: "output",
    events.Notice: "notice",
}


class EventHost(TerminalHost):
    def emit(self, event: events.Event) -> None:
        if fields := _as_json(event):
            self.json(fields, indent=None)


def _as_json(event: events.Event) -> dict[str, Any] | None:
    if kind := _OF_TEXTS.get(type(event)):
        return {"type": kind, "text": getattr(event, "text", "")}
    match event:
        case Retraction():
            return {"type": "revised", "text": ""}
        case events.Running(what):
            return {"type": "status", "text": what}
        case events.Attached(name):
            return {"type": "attached", "name": name}
        case events.ToolStarted(call):
            return {"type": "call", "tool": call.name, "arguments": call.arguments}
        case events.Step() | Searched():
            return {"type": "step"} | step_json(event)
        case Trial():
            return {"type": "run"} | run_json(event)
    return None
