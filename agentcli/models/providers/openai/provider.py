"""Streaming chat with OpenAI, and with the servers that speak its API, such as llama.cpp."""

import re
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from typing import Any

from msgspec import Struct

from agentcli.base.config.load import Config
from agentcli.base.http import Http, RefusalError
from agentcli.models.families import family_of
from agentcli.models.profile import Profile, billions_of, build_profile
from agentcli.models.providers.base import MAX_REPLY_TOKENS, ReplyStream, Request
from agentcli.models.providers.endpoint import Endpoint, key_for
from agentcli.models.providers.openai import responses
from agentcli.models.providers.openai.messages import write_messages
from agentcli.models.providers.openai.stream import StreamChunk, read_reply
from agentcli.models.providers.planning import Plan, Planner
from agentcli.models.providers.prompted import with_readable_tools
from agentcli.models.providers.refusals import classify, rejects_tools
from agentcli.models.providers.survey import survey
from agentcli.models.providers.wire import function_tool

OFFICIAL_URL = "https://api.openai.com/v1"
OFFICIAL_WINDOW = 128_000
_PATH = "chat/completions"
_RAW_PATH = "completions"
_OUTPUT_CAP = re.compile(
    r"at most (\d{1,9}) completion tokens|range of max_tokens is \[1, (\d{1,9})"
)
_OPTIONAL_FIELD = re.compile(
    r"\b(?:temperature|top_p|stop|stream_options|include|response_format"
    r"|chat_template_kwargs|reasoning(?:_effort|_content|_details)?)\b"
)
_DEMANDED_FIELD = re.compile(
    r"reasoning_content(?=.*passed back)|(?<=Missing `)reasoning_content"
    r"|(?<=missing a )thought_signature"
)
_USES_TEMPLATES = ("llamacpp", "vllm")


class _Rendering(Struct):
    prompt: str


