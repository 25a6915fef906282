"""Streaming chat through Ollama's native /api/chat."""

import re
from contextlib import closing
from typing import Any

from msgspec import Struct, field

from agentcli.base.config import schema
from agentcli.base.errors import UsageError
from agentcli.base.http import CutOffError, RefusalError, remote_host
from agentcli.base.messages import Message, ToolCall, Usage
from agentcli.models.providers.base import (
    MAX_CHARACTERS_PER_TOKEN,
    BrokenReplyError,
    Reply,
    ReplyStream,
    Request,
    Text,
    Thinking,
)
from agentcli.models.providers.call_syntax import as_arguments
from agentcli.models.providers.prompted import with_readable_tools
from agentcli.models.providers.refusals import classify, rejects_tools
from agentcli.models.providers.wire import function_tool
from agentcli.models.setup.api import Ollama
from agentcli.models.setup.models import Model

DEFAULT_WINDOW = 8192
KEEP_ALIVE = "30m"


class _Function(Struct):
    name: str = ""
    arguments: Any = None


class _Call(Struct):
    function: _Function
    id: str = ""


class _Delta(Struct):
    content: str | None = None
    thinking: str | None = None
    tool_calls: list[_Call] | None = None


class _Line(Struct):
    message: _Delta = field(default_factory=_Delta)
    done: bool = False
    done_reason: str = ""
    prompt_eval_count: int = 0
    eval_count: int = 0


class OllamaProvider:
    def __init__(self, ollama: Ollama, model: Model, settings: schema.ProviderSettings) -> None:
        if not model.can("completion"):
            raise UsageError(f"{model.name} cannot chat.", "Choose a chat model with --model.")
        self.model = model.name
        self.window = window_for(model, settings)
        self.place = "Ollama's cloud" if model.is_cloud else remote_host(ollama.url)
        self.can_continue = True
        self.wants_warm_up = not model.is_cloud
        self._ollama = ollama
        self._model = model
        self._temperature = settings.temperature
        self._native_tools = settings.native_tools and model.can("tools")

    def models(self) -> list[str]:
        return [entry.name for entry in self._ollama.installed()]

    def stream(self, request: Request) -> ReplyStream:
        try:
            return (yield from self._read(request))
        except CutOffError as error:
            raise BrokenReplyError(error.message, error.hint) from error
        except RefusalError as error:
            if not (self._native_tools and rejects_tools(error)):
                raise classify(error) from None
        self._native_tools = False
        return (yield from self.stream(request))

    def _read(self, request: Request) -> ReplyStream:
        text: list[str] = []
        calls: list[ToolCall] = []
        thought = False
        characters_left = request.max_tokens * MAX_CHARACTERS_PER_TOKEN
        with closing(self._ollama.stream("chat", self._body(request), _Line)) as lines:
            for line in lines:
                delta = line.message
                if delta.thinking:
                    thought = True
                    yield Thinking(delta.thinking)
                if delta.content:
                    text.append(delta.content)
                    yield Text(delta.content)
                calls += map(_read_call, delta.tool_calls or [])
                if line.done:
                    usage = Usage(line.prompt_eval_count, line.eval_count)
                    hit_limit = line.done_reason == "length"
                    return Reply("".join(text), tuple(calls), usage, hit_limit, thought)
                characters_left -= 1 + len(delta.content or "") + len(delta.thinking or "")
                if characters_left < 0:
                    break
        raise BrokenReplyError("Ollama's reply never came to an end.", "Try again.")

    def _body(self, request: Request) -> dict[str, Any]:
        request = with_readable_tools(request, self._native_tools)
        body: dict[str, Any] = {
            "model": self._model.tag,
            "messages": [_write_message(message) for message in request.messages],
            "stream": True,
            "truncate": False,
            "shift": False,
            "keep_alive": KEEP_ALIVE,
            "options": {
                "num_ctx": self.window,
                "num_predict": request.max_tokens,
                "temperature": request.temperature(self._temperature),
            },
        }
        if request.tools and request.may_call:
            body["tools"] = [function_tool(tool) for tool in request.tools]
        if self._model.can("thinking") and not request.may_think:
            body["think"] = False
        return body


def window_for(model: Model, settings: schema.ProviderSettings) -> int:
    """Return the context window to use with this model, in tokens.

    Ollama silently caps the window at the trained length, so we must as well.
    """
    in_modelfile = re.search(r"^num_ctx\s+([1-9]\d{0,9})", model.info.parameters, re.MULTILINE)
    wanted = settings.context or (int(in_modelfile[1]) if in_modelfile else DEFAULT_WINDOW)
    facts = model.info.model_info or {}
    trained = facts.get(f"{facts.get('general.architecture')}.context_length")
    return min(wanted, trained) if isinstance(trained, int) and trained > 0 else wanted


def _read_call(call: _Call) -> ToolCall:
    return ToolCall(call.function.name, as_arguments(call.function.arguments), call.id)


def _write_message(message: Message) -> dict[str, Any]:
    wire: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.calls:
        wire["tool_calls"] = [
            {"id": call.id, "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.calls
        ]
    if message.answers:
        wire |= {"tool_name": message.answers.name, "tool_call_id": message.answers.id}
    return wire
