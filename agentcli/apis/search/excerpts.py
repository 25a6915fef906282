"""Picks the few sentences of a text that bear on a question."""

import re
from collections.abc import Iterator, Sequence

from agentcli.apis.markup.block import Block
from agentcli.apis.markup.inline import plain
from agentcli.apis.search.terms import Terms
from agentcli.base.text import one_line

MAX_PARAGRAPHS = 3
MAX_LENGTH = 400  # of one paragraph
MAX_ROUGH_LENGTH = 220
NAME_WORTH = 0.3  # as a share of the question
LEAST_GAIN = 0.2
_BREAK = re.compile(r"\n\n|\n(?= *(?::param |@param |\w+(?: \(.*\))?: ))")  # or before a parameter
_SENTENCE_END = re.compile(r"(?<=[a-z`)][.!?]) (?=[A-Z`])")


def excerpt(blocks: Sequence[Block], terms: Terms) -> list[str]:
    """Return the first paragraph, and those others that add the most words of the question."""
    paragraphs = list(_paragraphs(blocks))
    chosen = set(paragraphs[:1])
    for _ in range(MAX_PARAGRAPHS - 1):
        known = " ".join(chosen)
        gains = {each: _gain(each, known, terms) for each in paragraphs if each not in chosen}
        best = max(gains, key=gains.__getitem__, default="")
        chosen |= {best} if gains.get(best, 0) > LEAST_GAIN else set()
    return [_shortened(each, terms) for each in dict.fromkeys(paragraphs) if each in chosen]


def rough_excerpt(text: str, terms: Terms) -> str:
    """Return the start and the best part of a text that has not been parsed. It is for ranking."""
    paragraphs = [each for each in _BREAK.split(text) if each.strip()[:3] not in ("", ".. ", "!!!")]
    best = max(paragraphs, key=terms.share_in, default="")
    parts = (" ".join(plain(each).split()) for each in dict.fromkeys([*paragraphs[:1], best]))
    return " ".join(_shortened(each, terms, MAX_ROUGH_LENGTH) for each in parts)


def _gain(paragraph: str, known: str, terms: Terms) -> float:
    new = terms.share_in(f"{known} {paragraph}") - terms.share_in(known)
    is_first_name = bool(terms) and _names_something(paragraph) and not _names_something(known)
    return new + terms.share_in(paragraph) + NAME_WORTH * is_first_name


def _paragraphs(blocks: Sequence[Block]) -> Iterator[str]:
    """Yield the prose. A parameter's name is joined to what is said under it."""
    lead = ""
    for block, following in zip(blocks, [*blocks[1:], Block("")], strict=False):
        if block.is_code or block.text.startswith("$ "):
            continue
        if following.depth > block.depth and not following.is_code and len(block.text) < 80:
            lead = "" if block.text.endswith(":") else f"{block.text}: "
        elif (lead + block.text).count(" ") > 1 or not blocks[1:]:
            yield lead + block.text.removeprefix("- ")
            lead = ""


def _shortened(paragraph: str, terms: Terms, length: int = MAX_LENGTH) -> str:
    """Keep the sentences with the question's words, and those that name something to use."""
    if len(paragraph) <= length:
        return paragraph
    sentences = _SENTENCE_END.split(paragraph)
    worth = {each: terms.share_in(each) + NAME_WORTH * _names_something(each) for each in sentences}
    worth[sentences[0]] += 1 if re.match(r"[\w.]+: ", paragraph) else NAME_WORTH / 2
    kept: list[str] = []
    for sentence in sorted(worth, key=lambda each: -worth[each]):
        kept += [sentence] if not kept or sum(map(len, [*kept, sentence])) < length else []
    return one_line(" ".join(each for each in worth if each in kept), length + 100)


def _names_something(text: str) -> bool:
    return "`" in text