class OpenAIProvider:
    def __init__(self, http: Http, config: Config) -> None:
        self.settings = settings = config.provider
        address = (settings.base_url or OFFICIAL_URL).rstrip("/")
        url = _api_root(address)
        is_official = url == OFFICIAL_URL
        key = key_for(config, is_official)
        self._endpoint = Endpoint(http, url, key, key.as_bearer(), settings.timeout)
        server = survey(self._endpoint, config.model)
        self.model = server.model
        self.window = server.window_for(settings.context or (is_official and OFFICIAL_WINDOW))
        self.place = self._endpoint.place_of(self.model)
        self.wants_warm_up = not self.place and server.software == "llamacpp"
        self._server = server
        self._native_tools = settings.native_tools and server.takes_tools
        self._path = responses.PATH if address.endswith(f"/{responses.PATH}") else _PATH
        self._limit = MAX_REPLY_TOKENS
        self._limit_name = "max_completion_tokens" if is_official else "max_tokens"
        self._refused: set[str] = set()
        self._demanded: set[str] = set()
        self._family = family_of(self.model)
        self._planner = Planner(self._family, settings.temperature, bool(self._family.thinks))

    def models(self) -> list[str]:
        return self._server.models

    @cached_property
    def profile(self) -> Profile:
        return build_profile(
            self.settings,
            self._family,
            billions=billions_of(self.model, self._server.parameters),
            window=self.window,
            native_tools=self._native_tools,
            server_prefills=self._uses_templates,
            server_constrains=self._uses_templates,
            slots=self._server.slots,
        )

    def stream(self, request: Request) -> ReplyStream:
        readable = with_readable_tools(request, self._native_tools)
        plan = self._planner.plan(request)
        body = self._body(readable, plan)
        try:
            raw = self._raw_body(readable, plan)
            stream = self._read(_RAW_PATH if raw else self._path, raw or body, request.max_tokens)
            return (yield from self._planner.watch(stream))
        except RefusalError as error:
            if not self._adapt(error, body):
                raise classify(error) from None
        return (yield from self.stream(request))

    @property
    def _uses_templates(self) -> bool:
        return self._path == _PATH and self._server.software in _USES_TEMPLATES

    @property
    def _origin(self) -> str:
        return f"{self._endpoint.host} {self.model} {self._path}"

    def _read(self, path: str, body: dict[str, Any], max_tokens: int) -> ReplyStream:
        endpoint = self._endpoint
        if path != responses.PATH:
            with closing(endpoint.events(path, body, StreamChunk)) as chunks:
                return (yield from read_reply(chunks, endpoint.host, self._origin, max_tokens))
        with closing(endpoint.events(path, body, responses.ResponseEvent)) as events:
            return (
                yield from responses.read_response(events, endpoint.host, self._origin, max_tokens)
            )

    def _adapt(self, error: RefusalError, body: dict[str, Any]) -> bool:
        """Drop, add or change what the server's refusal names. Return whether to try again.

        Servers and models differ in what they accept, and say so only by refusing.
        """
        reason = error.reason
        if "tools" in body and rejects_tools(error):
            self._native_tools = False
            return True
        if "v1/responses" in reason and self._path == _PATH:
            can_skip_reasoning = "'none'" in reason and "reasoning_effort" not in self._refused
            if can_skip_reasoning and "reasoning_effort" not in body:
                self._demanded.add("reasoning_effort")
            else:
                self._path = responses.PATH
            return True
        if error.status not in (400, 422):
            return False
        if "max_tokens" in body and "Use 'max_completion_tokens'" in reason:
            self._limit_name = "max_completion_tokens"
            return True
        cap = _OUTPUT_CAP.search(reason)
        if cap and 0 < (limit := int(cap[1] or cap[2])) < body.get(self._limit_name, 0):
            self._limit = limit
            return True
        if demanded := set(_DEMANDED_FIELD.findall(reason)) - self._demanded:
            self._demanded |= demanded
            return True
        sent = {*body, *(name for message in body.get("messages", ()) for name in message)}
        refused = sent.intersection(_OPTIONAL_FIELD.findall(reason)) - self._refused
        self._refused |= refused
        return bool(refused)

    def _body(self, request: Request, plan: Plan) -> dict[str, Any]:
        limit = min(request.max_tokens, self._limit)
        body = self._common_body(plan)
        if self._path == _PATH:
            body |= self._chat_body(request, plan, limit)
        else:
            body |= responses.write_body(request, self._origin, limit)
        return {name: value for name, value in body.items() if name not in self._refused}

    def _common_body(self, plan: Plan) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self.model,
            "stream": True,
            "temperature": plan.sampling.temperature,
            "top_p": plan.sampling.top_p,
        }
        if self._uses_templates:  # Others refuse `top_k`, and have no penalty by default.
            body |= {"top_k": plan.sampling.top_k, "presence_penalty": 0.0}
        if plan.stops and self._path == _PATH:
            body["stop"] = list(plan.stops)
        return {name: value for name, value in body.items() if value is not None}

    def _chat_body(self, request: Request, plan: Plan, limit: int) -> dict[str, Any]:
        body: dict[str, Any] = {
            "messages": write_messages(
                request.messages, self._origin, self._demanded, self._refused
            ),
            "stream_options": {"include_usage": True},
            self._limit_name: limit,
        }
        if request.tools and request.may_call:
            body["tools"] = [function_tool(tool) for tool in request.tools]
            if "reasoning_effort" in self._demanded:
                body["reasoning_effort"] = "none"
        body |= self._thinking_fields(request, plan)
        if request.choices and self._uses_templates and self.profile.can_constrain:
            schema = {"name": "choice", "schema": _schema_of(request)}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        if request.prefill and self._server.software == "vllm":
            body |= {"continue_final_message": True, "add_generation_prompt": False}
        return body

    def _thinking_fields(self, request: Request, plan: Plan) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        if plan.level:
            fields["reasoning_effort"] = plan.level
            in_template: dict[str, Any] = dict(fields)
        elif plan.thinking_is_on and not (request.prefill or request.choices):
            return {}
        else:
            fields = {"reasoning_effort": "none"} if self._planner.has_thought else {}
            in_template = {"enable_thinking": False}
        # Some versions of these servers ignore `reasoning_effort`.
        return fields | ({"chat_template_kwargs": in_template} if self._uses_templates else {})

    def _raw_body(self, request: Request, plan: Plan) -> dict[str, Any] | None:
        """Return the request with a prompt that we end ourselves, or None if it must be a chat.

        llama.cpp's own prefill writes an empty thought in a form that the model has never seen.
        """
        if not (plan.is_raw and self._uses_templates and self._server.software == "llamacpp"):
            return None
        chat = self._body(replace(request.without_prefill(), choices=()), plan)
        url = f"{self._endpoint.url.removesuffix('/v1')}/apply-template"
        if not (rendering := self._endpoint.get(url, _Rendering, chat)):
            return None  # A proxy may not pass this page on.
        body = self._common_body(plan) | {
            "prompt": self._planner.raw_prompt(rendering.prompt, request, plan),
            "max_tokens": min(request.max_tokens, self._limit),
        }
        return body | ({"json_schema": _schema_of(request)} if request.choices else {})


def _schema_of(request: Request) -> dict[str, Any]:
    return {"type": "string", "enum": list(request.choices)}


def _api_root(address: str) -> str:
    """Return the API's root URL, given a bare host, the root or the full address of a request."""
    url = address.removesuffix(f"/{_PATH}").removesuffix(f"/{responses.PATH}")
    return url if url.count("/") > 2 else f"{url}/v1"
