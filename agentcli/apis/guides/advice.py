"""Reads what to write instead of a name, from messages, changelogs and migration guides."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from agentcli.apis.guides.roles import role_of
from agentcli.apis.markup.inline import plain
from agentcli.base.text import one_line

MAX_NOTES = 6
MAX_LINES = 5  # of one note
MAX_MENTIONS = 200  # that are read
_CHANGE = re.compile(
    r"remov|renam|replac|\bmov(?:ed|e)\b|dropp?|deprecat|no longer|instead|is now|becomes?|->|→|=>",
    re.IGNORECASE,
)
_LEADS = re.compile(
    r"\b(?:us(?:e|ing)|favou?r of|replaced? (?:\w+ )?(?:by|with)|renamed|moved|is now|prefer"
    r"|superseded|alias|switch|becomes?|declared as|mean|import|call|pass|set|to|with)\b"
    r"|->|→|=>|^\W*\|",
    re.IGNORECASE,
)
_ITEM = re.compile(r"\s*(?:[-*+|]|\d+\.|#+)\s|\s*\+[-=]|\s*$")
_BRACKETS = r"(?:\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\])"
_CODE = re.compile(
    r"`(?P<marked>[^`]{1,200})`"
    r"""|(?<!\w)(?P<quote>['"])(?P<quoted>(?![^'"]* \w+ \w)[\w$.][^'"]{0,120})(?P=quote)(?!\w)"""
    rf"|(?P<bare>\.?[A-Za-z_$][\w$]*(?:\.[A-Za-z_$][\w$]*|{_BRACKETS})*(?:=[\w.'\"-]*[\w'\"])?)"
)


class Note(NamedTuple):
    source: str
    text: str

    def __str__(self) -> str:
        return f'{self.source}: "{one_line(self.text, 300)}"'


class Snippet(NamedTuple):
    code: str
    is_advised: bool  # The words before it recommend it.
    is_first: bool = False  # No other code stands between the old name and it.


def notes_on(word: str, owner: str, texts: Mapping[str, str], origin: str) -> list[Note]:
    """Return the sentences and table rows that tell of a change of `word`, the likeliest first."""
    mention = _mention(word)
    is_plain = word.isalpha() and (word.islower() or len(word) < 3)
    as_code = re.compile(rf"[`.'\"]{re.escape(word)}\b|\b{re.escape(word)}[(=`]")
    found: dict[str, tuple[tuple[bool, ...], Note]] = {}
    for path, text in texts.items():
        role, lines = role_of(path), text.split("\n") if word in text else []
        numbers = [number for number, line in enumerate(lines) if mention.search(line)]
        for number in numbers[:MAX_MENTIONS]:
            said = plain(_passage(lines, number))
            has_owner, tells = owner.lower() in said.lower(), bool(_CHANGE.search(said))
            is_meant = not is_plain or (as_code.search(said) and (has_owner or role == "migration"))
            if is_meant and (tells or role == "migration" or (role == "changelog" and "|" in said)):
                advises = any(each.is_advised for each in snippets_in(said, word))
                note = Note(f"{origin}, {path}:{number + 1}", said)
                found.setdefault(said, ((advises, tells, has_owner, role != "guide"), note))
    ranked = sorted(found.values(), key=lambda each: each[0], reverse=True)
    return [note for _, note in ranked[:MAX_NOTES]]


def snippets_in(text: str, old: str) -> list[Snippet]:
    """Return the code in a text: first what follows its mention of `old`, and then the rest."""
    text = plain(text)
    start = mention.end() if old and (mention := _mention(old).search(text)) else 0
    pieces = list(_pieces(text))
    later = [it for it in pieces if it[0].start() >= start]
    found, end, is_first = [], start, True
    for match, code in later:
        between = text[end : match.start()]
        is_led = bool(_LEADS.search(between[-60:]))
        is_word = match["bare"] and code.isalpha() and code[1:] == code[1:].lower()
        if is_word and not (is_led and re.match(r" instead|\.?$", text[match.end() :])):
            continue
        found.append(Snippet(code, is_led and (is_first or bool(_CHANGE.search(text))), is_first))
        end, is_first = match.end(), False
    earlier = (code for match, code in pieces if match.end() < start and not match["bare"])
    found.sort(key=lambda snippet: not snippet.is_advised)
    return [*found, *(Snippet(code, False) for code in earlier)]


def _pieces(text: str) -> Iterator[tuple[re.Match[str], str]]:
    for match in _CODE.finditer(text):
        yield match, (match["marked"] or match["quoted"] or match["bare"]).strip()


def _mention(word: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w$]){re.escape(word)}(?![\w$])")


def _passage(lines: list[str], number: int) -> str:
    """Return the item, row or paragraph around a line."""
    first = last = number
    while first > max(number - 2, 0) and not _ITEM.match(lines[first]) and lines[first - 1].strip():
        first -= 1
    while last + 1 < min(number + MAX_LINES, len(lines)) and not _ITEM.match(lines[last + 1]):
        last += 1
    if re.search(r"\S {3,}\S", lines[number]):  # a row of a table without rules
        return re.sub(r"(?<=\S) {3,}(?=\S)", " | ", lines[number]).strip()
    return " ".join(" ".join(lines[first : last + 1]).split())[:1000]
