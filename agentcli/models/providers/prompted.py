"""Describes tools in the prompt, with examples, for models without native tool calls."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from agentcli.base.messages import Message, ToolCall, ToolSpec
from agentcli.models.providers.base import Request

# A small model that sees only examples of calls uses a tool for everything.
# So one group of these direct answers follows each example call.
_DIRECT_ANSWERS = (
    [
        ("What is a set?", "A collection of distinct items."),
        ("todo.txt:\n```\nBuy milk\n```\n\nWhat is in todo.txt?", "It says to buy milk."),
    ],
    [("How do I join two lists?", "```python\njoined = first + second\n```")],
    [
        (
            "Using pathlib, write stem(path).",
            "```python\nfrom pathlib import Path\n\n"
            "def stem(path: Path) -> str:\n    return path.stem\n```",
        )
    ],
)


def with_readable_tools(request: Request, native: bool) -> Request:
    """Return the request with its tools, calls and results in a form that the model can read."""
    if not request.tools:  # Hide earlier calls, or the model would make more.
        chat = [message for message in request.messages if not (message.calls or message.answers)]
        return replace(request, messages=chat)
    if native:
        return request
    system, *rest = request.messages
    listing = "\n".join(f"{tool.signature}: {tool.description}" for tool in request.tools)
    instructions = (
        f"{system.content}\n\nTools:\n{listing}\n\n"
        "To use a tool, reply with only the Action line. To write or explain code, use no tool."
    )
    tools = {tool.name: tool for tool in request.tools}
    turns = [_as_text(message, tools) for message in chain(_examples(request.tools), rest)]
    return replace(request, messages=[Message("system", instructions), *turns], tools=())


def _examples(tools: Sequence[ToolSpec]) -> Iterator[Message]:
    shown = [(tool.name, tool.example) for tool in tools if tool.example]
    for use, direct in zip_longest(shown, _DIRECT_ANSWERS):
        if use:
            name, example = use
            yield Message("user", example.question)
            yield Message("assistant", "", (ToolCall(name, example.arguments),))
            yield Message("tool", example.result)
            yield Message("assistant", example.answer)
        for question, answer in direct or ():
            yield Message("user", question)
            yield Message("assistant", answer)


def _as_text(message: Message, tools: dict[str, ToolSpec]) -> Message:
    if message.role == "tool":
        return Message("user", f"Observation: {message.content}")
    actions = [f"Action: {call.name}({_format_arguments(call, tools)})" for call in message.calls]
    return Message(
        message.role, "\n".join(filter(None, [message.content, *actions])), images=message.images
    )


def _format_arguments(call: ToolCall, tools: dict[str, ToolSpec]) -> str:
    """Format a call's arguments, by position where that is unambiguous.

    Positional arguments are shorter, and small models copy them best.
    """
    parameters = tools[call.name].parameters if call.name in tools else ()
    order = [parameter.name for parameter in parameters]
    by_position = list(call.arguments) == order[: len(call.arguments)]
    return ", ".join(
        ("" if by_position else f"{name}=") + json.dumps(value, ensure_ascii=False)
        for name, value in call.arguments.items()
    )
