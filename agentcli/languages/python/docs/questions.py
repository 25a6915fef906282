"""Reads a question for the function that it asks for, and for what that function must do."""

import builtins
import keyword
import re

MAX_READ = 4000  # characters
_PARAMETER = r"\*{0,2}[A-Za-z_]\w*(?: ?: ?[\w.\[\]| ]+?)?(?: ?= ?[^,()\n]{1,40})?"
_SIGNATURE = re.compile(rf"(?<![\w.])([A-Za-z_]\w*)\(((?:{_PARAMETER}(?:, ?{_PARAMETER})*)?)\)")
_NAMED = re.compile(r"\b(?:function|helper|def) (?:called |named )`?([A-Za-z_]\w*)")
_FENCED = re.compile(r"^```.*?(?:^```|\Z)", re.MULTILINE | re.DOTALL)
_ASKS = re.compile(
    r"\b(?:write|implement|define|create|add|make|give me|need|needs|want|like|fix|function|helper)"
    r"(?: (?:me|a|an|the|python))* `?$",
    re.IGNORECASE,
)
_USES = re.compile(r"\b(?:use|uses|using|call|calls|calling|of|when|but|and) `?$", re.IGNORECASE)
_DESCRIBES = re.compile(
    r"`?(?::| ?->| [-\u2013\u2014] | (?:that|which|should|must|returns?|takes?|gives?)\b)"
)


def requested_function(question: str) -> tuple[str, str]:
    """Return the name and the parameters of the function that a question asks for.

    Either is "" if the question does not give it. A call counts if a word such as "write" comes
    before it, if a description follows it, or if it follows a heading.
    """
    prose = _FENCED.sub("", question[:MAX_READ])
    for found in _SIGNATURE.finditer(prose):
        name, before = found[1], prose[max(found.start() - 40, 0) : found.start()]
        is_own = not (hasattr(builtins, name) or _USES.search(before))
        is_described = _DESCRIBES.match(prose, found.end()) or re.search(r"[:,-] `?$", before)
        if not keyword.iskeyword(name) and (_ASKS.search(before) or (is_own and is_described)):
            return name, f"({found[2]})"
    named = _NAMED.search(prose)
    return named[1] if named else "", ""


def topic_of(question: str) -> str:
    """Return the words of a question that say what to do, without the user's own names."""
    question = question[:MAX_READ]
    name, parameters = requested_function(question)
    calls = " ".join(re.findall(r"\.(\w+)\(", " ".join(_FENCED.findall(question))))
    prose = _FENCED.sub(" ", question)
    if name and parameters:
        prose = prose.replace(name + parameters, name.replace("_", " "))
    return " ".join(f"{prose} {calls}".split()) or question
