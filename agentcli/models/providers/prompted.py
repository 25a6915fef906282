"""Tools for models without native calls: described in the prompt, and shown in use."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from agentcli.base.messages import Message, ToolCall, ToolSpec
from agentcli.models.providers.base import Request

# Shown only calls, a small model calls a tool for everything. A group follows each call.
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
    """The request, with its tools, calls and results in a form that the model can read."""
    if not request.tools:  # Shown earlier calls, it would make more.
        talk = [it for it in request.messages if not (it.calls or it.answers)]
        return replace(request, messages=talk)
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
    actions = [f"Action: {call.name}({_arguments(call, tools)})" for call in message.calls]
    return Message(message.role, "\n".join(filter(None, [message.content, *actions])))


def _arguments(call: ToolCall, tools: dict[str, ToolSpec]) -> str:
    """By position where that is unambiguous: it is shorter, and small models copy it best."""
    order = [each.name for each in tools[call.name].parameters] if call.name in tools else []
    by_position = list(call.arguments) == order[: len(call.arguments)]
    return ", ".join(
        ("" if by_position else f"{name}=") + json.dumps(value, ensure_ascii=False)
        for name, value in call.arguments.items()
    )
