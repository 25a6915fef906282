"""Reading tool calls that a model wrote as text.

Every model family has its own markup, but under it a call is one of two things: an envelope,
`{"name": ..., "arguments": ...}`, or a name followed by a payload. So markup is skipped as
filler, and payloads (JSON, Python arguments or tagged pairs) are read as leniently as is safe.
"""

import ast
import json
import re
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from agentcli.base.messages import ToolCall, ToolSpec
from agentcli.base.regex import lazy_regex

NAME_KEYS = ("name", "tool_name", "tool", "function")
ARGUMENT_KEYS = ("arguments", "parameters", "args")

_STRING = r""" "(?:[^"\\]|\\.)*" | '(?:[^'\\]|\\.)*' """
_FILLER = lazy_regex(
    r"""(?: \s+ | \[[A-Z_]+\] | [\[\],;>)] | ```\w* | <function= | <(?!parameter=|arg_key>)[^<>\s]*>
    | Thought:.* | Action(?:\ Input)?: | to=functions\. | call: | print\(
    | (?:function|functools|assistant|commentary|json)\b )*""",
    re.VERBOSE,
)
_NAME = lazy_regex(r"(?:functions\.|default_api\.)?([A-Za-z_][\w.-]*)")
_BRACKET_OR_STRING = lazy_regex(rf"{_STRING} | [(\[{{}}\])]", re.VERBOSE | re.DOTALL)
_BARE_KEY_OR_STRING = lazy_regex(rf"{_STRING} | \b(\w+)(?=\s*:)", re.VERBOSE | re.DOTALL)
_TAGGED_PAIR = lazy_regex(
    r"""\s* (?:<parameter=|<arg_key>) (\w+) (?:>|</arg_key>\s*<arg_value>)
    (.*?) </(?:parameter|arg_value)>""",
    re.VERBOSE | re.DOTALL,
)
_PAYLOAD_START = lazy_regex(r"[({]|<function=|<arg_key>")
_TOKEN_QUOTED = lazy_regex(r'(<\|"\|>|<escape>)(.*?)\1', re.DOTALL)
_UNREADABLE = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)


def read_calls(text: str, tools: Mapping[str, ToolSpec]) -> tuple[list[ToolCall], str]:
    """Parse the calls at the start of the text. Return them and the text that follows."""
    text = _TOKEN_QUOTED.sub(lambda quoted: json.dumps(quoted[2]), text)
    calls: list[ToolCall] = []
    position = _skip_filler(text, 0)
    while found := _envelope(text, position) or _named_payload(text, position, tools):
        calls.append(found[0])
        position = _skip_filler(text, found[1])
    return calls, text[position:]


def is_unclosed(text: str) -> bool:
    """Return whether the text ends before the call at its start does."""
    if (start := _PAYLOAD_START.search(text)) is None:
        return False
    if start[0].startswith("<"):
        return not re.search(r"</(?:function|tool_call)>", text)
    return _bracketed(f"{text}\0", start.start()).endswith("\0")


def as_arguments(value: Any) -> dict[str, Any]:
    """Return a call's arguments as a dict, given an object, its JSON text or a bare value."""
    if isinstance(value, str) and isinstance(parsed := _literal(value), dict):
        value = parsed
    if isinstance(value, dict):
        return {str(key): argument for key, argument in value.items()}
    return {} if value in (None, "", []) else {"input": value}


def unwrapped(call: ToolCall) -> ToolCall:
    """Take a native call out of the envelope that some models write in place of its arguments."""
    given = call.arguments
    inner = next((given[key] for key in ARGUMENT_KEYS if key in given), None)
    if isinstance(given.get("function"), dict):
        return unwrapped(replace(call, arguments=given["function"]))
    if not isinstance(inner, dict | str) or given.keys() - {*NAME_KEYS, *ARGUMENT_KEYS, "type"}:
        return call
    return replace(call, arguments=as_arguments(inner))


def _skip_filler(text: str, position: int) -> int:
    filler = _FILLER.match(text, position)
    return filler.end() if filler else position


