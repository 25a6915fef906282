"""The last stop before any provider: no request passes it with a secret."""

from dataclasses import replace
from typing import Any

from agentcli.base.messages import Message, ToolCall
from agentcli.base.secrets import Redactor
from agentcli.models.providers.base import Provider, ReplyStream, Request


class MaskingProvider:
    """Wraps a provider. A reply's `verbatim` form is left alone, since it only goes back."""

    def __init__(self, provider: Provider, redactor: Redactor) -> None:
        self._provider = provider
        self._hide = redactor.remembering()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._provider, name)

    def stream(self, request: Request) -> ReplyStream:
        messages = tuple(map(self._message, request.messages))
        return self._provider.stream(replace(request, messages=messages))

    def _message(self, message: Message) -> Message:
        return replace(
            message,
            content=self._hide(message.role, message.content),
            calls=tuple(map(self._call, message.calls)),
            answers=message.answers and self._call(message.answers),
        )

    def _call(self, call: ToolCall) -> ToolCall:
        arguments = {
            name: self._hide("assistant", value) if isinstance(value, str) else value
            for name, value in call.arguments.items()
        }
        return replace(call, arguments=arguments)
