"""Cleans a provider's raw reply: separates reasoning and recovers calls written as text."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace

from agentcli.models.providers.base import (
    Piece,
    Pieces,
    Provider,
    ReplyStream,
    Request,
    Retraction,
    Text,
)
from agentcli.models.providers.call_syntax import unwrapped
from agentcli.models.providers.quoting import is_prose, may_do_harm, open_fence
from agentcli.models.providers.repetition import bounded_stream
from agentcli.models.providers.text_calls import CallFinder
from agentcli.models.providers.thinking import ThinkFilter


def clean_stream(provider: Provider, request: Request) -> ReplyStream:
    """Stream a reply, with reasoning and tool calls taken out of the answer's text."""
    thinking = ThinkFilter()
    finder = CallFinder(request.tools)
    prose: list[str] = []

    def without_calls(pieces: Iterable[Piece]) -> Iterator[Piece]:
        nonlocal finder
        for piece in pieces:
            if isinstance(piece, Retraction):
                finder = CallFinder(request.tools)
                prose.clear()
            if not isinstance(piece, Text):
                yield piece
            elif text := finder.feed(piece.text):
                prose.append(text)
                yield Text(text)

    with closing(Pieces(bounded_stream(provider, request))) as raw:
        for piece in raw:
            yield from without_calls(
                thinking.feed(piece.text) if isinstance(piece, Text) else [piece]
            )
    yield from without_calls(thinking.finish())
    reply = raw.reply
    rest, written_calls = finder.finish(strict=not reply.calls)
    calls = tuple(map(unwrapped, reply.calls)) or tuple(written_calls)
    if may_do_harm(reply.calls, request.tools) and (fence := _example_fence("".join(prose) + rest)):
        # The server took a call out of an example, so it goes back in.
        rest, calls = "\n".join([rest, *map(str, calls), fence]), ()
    if rest:
        yield Text(rest)
    return replace(
        reply,
        text=("".join(prose) + rest).lstrip("\n").rstrip(),
        calls=calls,
        thought=reply.thought or thinking.thought,
    )


def _example_fence(text: str) -> str:
    """Return the fence of a block that the text leaves open after some prose, or ""."""
    fence = open_fence(text)
    return fence[1] if fence and is_prose(text[: fence.start()]) else ""
