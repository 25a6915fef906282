"""Cuts what was read down to the parts that are relevant to the question."""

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
    """Return one reading for each source, in the order of reading, cut to fit `tokens` together.

    If there are too many sources, the least relevant are dropped.
    """
    asked, merged = stems(question), _merged(readings)
    count = max(1, min(MAX_SOURCES, tokens // MIN_TOKENS_EACH))
    ranked = sorted(merged, key=lambda reading: len(asked & stems(reading.text)), reverse=True)
    kept = ranked[:count]
    texts = {}
    for index, reading in enumerate(sorted(kept, key=lambda reading: len(reading.text))):
        share = min(tokens // (len(kept) - index), MAX_TOKENS_EACH)
        texts[reading.source] = _best_parts(reading.text, asked, share)
        tokens -= count_tokens(texts[reading.source])
    return [
        Reading(reading.source, texts[reading.source])
        for reading in merged
        if reading.source in texts
    ]


def _merged(readings: Iterable[Reading]) -> list[Reading]:
    """Join the readings that come from the same location."""
    by_location: dict[str, Reading] = {}
    for reading in readings:
        text = printable(reading.text)
        first = by_location.setdefault(reading.source.location, Reading(reading.source, text))
        if text not in first.text:
            by_location[reading.source.location] = Reading(first.source, f"{first.text}\n\n{text}")
    return list(by_location.values())


def _best_parts(text: str, asked: set[str], tokens: int) -> str:
    """Return the parts of the text that best match the `asked` words, within `tokens`."""
    if not exceeds(text, tokens):
        return text
    parts = [f"{chunk.heading}\n{chunk.text}".lstrip() for chunk in chunks_of(markdown(text))]
    words = [asked & stems(part) for part in parts]
    # A word that is all over the page says little about any part of it.
    weights = {word: 1 / max(sum(word in part_words for part_words in words), 1) for word in asked}
    scores = [sum(weights[word] for word in part_words) for part_words in words]
    ranked = sorted(range(len(parts)), key=lambda index: -scores[index])
    chosen: dict[int, str] = {}
    for index in ranked:
        if chosen and (not words[index] or exceeds(parts[index], tokens)):
            break
        chosen[index] = excerpt(parts[index], tokens).text
        tokens -= count_tokens(chosen[index])
    return "\n\n".join(chosen[index] for index in sorted(chosen))
