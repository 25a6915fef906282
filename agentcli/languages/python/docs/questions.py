"""Reads a question for the function that it asks for, and for what that function must do."""

import builtins
import keyword
import re
from functools import lru_cache

from agentcli.base.markdown import FENCED, MAX_READ, prose_of

_CALL = re.compile(r"(?<![\w.])([A-Za-z_]\w*)\((?:[^()\n]|\([^()\n]*\)){0,200}+\)")
_PARAMETERS = re.compile(r"\((?:[*/]{0,2}(?:[A-Za-z_]\w*)?(?:\s*[:=,].*)?)\)")
_NAMED = re.compile(r"\b(?:function|helper|def) (?:called |named )`?([A-Za-z_]\w*)")
_ASKS = re.compile(
    r"\b(?:write|implement|define|create|make|give me|(?<!do i )needs?|want|like|fix)"
    r"(?: (?:me|an?|the|python|async|def|function|helper|called|named))* `?$",
    re.IGNORECASE,
)
# As in "pypdf: lock(path) returns ...", or at the very start.
_HEADING = re.compile(r"(?:\A\s*(?:[\w .-]{1,40}(?::|,| -) )?|\n|\. )`?\Z")
_DESCRIBES = re.compile(
    r"`?(?:[:,]| ?->| - | (?:should|must|returns?|takes?|gives?|turns?|gets?|\w+s)\b)"
)
_COMPLAINT = re.compile(r"\?(?:\s|$)|Error\b|\b(?:bug|hangs|crashes)\b")


@lru_cache(maxsize=4)
def requested_function(question: str) -> tuple[str, str]:
    """Return the name and the parameters of the function that a question asks for.

    Either is "" if the question does not give it. A call counts if a word such as "write" comes
    before it. Failing that, it may stand at the head of a plain description.
    """
    prose = prose_of(question)
    calls = [
        call
        for call in _CALL.finditer(prose)
        if not keyword.iskeyword(call[1]) and _PARAMETERS.fullmatch(prose, call.end(1), call.end())
    ]
    asked = [call for call in calls if _ASKS.search(_before(call))]
    described = [
        call
        for call in (() if _COMPLAINT.search(prose) else calls)
        if _HEADING.search(prose, 0, call.start())
        and _DESCRIBES.match(prose, call.end())
        and not (hasattr(builtins, call[1]) or call[0].endswith("()"))
    ]
    for call in [*asked, *described][:1]:
        return call[1], call[0].removeprefix(call[1])
    named = _NAMED.search(prose)
    return named[1] if named else "", ""


def _before(call: re.Match[str]) -> str:
    return call.string[max(call.start() - 60, 0) : call.start()]


def topic_of(question: str) -> str:
    """Return the words of a question that say what to do, without the user's own names."""
    question = question[:MAX_READ]
    name, parameters = requested_function(question)
    calls = " ".join(re.findall(r"\.(\w+)\(", " ".join(FENCED.findall(question))))
    prose = FENCED.sub(" ", question)
    if name and parameters:
        prose = prose.replace(name + parameters, name.replace("_", " "))
    return " ".join(f"{prose} {calls}".split()) or question
