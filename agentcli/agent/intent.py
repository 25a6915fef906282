"""Tells a request for code from other questions, since a small model needs other help with it."""

import re
from dataclasses import dataclass

from agentcli.base.language_names import LANGUAGES
from agentcli.base.markdown import prose_of
from agentcli.languages.protocol import Function, Language

# Only a few words may describe the thing asked for: "a Dockerfile for my script" is no script.
_ASKS_FOR_CODE = re.compile(
    r"\b(?:write|implement|generate|give|show|create|make|need|want)(?: me)?(?: an?| some| the)?"
    r"(?: (?!(?:to|for|my|our|this|that|of)\b)[\w+#.-]+){0,3}?"
    r" (?:function|class|script|code|snippet|program|decorator|helper|one-liner)\b",
    re.IGNORECASE,
)
_ASKS_HOW = re.compile(r"\bhow (?:do|can|to|would|should)\b|\bway to\b", re.IGNORECASE)
_ASKS_ABOUT = re.compile(
    r"(?:^|[.?!:]\s+)(?:why|what|what's|where|when|which|who|does|did|is|are|explain|describe"
    r"|review|compare|summari[sz]e|look up|find|search)\b[^.?!\n]*?\w\(",
    re.IGNORECASE,
)
_ASKS_FOR_FACTS = re.compile(
    r"(?:^|[.?!:,]\s+)(?:why|what|what's|where|when|which|who|does|did|is|are|should|tell|explain"
    r"|describe|review|compare|summari[sz]e|look|search|check)\b"
    r"|\b(?:versions?|install\w*|upgrad\w+|licen[cs]e|vs|versus|docs)\b|\w\(|^\S*$",
    re.IGNORECASE,
)
_WANTS_WORDS = re.compile(
    r"\b(?:explain|explanation|why|describe|walk me|examples?|usage|tests?|install)\b",
    re.IGNORECASE,
)
_OTHER_LANGUAGE = re.compile(
    r"(?<!\w)(?:(?i:javascript|typescript|node\.?js|rust|golang|java|kotlin|swift|ruby|php|perl|lua"
    r"|haskell|scala|bash|powershell|react|vue|c\+\+|c#)|JS|TS"
    r"|(?i:in (?:c|go|r|js|ts|sql)|an? (?:c|go|r|js|ts|sql|shell|sh) (?:function|script|program)))"
    r"(?![\w+#])"
)
# An address alone may be only a sample value.
_POINTS_OUTSIDE = re.compile(
    r"\b(?:read|see|at|per|from|docs|fetch|follow\w*|according to):? <?https?://"
    r"|\b(?:latest|newest) (?:version|release)\b|\b(?:search|look up) (?:the|for|online)\b"
    r"|\b(?:this|my|our|the) (?:project|repo|repository|codebase|code base)\b"
    r"|\b\w+\.(?:py|tsx?|rs)\b",
    re.IGNORECASE,
)

_CLAUSE_START = r"(?:^|[.!?:,;]\s+|\b(?:please|and|then|now|just|only|you)\s+)"
_PLAIN_ORDER = re.compile(
    rf"{_CLAUSE_START}(?:fix|correct|repair|change|add|update|refactor|replace|remove|implement)\b",
    re.IGNORECASE | re.MULTILINE,
)
# These may also ask for words, as in "make a list" or "give an example".
_LIKELY_ORDER = re.compile(
    rf"{_CLAUSE_START}(?:make|give|let|use|rewrite|simplify|drop|handle|support|allow|raise|return"
    r"|convert|switch|extend|improve|optimi[sz]e|speed|stop|prevent|validate) (?!(?:me|us|an?) )"
    r"|(?<!\bI )(?<!\bwe )\b(?:should|must)\b(?! (?:I|we)\b)",
    re.IGNORECASE | re.MULTILINE,
)
_ASKS_FOR_WORDS = re.compile(
    r"(?:^|[.!?]\s+)(?:which|where|is|are|should)\b"
    rf"|{_CLAUSE_START}(?:why|what|how|does|would|show|tell|walk|review|compare)\b"
    r"|\b(?:expla\w+|describe|summar\w+|suggest\w*|sketch|overview|understand|pseudo\w*|an example"
    r"|illustrat\w+|teach|sense of|for me|in words)\b",
    re.IGNORECASE | re.MULTILINE,
)
_BAN = r"(?:\bnot|n't|\bnever|\bno|\bwithout)(?: \w+){0,2} (?:chang|edit|modif|touch|writ|appl)\w*"
_BANS_SOMETHING = re.compile(rf"{_BAN}|\bleave\b|\bread.only\b|\bdry.run\b", re.IGNORECASE)
_BANS_ALL = re.compile(
    rf"{_BAN}(?: (?:any|the|my|a))?(?: ?(?:anything|it|files?|code|source|yet))?\s*(?:[.,;!]|$)",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(frozen=True)
class Intent:
    """What a question is after."""

    wants_code: bool = False
    asks_how: bool = False
    function: Function | None = None  # the one that the code must define
    fence: str = ""  # how the answer opens, if it is to be one block of code and no more
    may_need_tools: bool = True
    is_task: bool = False  # on a library, though no word says so: "tinydb upsert by email"


def orders_change(question: str) -> bool:
    """Return whether the question plainly tells the model to change code, and asks nothing else."""
    prose = prose_of(question).strip()
    is_unclear = _ASKS_FOR_WORDS.search(prose) or _BANS_SOMETHING.search(prose)
    return bool(_PLAIN_ORDER.search(prose) or _LIKELY_ORDER.search(prose)) and not is_unclear


def wants_no_change(question: str) -> bool:
    """Return whether the question forbids a change, or asks for nothing but words."""
    prose = prose_of(question).strip()
    is_doubtful = _ASKS_FOR_WORDS.search(prose) or _BANS_SOMETHING.search(prose)
    return bool(_BANS_ALL.search(prose) or (is_doubtful and not _PLAIN_ORDER.search(prose)))


def _language_meant(words: str) -> str | None:
    """Return the language in "TS" or "a js function". React is JavaScript too."""
    known = LANGUAGES | {"react": "javascript", "vue": "javascript"}
    return next(filter(None, map(known.get, re.split(r"[ .]", words.lower()))), None)


def intent_of(question: str, background: str, language: Language) -> Intent:
    """`background` holds the questions before this one, which may have set the language."""
    prose = prose_of(question).strip()
    name = next((name for name in language.names if name in prose.lower()), language.names[0])
    names_language = name in prose.lower() or language.docs.packages_in(prose)
    mentioned = _OTHER_LANGUAGE.findall(prose if names_language else f"{background} {prose}")
    is_foreign = any(_language_meant(words) not in language.names for words in mentioned)
    if not language.tutor or is_foreign:
        return Intent(wants_code=bool(_ASKS_FOR_CODE.search(prose)))
    asks_how = bool(_ASKS_HOW.search(prose))
    function = None if _ASKS_ABOUT.search(prose) else language.tutor.function_in(question)
    if not (function or _ASKS_FOR_CODE.search(prose)):
        is_about_names = _ASKS_FOR_FACTS.search(prose) or language.docs.names_in(prose)
        is_task = not is_about_names and bool(language.docs.packages_in(prose))
        points_outside = bool(_POINTS_OUTSIDE.search(prose))
        return Intent(asks_how=asks_how, may_need_tools=points_outside, is_task=is_task)
    is_in_language = function or names_language
    fence = f"```{name}\n" if is_in_language and not _WANTS_WORDS.search(prose) else ""
    return Intent(True, asks_how, function, fence, bool(_POINTS_OUTSIDE.search(prose)))
