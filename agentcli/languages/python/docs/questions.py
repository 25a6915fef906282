"""Reads a question for the function that it asks for, and for what that function must do."""

import builtins
import keyword
import re

from agentcli.base.markdown import FENCED, MAX_READ
from agentcli.languages.common.signatures import signature_in, without_errors


def requested_function(question: str) -> tuple[str, str]:
    """Return the name and the parameters of a function that Python does not have, or two ""."""
    function = signature_in(question)
    return (
        (function.name, function.parameters)
        if function and not is_built_in(function.name)
        else ("", "")
    )


def is_built_in(name: str) -> bool:
    return keyword.iskeyword(name) or hasattr(builtins, name)


def topic_of(question: str) -> str:
    """Return the words of a question that say what to do, without the user's own names."""
    question = without_errors(question[:MAX_READ])
    name, parameters = requested_function(question)
    calls = " ".join(re.findall(r"\.(\w+)\(", " ".join(FENCED.findall(question))))
    prose = FENCED.sub(" ", question)
    if name and parameters:
        prose = prose.replace(name + parameters, name.replace("_", " "))
    return " ".join(f"{prose} {calls}".split()) or question
