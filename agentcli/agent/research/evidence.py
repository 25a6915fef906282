"""Cutting what was read down to the parts that bear on the question."""

from collections.abc import Iterable

from agentcli.agent.tokens import count_tokens, exceeds, excerpt
from agentcli.base.messages import Reading
from agentcli.base.text import printable
from agentcli.sources.documents.chunks import chunks_of
from agentcli.sources.documents.formats.lines import markdown
from agentcli.sources.documents.words import stems

MAX_SOURCES = 12
MAX_TOKENS_EACH = 1500
MIN_TOKENS_EACH = 150


def evidence(readings: Iterable[Reading], question: str, tokens: int) -> list[Reading]:
    """One for each source, in the order of reading. If they are too many, the least apt go."""
    asked, merged = stems(question), _merged(readings)
    count = max(1, min(MAX_SOURCES, tokens // MIN_TOKENS_EACH))
    kept = sorted(merged, key=lambda it: len(asked & stems(it.text)), reverse=True)[:count]
    texts = {}
    for done, reading in enumerate(sorted(kept, key=lambda it: len(it.text))):
        share = min(tokens // (len(kept) - done), MAX_TOKENS_EACH)
        texts[reading.source] = _best_parts(reading.text, asked, share)
        tokens -= count_tokens(texts[reading.source])
    return [Reading(it.source, texts[it.source]) for it in merged if it.source in texts]


def _merged(readings: Iterable[Reading]) -> list[Reading]:
    by_place: dict[str, Reading] = {}
    for reading in readings:
        text = printable(reading.text)
        first = by_place.setdefault(reading.source.location, Reading(reading.source, text))
        if text not in first.text:
            by_place[reading.source.location] = Reading(first.source, f"{first.text}\n\n{text}")
    return list(by_place.values())


def _best_parts(text: str, asked: set[str], tokens: int) -> str:
    if not exceeds(text, tokens):
        return text
    parts = [f"{chunk.heading}\n{chunk.text}".lstrip() for chunk in chunks_of(markdown(text))]
    words = [asked & stems(part) for part in parts]
    # A word that is all over the page says little about any part of it.
    weights = {word: 1 / max(sum(word in each for each in words), 1) for word in asked}
    ranked = sorted(range(len(parts)), key=lambda at: -sum(weights[word] for word in words[at]))
    chosen: dict[int, str] = {}
    for at in ranked:
        if chosen and (not words[at] or exceeds(parts[at], tokens)):
            break
        chosen[at] = excerpt(parts[at], tokens).text
        tokens -= count_tokens(chosen[at])
    return "\n\n".join(chosen[at] for at in sorted(chosen))
