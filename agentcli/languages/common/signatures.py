"""Finds the code in a question by its shape, whatever human language surrounds it."""

import re
from functools import lru_cache

from msgspec import Struct

from agentcli.base.markdown import MAX_READ, prose_of
from agentcli.base.regex import lazy_regex
from agentcli.base.text import UNSPACED

MAX_QUESTION_WORDS = 25
MAX_CALLS = 3
_NAME = r"[A-Za-z_$][\w$]*"
_LETTER = "A-Za-z0-9_$À-ɏ"  # Chinese and Japanese put no space before a name.
_CALL = lazy_regex(
    rf"(?<![.{_LETTER}])([a-z_$][{_LETTER}]*+)(\((?:[^()\n]|\([^()\n]*\)){{1,300}}+\))"
)
_PARAMETERS = lazy_regex(r"\((?:[*/]{0,2}|\.{3})(?:[^\W\d][\w$]*\??|(?=,))(?:\s*[:=,，].*)?\)")  # noqa: RUF001
_WORD_ENDING = lazy_regex(r"[a-z]+\(e?s\)|.*[À-ɏ].*\(\w\w?\)")  # as in "file(s)" or "usuário(a)"
_DEFINITION = lazy_regex(
    rf"^[ \t]*(?:(?:export|default|async|pub) )*"
    rf"(?:(?:def|function\*?|fn) ({_NAME}) ?[(<\[]|const ({_NAME}) = (?:async )?\(.*=>)",
    re.MULTILINE | re.ASCII,
)
_ERROR = lazy_regex(
    r"^(?!\s|(?:except|raise|class|from|import)\b).*\b[A-Z]\w*(?:Error|Exception)\b(?::|$| \[)"
    r'|^\s*File ".+", line \d|^\s+at .+:\d+:\d+'
    r"|^(?:Error:|error(?:\[E| TS)\d)|^\S+:\d+: ",
    re.MULTILINE,
)
_FRAME = lazy_regex(
    r'^(?:Traceback \(most.*| *File ".+", line \d.*(?:\n {4}.*)*| +at .+:\d+:\d+.*|\S+\.\w+:\d+)$',
    re.MULTILINE,
)
_MESSAGE = lazy_regex(r"[\w.]*(?:Error|Exception): | *[~^]+$")
_MAX_OUTPUT = 10 * MAX_READ


class Function(Struct, frozen=True):
    name: str
    parameters: str  # with their brackets

    @property
    def signature(self) -> str:
        return self.name + self.parameters


@lru_cache(maxsize=4)
def signature_in(question: str) -> Function | None:
    """Return the first name that the prose gives with its parameters, as in `slug(title, n=8)`."""
    prose = prose_of(question)
    if defined_in(prose) or has_error(prose):  # It has code without a fence, and so has calls.
        return None
    calls = (call for call in _CALL.finditer(prose) if not _WORD_ENDING.fullmatch(call[0]))
    return next(
        (Function(*call.groups()) for call in calls if _PARAMETERS.fullmatch(call[2])), None
    )


def defined_in(text: str) -> list[str]:
    """Return the functions that the code in a text defines, in a fence or not."""
    return list(dict.fromkeys(map("".join, _DEFINITION.findall(text[:_MAX_OUTPUT]))))


def defined_on_top(code: str) -> list[str]:
    """Return the functions that are neither methods nor inside others."""
    return defined_in(re.sub(r"(?m)^[ \t].*", "", code))


def is_compound(name: str) -> bool:
    """Return whether it is written as only code is, like `top_words` or `topWords`."""
    return bool(re.search(r"_|[a-z][A-Z]", name))


def has_error(output: str) -> bool:
    """Return whether a text holds an exception, a traceback or a compiler's error."""
    return any(_ERROR.search(line[:500]) for line in output[-_MAX_OUTPUT:].split("\n"))


def calls_in(question: str, name: str) -> list[str]:
    """Return the calls of a function with values, wherever a question has them."""
    arguments = r"\((?:[^()\n]|\((?:[^()\n]|\([^()\n]*+\))*+\))*+\)"
    start = rf"(?<![\w$.])(?<!def )(?<!function ){re.escape(name)}"
    calls = re.findall(start + arguments, question[:MAX_READ])
    has_value = re.compile(r"""[(,] *[-\d'"\[{]""").search
    return list(dict.fromkeys(filter(has_value, calls)))[:MAX_CALLS]


def without_errors(question: str) -> str:
    """Leave out tracebacks. Their paths and wrong names mislead a search, and a small model."""
    lines = _FRAME.sub("", question).split("\n")
    return "\n".join(line for line in lines if not _MESSAGE.match(line))


def is_task(question: str) -> bool:
    """Return whether it sets a task: it gives a signature or code, or tells a whole story."""
    unspaced = sum(map(len, re.findall(UNSPACED, question)))
    words = len(question.split()) + unspaced // 2  # About two characters make a word.
    has_code = signature_in(question) or defined_in(question) or "```" in question
    return bool(has_code) or words > MAX_QUESTION_WORDS
