"""Finds tool calls that a model writes as text, while its reply streams."""

import re
from collections.abc import Sequence
from itertools import islice

from agentcli.base.messages import ToolCall, ToolSpec
from agentcli.models.providers.base import BrokenCallError
from agentcli.models.providers.call_syntax import ARGUMENT_KEYS, NAME_KEYS, read_calls

MAX_OPENINGS = 50

_RESULT = "Observation:"
_MARKER = r"""
    <[|｜]? (?: tool (?:_calls?|_call_start|▁calls?▁begin)? | (?:start_)?function_calls?
              | python_tag | START_ACTION ) [|｜]?>
    | <function= | <\|(?:start|channel)\|> | \[TOOL_CALLS\] | ```tool_(?:code|call)
    | ^(?:Thought:.*\n+)?Action:[ ]*(?=\w+\s*(?:\(|Action[ ]Input:))
"""
_LEAD = r"(?:^[ \t]*```\w*\s*)?"
_ENVELOPE = rf"""
    {_LEAD} (?:(?:functools)?\[\s*)? \{{\s* (?:["'](?:type|id)["']:\s*["'][\w-]*["'],\s*)*
    ["'] (?: (?:{"|".join(NAME_KEYS)})["']:\s*
             (?: \{{ | ["'][\w.-]+["'],\s*["'](?:{"|".join(ARGUMENT_KEYS)}) )
           | arguments["']: )
"""
# An ending that may become the start of a call when more text arrives.
_UNDECIDED = re.compile(
    r"""(?: <[^\s>]{0,30} | \[[A-Z_]{0,12} | ^[ \t]*`{1,2} | \{\s{0,20}(?:["'](?s:.{0,100}))?
    | ^Thought:.*\n*(?:Action\b(?s:.{0,60})|\w{0,6}) | ^Action:(?s:.{0,60})
    | ^[ \t]*(?:```\w*\s*)? (?:\w*\[\s*)? (?:[\w(]{0,30}|\{\s{0,20}(?:["'](?s:.{0,100}))?) ) \Z""",
    re.VERBOSE | re.MULTILINE,
)
_INVENTED_RESULT = re.compile(r"(?:Observation|Result|Output)\b", re.IGNORECASE)
_CALL_IN_JSON = re.compile(r'\[?\s*\{\s*"(?:name|arguments)":.*[]}]', re.DOTALL)
_BROKEN_CALL = re.compile(r"$|[^A-Za-z]|[\w.]+\s*(?:[({<]|$)")  # Else prose follows the marker.


class CallFinder:
    """Holds back text that may be a call, and decides once the reply is complete."""

    def __init__(self, tools: Sequence[ToolSpec]) -> None:
        self._tools = {tool.name: tool for tool in tools}
        names = "|".join(map(re.escape, self._tools)) or "(?!)"
        python_call = rf"^[ \t]*(?:```\w*\s*)? (?:\[|print\()? (?:{names})\("
        self._opening = re.compile(
            rf"(?P<marker>{_MARKER}) | (?P<envelope>{_ENVELOPE}) | {python_call} | \A{_RESULT}",
            re.VERBOSE | re.MULTILINE,
        )
        self._text = ""
        self._released = 0
        self._holding = False

    def feed(self, chunk: str) -> str:
        """Add a chunk of the reply. Return the new text that is known not to be a call."""
        self._text += chunk
        if self._holding:
            return ""
        opening = self._opening.search(self._text, self._released)
        self._holding = opening is not None
        possible_call = opening or _UNDECIDED.search(self._text, self._released)
        return self._release(possible_call.start() if possible_call else len(self._text))

    def finish(self, strict: bool = True) -> tuple[str, list[ToolCall]]:
        """Return the remaining prose and the calls. Drop what follows a call: it is invented.

        Unreadable call markup raises `BrokenCallError` if `strict`, and is dropped otherwise.
        """
        if strict and self._text.startswith(_RESULT):
            raise BrokenCallError("The model made up a tool's result.", "Try again.")
        openings = list(islice(self._opening.finditer(self._text, self._released), MAX_OPENINGS))
        for opening in openings:
            calls, after = read_calls(self._text[opening.start() :], self._tools)
            if calls and self._is_real_call(opening, calls, after):
                return self._release(opening.start()), calls
        markers = (opening for opening in openings if opening["marker"] and not _is_quoted(opening))
        marker = next(markers, None)
        if marker is None:
            if strict and self._is_broken_json():
                raise BrokenCallError("The model's tool call cannot be read.", "Try again.")
            return self._release(len(self._text)), []
        after = read_calls(self._text[marker.start() :], self._tools)[1]
        if (
            strict
            and _BROKEN_CALL.match(after)
            and (after or not self._text[: marker.start()].strip())
        ):
            raise BrokenCallError("The model's tool call cannot be read.", "Try again.")
        return self._release(marker.start()) + ("" if _BROKEN_CALL.match(after) else after), []

    def _is_broken_json(self) -> bool:
        """Return whether the whole reply is the JSON of a call, though it could not be parsed."""
        is_json = _CALL_IN_JSON.fullmatch(self._text.strip()) and '"arguments"' in self._text
        return bool(is_json) and any(f'"{name}' in self._text for name in self._tools)

    def _is_real_call(self, opening: re.Match[str], calls: list[ToolCall], after: str) -> bool:
        """Return whether the model really wants these calls to run.

        An answer may only show a call, or define a function that has a tool's name.
        """
        before = self._text[: opening.start()]
        known = all(call.name in self._tools for call in calls)
        if opening["marker"]:
            return known or not _is_quoted(opening)
        if opening["envelope"]:
            return known or not (before.strip() or after)
        return (
            known
            and (not after or bool(_INVENTED_RESULT.match(after)))
            and "```" not in before
            and all(
                self._has_known_arguments(call) and f"def {call.name}" not in before
                for call in calls
            )
        )

    def _has_known_arguments(self, call: ToolCall) -> bool:
        parameters = self._tools[call.name].parameters
        return set(call.arguments) <= {parameter.name for parameter in parameters}

    def _release(self, end: int) -> str:
        start, self._released = self._released, end
        return self._text[start:end]


def _is_quoted(opening: re.Match[str]) -> bool:
    """Return whether the match is inside a code block or a code span."""
    return opening.string.count("`", 0, opening.start()) % 2 == 1