def _envelope(text: str, start: int) -> tuple[ToolCall, int] | None:
    """Parse `{"name": ..., "arguments": ...}` at `start`. Return the call and where it ends."""
    if not text.startswith("{", start):
        return None
    source = _bracketed(text, start)
    value = _literal(source)
    if isinstance(value, dict) and isinstance(value.get("function"), dict):
        value = value["function"]
    if not isinstance(value, dict):
        return None
    name_key = next((key for key in NAME_KEYS if isinstance(value.get(key), str)), None)
    arguments_key = next((key for key in ARGUMENT_KEYS if key in value), None)
    if not name_key or not arguments_key or "description" in value:  # That defines a tool.
        return None
    name = value[name_key].removeprefix("functions.")
    return ToolCall(name, as_arguments(value[arguments_key])), start + len(source)


def _named_payload(
    text: str, start: int, tools: Mapping[str, ToolSpec]
) -> tuple[ToolCall, int] | None:
    """Parse a tool's name and its arguments at `start`. Return the call and where it ends."""
    named = _NAME.match(text, start)
    if not named:
        return None
    name, position = named[1], _skip_filler(text, named.end())
    arguments: Any = None
    if text.startswith("(", named.end()):
        source = _bracketed(text, position)
        arguments = _python_arguments(source, tools.get(name)) if source.endswith(")") else None
        position += len(source)
    elif text.startswith("{", position):
        source = _bracketed(text, position)
        arguments = _literal(source)
        position += len(source)
    elif text[named.end() : position].rstrip().endswith("Input:"):
        line = text[position:].partition("\n")[0]
        arguments = {"input": line.strip("\"' ")}
        position += len(line)
    else:
        while pair := _TAGGED_PAIR.match(text, position):
            value = pair[2].removeprefix("\n").removesuffix("\n")  # Those two belong to the tags.
            arguments, position = (arguments or {}) | {pair[1]: value}, pair.end()
        rest = text[position:].lstrip()
        is_finished = rest.startswith(("</", "<tool_call>", "<function=")) or rest[:1].isalpha()
        arguments = arguments if is_finished else None
    if not isinstance(arguments, dict):
        return None
    return ToolCall(name, as_arguments(arguments)), position


def _bracketed(text: str, start: int) -> str:
    """Return the text from the bracket at `start` to its closing bracket, or to the end."""
    depth = 0
    for token in _BRACKET_OR_STRING.finditer(text, start):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth == 0:
            return text[start : token.end()]
    return text[start:]


def _literal(source: str) -> Any:
    """Parse JSON, allowing bare keys, single quotes and trailing commas. Return None on failure."""
    source = _BARE_KEY_OR_STRING.sub(
        lambda match: f'"{match[1]}"' if match[1] else match[0], source
    )
    try:
        return json.loads(source, strict=False, parse_constant=str)
    except _UNREADABLE:
        pass
    try:
        return _plain_value(_parse(source))
    except _UNREADABLE:
        return None


def _python_arguments(source: str, tool: ToolSpec | None) -> Any:
    try:
        call = _parse(f"f{source}")
    except _UNREADABLE:
        return _literal(f"{{{source[1:-1]}}}")  # f(name: "value")
    if not isinstance(call, ast.Call):
        return None
    names = [parameter.name for parameter in tool.parameters] if tool else []
    names += [f"argument_{index + 1}" for index in range(len(names), len(call.args))]
    given = dict(zip(names, call.args, strict=False))
    given |= {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
    try:
        return {name: _value_or_source(node) for name, node in given.items()}
    except _UNREADABLE:
        return None


def _value_or_source(node: ast.expr) -> Any:
    """Return a literal's value, or the source of arithmetic such as `calculate(2 + 2)`."""
    return ast.unparse(node) if isinstance(node, ast.BinOp) else _plain_value(node)


def _plain_value(node: ast.expr) -> Any:
    """Evaluate a literal. Raise if JSON cannot hold it, since it is sent back to the model."""
    return json.loads(json.dumps(ast.literal_eval(node), allow_nan=False))


def _parse(source: str) -> ast.expr:
    with warnings.catch_warnings(action="ignore"):  # such as the "\d" of a search pattern
        return ast.parse(source.strip(), mode="eval").body
