"""Finds tool calls that a model writes as text, while its reply streams."""

import re
from collections.abc import Sequence
from itertools import islice

from agentcli.base.messages import ToolCall, ToolSpec
from agentcli.base.regex import lazy_regex
from agentcli.models.providers.base import BrokenCallError
from agentcli.models.providers.call_syntax import ARGUMENT_KEYS, NAME_KEYS, is_unclosed, read_calls
from agentcli.models.providers.quoting import is_prose, is_set_off, may_do_harm, open_fence

MAX_OPENINGS = 50
MAX_NAME_DISTANCE = 120  # characters from the start of a call to its tool's name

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
_UNDECIDED = lazy_regex(
    r"""(?: <[^\s>]{0,30} | \[[A-Z_]{0,12} | ^[ \t]*`{1,2} | \{\s{0,20}(?:["'](?s:.{0,100}))?
    | ^Thought:.*\n*(?:Action\b(?s:.{0,60})|\w{0,6}) | ^Action:(?s:.{0,60})
    | ^[ \t]*(?:```\w*\s*)? (?:\w*\[\s*)? (?:[\w(]{0,30}|\{\s{0,20}(?:["'](?s:.{0,100}))?) ) \Z""",
    re.VERBOSE | re.MULTILINE,
)
_INVENTED_RESULT = lazy_regex(r"(?:Observation|Result|Output)\s*:", re.IGNORECASE)
_CALL_IN_JSON = lazy_regex(r'\[?\s*\{\s*"(?:name|arguments)":.*[]}]', re.DOTALL)
_BROKEN_CALL = lazy_regex(r"$|[^A-Za-z]|[\w.]+\s*(?:[({<>\[]|$)")  # Else prose follows the marker.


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
        self._is_strict = True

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
        unread, quoted_until, self._is_strict = [], 0, strict
        for opening in islice(self._opening.finditer(self._text, self._released), MAX_OPENINGS):
            if opening.start() < quoted_until:
                continue
            calls, after = read_calls(self._text[opening.start() :], self._tools)
            if not calls:
                unread.append(opening)
            elif strict and self._ends_unfinished(opening, after):
                raise BrokenCallError("The model's last tool call breaks off.", "Try again.")
            elif self._is_real_call(opening, calls, after):
                return self._release(opening.start()), calls
            else:
                quoted_until = len(self._text) - len(after)
        if strict and (self._is_broken_json() or any(map(self._is_unfinished, unread))):
            raise BrokenCallError("The model's tool call cannot be read.", "Try again.")
        markers = (each for each in unread if each["marker"] and not is_set_off(_before(each)))
        if (marker := next(markers, None)) is None:
            return self._release(len(self._text)), []
        after = read_calls(self._text[marker.start() :], self._tools)[1]
        if not _BROKEN_CALL.match(after):
            return self._release(marker.start()) + after, []
        if strict:
            raise BrokenCallError("The model's tool call cannot be read.", "Try again.")
        return self._release(marker.start()), []

    def _ends_unfinished(self, opening: re.Match[str], after: str) -> bool:
        """Return whether whole calls are followed by the start of another."""
        start = len(self._text) - len(after)
        later = list(self._opening.finditer(self._text, opening.end()))[-1:] if after else []
        return any(it.start() <= start and self._is_unfinished(it) for it in later)

    def _is_unfinished(self, opening: re.Match[str]) -> bool:
        """Return whether the reply ends in the middle of a call of one of the tools."""
        rest, before = self._text[opening.start() :], _before(opening)
        is_in_fence = open_fence(before) or opening[0].lstrip().startswith("```")
        if not any(name in rest[:MAX_NAME_DISTANCE] for name in self._tools):
            return False
        if is_in_fence:
            return bool(open_fence(self._text)) and is_unclosed(rest)
        return not is_set_off(before) and is_unclosed(rest)

    def _is_broken_json(self) -> bool:
        """Return whether the whole reply is the JSON of a call, though it could not be parsed."""
        text = self._text.strip()
        is_whole = _CALL_IN_JSON.fullmatch(text) and '"arguments"' in text
        is_begun = text.startswith('{"name"') and is_unclosed(text)
        return bool(is_whole or is_begun) and any(f'"{name}' in text for name in self._tools)

    def _is_real_call(self, opening: re.Match[str], calls: list[ToolCall], after: str) -> bool:
        """Return whether the model really wants these calls to run.

        An answer may only show a call, or define a function that has a tool's name.
        """
        before = _before(opening)
        known = all(call.name in self._tools for call in calls)
        if self._is_quoted(opening, calls, after):
            return False
        if opening["marker"]:
            return known or not is_set_off(before)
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

    def _is_quoted(self, opening: re.Match[str], calls: list[ToolCall], after: str) -> bool:
        """Return whether the words around the calls only show them.

        Models also announce a real call, and make up its result. So where the words leave it
        open, a read is run, and for anything else `BrokenCallError` has the model asked again.
        """
        before = _before(opening)
        is_fenced = is_set_off(before) or (not opening["marker"] and "```" in opening[0])
        has_own_markup = bool(opening["marker"]) and not is_fenced
        lead = before.rstrip() if is_prose(before) else ""
        line = before.rpartition("\n")[2].rstrip()
        is_in_sentence = is_prose(line) and not line.endswith(tuple(".!?:"))
        has_sequel = is_prose(after) and not _INVENTED_RESULT.match(after)
        if not may_do_harm(calls, self._tools.values()):
            return bool(lead) and has_sequel and (is_in_sentence or not has_own_markup)
        is_announced = has_own_markup and lead.endswith(tuple(".!"))
        if not has_sequel and (is_announced or not lead):
            return False
        if is_fenced or is_in_sentence or not (self._tools and self._is_strict):
            return True
        raise BrokenCallError("It is unclear whether the model means its call.", "Try again.")

    def _has_known_arguments(self, call: ToolCall) -> bool:
        parameters = self._tools[call.name].parameters
        return set(call.arguments) <= {parameter.name for parameter in parameters}

    def _release(self, end: int) -> str:
        start, self._released = self._released, end
        return self._text[start:end]


def _before(opening: re.Match[str]) -> str:
    margin = len(opening[0]) - len(opening[0].lstrip(" \t"))
    return opening.string[: opening.start() + margin]
