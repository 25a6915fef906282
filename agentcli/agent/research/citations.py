"""Corrects a report's citations, so that each names a source that was read, numbered from 1.

A small model often cites nothing, or a random number. So a statement whose words are mostly in
one source gets a citation of it, and a citation is removed if its source shares almost no words.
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
    """A report with corrected citations, and the sources that it cites."""

    text: str
    sources: tuple[Source, ...]  # [1] is the first
    dropped: int  # unsupported citations and unread URLs that were removed
    uncited: int  # paragraphs and list items left without a citation


class Citations:
    """Corrects the citations of one report. The writer saw the `readings` numbered from 1."""

    def __init__(self, readings: Sequence[Reading]) -> None:
        self._sources = dict(enumerate((reading.source for reading in readings), 1))
        self._words = dict(enumerate((stems(reading.text) for reading in readings), 1))
        texts = (f"{reading.source.location} {reading.text}" for reading in readings)
        self._known_urls = {url.rstrip("/") for url in urls_in(" ".join(texts))}
        self._numbers: dict[int, int] = {}  # the writer's number -> the report's number
        self._dropped = self._uncited = 0

    def settle(self, text: str) -> Cited:
        """Correct the citations. Lines keep their numbers, since the findings refer to them."""
        code_lines = {
            block.line + offset
            for block in code_blocks(text)
            for offset in range(len(block.code.splitlines()))
        }
        lines = _OWN_LIST.sub(lambda match: _blanked(match, code_lines), text).split("\n")
        lines = [
            line if number in code_lines else self._correct_line(line)
            for number, line in enumerate(lines, 1)
        ]
        sources = tuple(self._sources[number] for number in self._numbers)
        return Cited("\n".join(lines).rstrip(), sources, self._dropped, self._uncited)

    def _correct_line(self, line: str) -> str:
        """Return the line with its citations checked and renumbered, or a missing one added."""
        locations = (source.location for source in self._sources.values())
        if _LISTED_SOURCE.match(line) and any(location in line for location in locations):
            return ""
        parts = _CODE_SPAN.split(line)
        words = stems(_MARK.sub("", line))
        is_statement = len(words) >= MIN_STATEMENT_WORDS and not _NO_STATEMENT.match(line)
        cited: list[int] = []

        def renumbered(mark: re.Match[str]) -> str:
            claimed = _numbers_in(mark[1])
            statement_words = words if is_statement else None
            kept = [number for number in claimed if self._may_cite(number, statement_words)]
            self._dropped += len(claimed) - len(kept)
            cited.extend(kept)
            return self._marks(kept)

        parts[::2] = [self._without_unread_urls(_MARK.sub(renumbered, part)) for part in parts[::2]]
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
        """Return marks such as " [1][2]", numbering each source when it is first cited."""
        for number in numbers:
            self._numbers.setdefault(number, len(self._numbers) + 1)
        new = sorted({self._numbers[number] for number in numbers})
        return " " + "".join(f"[{number}]" for number in new) if new else ""

    def _without_unread_urls(self, text: str) -> str:
        unread = {url for url in urls_in(text) if url.rstrip("/") not in self._known_urls}
        self._dropped += len(unread)
        text = _LINK.sub(lambda link: link[1] if link[2] in unread else link[0], text)
        for url in sorted(unread, key=len, reverse=True):
            text = re.sub(rf"{re.escape(url)}(?![\w/-])", "(an address that was not read)", text)
        return text


def _blanked(own_list: re.Match[str], code_lines: set[int]) -> str:
    """Replace the writer's own list of sources with empty lines, unless it is in a code block."""
    is_code = own_list.string.count("\n", 0, own_list.start()) + 1 in code_lines
    return own_list[0] if is_code else "\n" * own_list[0].count("\n")


def _numbers_in(mark: str) -> list[int]:
    """Return the numbers in a citation mark: "1, 3-5" gives 1, 3, 4 and 5."""
    spans = ([int(digits) for digits in re.findall(r"\d+", part)] for part in mark.split(","))
    return list(dict.fromkeys(number for span in spans for number in range(span[0], span[-1] + 1)))
