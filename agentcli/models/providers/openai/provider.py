"""Streaming chat through /v1/chat/completions: llama.cpp, LM Studio, vLLM, Ollama and OpenAI."""

import json
import re
from collections.abc import Iterable
from contextlib import closing
from typing import Any

from agentcli.base.config.load import Config
from agentcli.base.http import Http, RefusalError
from agentcli.base.messages import Message
from agentcli.models.providers.base import ReplyStream, Request
from agentcli.models.providers.endpoint import Endpoint, key_for
from agentcli.models.providers.openai.stream import StreamChunk, read_reply
from agentcli.models.providers.prompted import with_readable_tools
from agentcli.models.providers.refusals import classify, rejects_tools
from agentcli.models.providers.survey import survey
from agentcli.models.providers.wire import MAX_REPLY_TOKENS, function_tool, with_usable_ids

OFFICIAL_URL = "https://api.openai.com/v1"
OFFICIAL_WINDOW = 128_000
_PATH = "chat/completions"
_OUTPUT_CAP = re.compile(r"at most (\d{1,9}) completion tokens")
_OPTIONAL_FIELDS = ("temperature", "reasoning_effort", "stream_options")


class OpenAIProvider:
    def __init__(self, http: Http, config: Config) -> None:
        settings = config.provider
        url = _api_root(settings.base_url or OFFICIAL_URL)
        is_official = url == OFFICIAL_URL
        key = key_for(config, is_official)
        self._endpoint = Endpoint(http, url, key, key.as_bearer(), settings.timeout)
        server = survey(self._endpoint, config.model)
        self.model = server.model
        self.window = server.window_for(settings.context or (is_official and OFFICIAL_WINDOW))
        self.place = self._endpoint.place_of(self.model)
        self.can_continue = server.software in ("llamacpp", "vllm")
        self.wants_warm_up = not self.place and server.software == "llamacpp"
        self._server = server
        self._native_tools = settings.native_tools and server.takes_tools
        self._temperature = settings.temperature
        self._limit = MAX_REPLY_TOKENS
        self._limit_name = "max_completion_tokens" if is_official else "max_tokens"
        self._refused: set[str] = set()
        self._has_thought = False

    def models(self) -> list[str]:
        return self._server.models

    def stream(self, request: Request) -> ReplyStream:
        body = self._body(request)
        try:
            with closing(self._endpoint.events(_PATH, body, StreamChunk)) as chunks:
                reply = yield from read_reply(chunks, self._endpoint.host, request.max_tokens)
        except RefusalError as error:
            if not self._adapt(error, body):
                raise classify(error) from None
            return (yield from self.stream(request))
        self._has_thought |= reply.thought
        return reply

    def _adapt(self, error: RefusalError, body: dict[str, Any]) -> bool:
        """Drop or change the option that the server refused. Return whether to try again.

        Servers and models differ in what they accept, and say so only by refusing.
        """
        if "tools" in body and rejects_tools(error):
            self._native_tools = False
            return True
        if error.status not in (400, 422):
            return False
        if "max_tokens" in body and "Use 'max_completion_tokens'" in error.reason:
            self._limit_name = "max_completion_tokens"
            return True
        cap = _OUTPUT_CAP.search(error.reason)
        if cap and 0 < int(cap[1]) < body[self._limit_name]:
            self._limit = int(cap[1])
            return True
        refused = {name for name in _OPTIONAL_FIELDS if name in body and name in error.reason}
        self._refused |= refused
        return bool(refused)

    def _body(self, request: Request) -> dict[str, Any]:
        request = with_readable_tools(request, self._native_tools)
        body: dict[str, Any] = {
            "model": self.model,
            "messages": _write_messages(with_usable_ids(request.messages)),
            "stream": True,
            "stream_options": {"include_usage": True},
            "temperature": request.temperature(self._temperature),
            self._limit_name: min(request.max_tokens, self._limit),
        }
        if request.tools and request.may_call:
            body["tools"] = [function_tool(tool) for tool in request.tools]
        if self._has_thought and not request.may_think:
            body["reasoning_effort"] = "none"
        if request.messages[-1].role == "assistant" and self._server.software == "vllm":
            body |= {"continue_final_message": True, "add_generation_prompt": False}
        return {name: value for name, value in body.items() if name not in self._refused}


def _api_root(base_url: str) -> str:
    """Return the API's root URL, given a bare host, the root or the full chat address."""
    url = base_url.rstrip("/").removesuffix(f"/{_PATH}")
    return url if url.count("/") > 2 else f"{url}/v1"


def _write_messages(messages: Iterable[Message]) -> list[dict[str, Any]]:
    written: list[dict[str, Any]] = []
    for message in messages:
        if written and message.role == written[-1]["role"] == "user":
            # Some templates need the roles to alternate.
            written[-1]["content"] += f"\n\n{message.content}"
            continue
        written.append({"role": message.role, "content": message.content})
        if message.calls:
            written[-1]["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": json.dumps(call.arguments)},
                }
                for call in message.calls
            ]
        if message.answers:
            written[-1]["tool_call_id"] = message.answers.id
    return written
