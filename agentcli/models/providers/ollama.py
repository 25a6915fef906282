"""Streaming chat through Ollama's native API."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

from msgspec import Struct, field

from agentcli.base.config import schema
from agentcli.base.errors import ServiceError, UsageError
from agentcli.base.feedback import Feedback
from agentcli.base.http import CutOffError, RefusalError, remote_host
from agentcli.base.messages import Message, ToolCall, Usage, Verbatim
from agentcli.models.families import family_of
from agentcli.models.profile import Profile, build_profile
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
from agentcli.models.providers.planning import Plan, Planner
from agentcli.models.providers.prompted import with_readable_tools
from agentcli.models.providers.refusals import classify, rejects_tools
from agentcli.models.providers.wire import function_tool, kept_blocks
from agentcli.models.setup.api import Ollama
from agentcli.models.setup.models import Model
from agentcli.models.setup.window import choose_window

SHORTEST_CALL_TOKENS = 10
REPEATED_TOKENS = 25
# Ollama's renderers write these first. It drops them from a chat, but not from a raw prompt.
_START_TOKEN = re.compile(
    r"\A(?:<BOS_TOKEN>|<\|begin_of_text\|>|<\|startoftext\|>|<.begin▁of▁sentence.>|.\|EOS\|.)"
)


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


class _Rendering(Struct):
    rendered_template: str = ""


class _Line(Struct):
    response: str = ""  # in place of `message`, for a raw prompt
    rendering: _Rendering = field(default_factory=_Rendering, name="_debug_info")
    message: _Delta = field(default_factory=_Delta)
    done: bool = False
    done_reason: str = ""
    prompt_eval_count: int = 0
    eval_count: int = 0


class OllamaProvider:
    def __init__(
        self, ollama: Ollama, model: Model, settings: schema.ProviderSettings, feedback: Feedback
    ) -> None:
        if not model.can("completion"):
            raise UsageError(f"{model.name} cannot chat.", "Choose a chat model with --model.")
        self.model = model.name
        self.window = choose_window(ollama, model, settings.context, feedback)
        self.place = "Ollama's cloud" if model.is_cloud else remote_host(ollama.url)
        self.settings = settings
        self.wants_warm_up = not model.is_cloud
        self._ollama = ollama
        self._model = model
        self._origin = f"ollama {model.tag}"
        self._native_tools = settings.native_tools and model.can("tools")
        self._family = family_of(model.name, model.architecture)
        thinks = model.can("thinking") and self._family.thinks is not False
        self._planner = Planner(self._family, settings.temperature, thinks)

    def models(self) -> list[str]:
        return [entry.name for entry in self._ollama.installed()]

    @cached_property
    def profile(self) -> Profile:
        return build_profile(
            self.settings,
            self._family,
            billions=self._model.billions,
            window=self.window,
            native_tools=self._native_tools,
            server_prefills=not self._model.is_cloud,
            server_constrains=not self._model.is_cloud,
            can_see=self._model.can("vision"),
        )

    def stream(self, request: Request) -> ReplyStream:
        try:
            reply = yield from self._read(request)
            if not (self._native_tools and request.tools and _has_lost_call(reply)):
                return reply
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
        thinking: list[str] = []
        characters_left = request.max_tokens * MAX_CHARACTERS_PER_TOKEN
        with closing(self._lines(request)) as lines, _unless_stuck(text, thinking):
            for line in lines:
                delta = _Delta(line.response) if line.response else line.message
                if delta.thinking:
                    thinking.append(delta.thinking)
                    yield Thinking(delta.thinking)
                if delta.content:
                    text.append(delta.content)
                    yield Text(delta.content)
                calls += map(_read_call, delta.tool_calls or [])
                if line.done:
                    kept = Verbatim(self._origin, ({"thinking": "".join(thinking)},))
                    return Reply(
                        "".join(text),
                        tuple(calls),
                        Usage(line.prompt_eval_count, line.eval_count),
                        hit_limit=line.done_reason == "length",
                        thought=bool(thinking),
                        verbatim=kept if thinking and calls else None,
                    )
                characters_left -= 1 + len(delta.content or "") + len(delta.thinking or "")
                if characters_left < 0:
                    break
        if _is_stuck(text):
            return Reply("".join(text), is_runaway=True)
        if _is_stuck(thinking) and not text:
            return Reply(thought=True)
        raise BrokenReplyError("Ollama's reply never came to an end.", "Try again.")

    def _lines(self, request: Request) -> Generator[_Line]:
        plan = self._planner.plan(request)
        body = self._body(request, plan)
        # Templates close an unfinished message, trim it, or put the wrong things before it.
        has_images = any(message.images for message in request.messages)  # No raw prompt has them.
        if (
            plan.is_raw
            and not has_images
            and (rendered := self._rendered(request.without_prefill(), plan))
        ):
            plain = {key: body[key] for key in body.keys() - {"messages", "tools"}}
            prompt = self._planner.raw_prompt(rendered, request, plan)
            raw = plain | {"prompt": prompt, "raw": True}
            if self._model.can("thinking"):
                raw["think"] = False  # It changes no raw prompt, only how Ollama reads the reply.
            return self._ollama.stream("generate", raw, _Line)
        return self._ollama.stream("chat", body, _Line)

    def _rendered(self, request: Request, plan: Plan) -> str:
        """Return the prompt that Ollama makes of the request, or "" if it does not tell."""
        if self._model.is_cloud:
            return ""
        # The other options must be the usual ones, or Ollama would load the model again.
        body = self._body(replace(request, max_tokens=1, choices=()), plan)
        lines = self._ollama.stream("chat", body | {"_debug_render_only": True}, _Line)
        with closing(lines):
            prompt = next(lines, _Line()).rendering.rendered_template
        return _START_TOKEN.sub("", prompt) if self._model.adds_start_token else prompt

    def _body(self, request: Request, plan: Plan) -> dict[str, Any]:
        request = with_readable_tools(request, self._native_tools)
        body: dict[str, Any] = {
            "model": self._model.tag,
            "messages": [self._message(message) for message in request.messages],
            "stream": True,
            "truncate": False,
            "options": self._options(request, plan),
        }
        if request.choices and self.profile.can_constrain:
            body["format"] = {"type": "string", "enum": list(request.choices)}
        if request.tools and request.may_call:
            body["tools"] = [function_tool(tool) for tool in request.tools]
        if self._model.can("thinking") and (plan.level or not plan.thinking_is_on):
            body["think"] = plan.level or False
        return body

    def _message(self, message: Message) -> dict[str, Any]:
        """Another model may have seen the images of an earlier turn."""
        images = [image.base64 for image in message.images if self._model.can("vision")]
        return _write_message(message, self._origin) | ({"images": images} if images else {})

    def _options(self, request: Request, plan: Plan) -> dict[str, Any]:
        options = {name: it for name, it in asdict(plan.sampling).items() if it is not None}
        options |= {"num_ctx": self.window, "num_predict": request.max_tokens}
        # Code repeats itself on purpose, and the default penalties for that garble it.
        options["presence_penalty"] = 0.0
        if not re.search(r"^repeat_penalty\s", self._model.info.parameters, re.MULTILINE):
            options["repeat_penalty"] = 1.0
        if plan.stops:
            # These replace the model's own, which it may need to end its turn.
            own = re.findall(r'^stop\s+"(.+)"$', self._model.info.parameters, re.MULTILINE)
            options["stop"] = [*plan.stops, *own]
        return options


def _is_stuck(tokens: list[str]) -> bool:
    """Ollama breaks off a reply that repeats one token. Asking again would give the same."""
    end = tokens[-REPEATED_TOKENS:]
    return len(end) == REPEATED_TOKENS and len(set(map(str.strip, end))) == 1


@contextmanager
def _unless_stuck(text: list[str], thinking: list[str]) -> Iterator[None]:
    """Some versions give an error then, and others only end the stream."""
    try:
        yield
    except ServiceError:
        if not _is_stuck(text or thinking):
            raise


def _has_lost_call(reply: Reply) -> bool:
    """Ollama drops a call that it cannot parse, and only the count of tokens shows it."""
    is_empty = not (reply.text or reply.calls or reply.thought)
    return is_empty and reply.usage.completion_tokens >= SHORTEST_CALL_TOKENS


def _read_call(call: _Call) -> ToolCall:
    return ToolCall(call.function.name, as_arguments(call.function.arguments), call.id)


def _write_message(message: Message, origin: str) -> dict[str, Any]:
    wire: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.calls:
        for block in kept_blocks(message, origin):  # The reasoning must go back with its call.
            wire |= block
        wire["tool_calls"] = [
            {"id": call.id, "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.calls
        ]
    if message.answers:
        wire |= {"tool_name": message.answers.name, "tool_call_id": message.answers.id}
    return wire
