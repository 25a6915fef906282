"""Making a report's citations true: each names a source that was read, and they count from 1.

A small model often cites nothing, or a number at random. So a statement whose words are mostly in
one source gets that source, and one that shares next to nothing with its source loses it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agentcli.base.markdown import code_blocks
from agentcli.base.messages import Reading, Source
from agentcli.sources.documents.words import stems
from agentcli.sources.web.pages import urls_in

SUPPORTED_SHARE = 0.6
UNSUPPORTED_SHARE = 0.2
MIN_STATEMENT_WORDS = 4

_CODE_SPAN = re.compile(r"(`[^`\n]*`|\b\w{1,80}[._]\w{1,80}\[\d+\])")  # or a bare sys.argv[1]
_NUMBERS = r"[1-9]\d?(?: ?[-\N{EN DASH},] ?[1-9]\d?){0,20}"
_MARK = re.compile(rf" ?\[(?:\^|[Ss]ources? )?({_NUMBERS})\](?:\([^()\s]*\))?")
_LINK = re.compile(r"\[([^\[\]\n]{0,300})\]\((https?://[^()\s]+)\)")
_NO_STATEMENT = re.compile(r"\s*(?:#|\||```|~~~|$)|.*:\W*$")
_OWN_LIST = re.compile(
    r"^[#*_ ]*(?:sources?|references?|citations?|bibliography)(?: used| cited)?[:*_ ]*\n"
    r"(?:[ \t]*(?:(?:[-*\[]|\d+\.|https?:).*)?(?:\n|\Z))*+",
    re.IGNORECASE | re.MULTILINE,
)
_LISTED_SOURCE = re.compile(r"\s*(?:[-*] )?\[\^?\d+\]:? ")


@dataclass(frozen=True)
class Cited:
    text: str
    sources: tuple[Source, ...]  # [1] is the first
    dropped: int  # citations and addresses that had no ground
    uncited: int  # paragraphs and items


class Citations:
    """The writer knew each of the `readings` by its position, from 1."""

    def __init__(self, readings: Sequence[Reading]) -> None:
        self._sources = dict(enumerate((reading.source for reading in readings), 1))
        self._words = dict(enumerate((stems(reading.text) for reading in readings), 1))
        texts = (f"{reading.source.location} {reading.text}" for reading in readings)
        self._known_urls = {url.rstrip("/") for url in urls_in(" ".join(texts))}
        self._numbers: dict[int, int] = {}  # from the writer's to the report's
        self._dropped = self._uncited = 0

    def settle(self, text: str) -> Cited:
        """Lines keep their numbers, since the findings of the check refer to them."""
        code = {
            block.line + offset
            for block in code_blocks(text)
            for offset in range(len(block.code.splitlines()))
        }
        lines = _OWN_LIST.sub(lambda it: _blanked(it, code), text).split("\n")
        lines = [it if at in code else self._line(it) for at, it in enumerate(lines, 1)]
        sources = tuple(self._sources[number] for number in self._numbers)
        return Cited("\n".join(lines).rstrip(), sources, self._dropped, self._uncited)

    def _line(self, line: str) -> str:
        if _LISTED_SOURCE.match(line) and any(it.location in line for it in self._sources.values()):
            return ""
        parts = _CODE_SPAN.split(line)
        words = stems(_MARK.sub("", line))
        is_statement = len(words) >= MIN_STATEMENT_WORDS and not _NO_STATEMENT.match(line)
        cited: list[int] = []

        def renumbered(mark: re.Match[str]) -> str:
            claimed = _numbers_in(mark[1])
            kept = [it for it in claimed if self._may_cite(it, words if is_statement else None)]
            self._dropped += len(claimed) - len(kept)
            cited.extend(kept)
            return self._marks(kept)

        parts[::2] = [self._without_unread_urls(_MARK.sub(renumbered, it)) for it in parts[::2]]
        line = "".join(parts)
        if cited or not is_statement:
            return line
        best = max(self._words, key=lambda number: len(words & self._words[number]))
        if len(words & self._words[best]) >= SUPPORTED_SHARE * len(words):
            return line.rstrip() + self._marks([best])
        self._uncited += 1
        return line

    def _may_cite(self, number: int, words: set[str] | None) -> bool:
        if number not in self._sources:
            return False
        return not words or len(words & self._words[number]) >= UNSUPPORTED_SHARE * len(words)

    def _marks(self, numbers: list[int]) -> str:
        new = sorted({self._numbers.setdefault(it, len(self._numbers) + 1) for it in numbers})
        return " " + "".join(f"[{number}]" for number in new) if new else ""

    def _without_unread_urls(self, text: str) -> str:
        unread = {url for url in urls_in(text) if url.rstrip("/") not in self._known_urls}
        self._dropped += len(unread)
        text = _LINK.sub(lambda link: link[1] if link[2] in unread else link[0], text)
        for url in sorted(unread, key=len, reverse=True):
            text = re.sub(rf"{re.escape(url)}(?![\w/-])", "(an address that was not read)", text)
        return text


def _blanked(own_list: re.Match[str], code: set[int]) -> str:
    """The writer's list of sources gives way to ours."""
    is_code = own_list.string.count("\n", 0, own_list.start()) + 1 in code
    return own_list[0] if is_code else "\n" * own_list[0].count("\n")


def _numbers_in(mark: str) -> list[int]:
    spans = ([int(it) for it in re.findall(r"\d+", part)] for part in mark.split(","))
    return list(dict.fromkeys(it for span in spans for it in range(span[0], span[-1] + 1)))
