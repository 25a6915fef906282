"""Reads a call that is written for another agent's tools. Models have been trained on those."""

import re
import shlex
from typing import Any

from agentcli.base.messages import ToolCall


def _by_spelling(table: dict[str, str]) -> dict[str, str]:
    return {word: ours for ours, words in table.items() for word in words.split()}


# Each is written in lower case, and without its underscores.
_TOOLS = _by_spelling(
    {
        "read_file": "readfile read view viewfile cat openfile ls listdir listdirectory listfiles",
        "write_file": "writefile write create createfile writetofile",
        "edit_file": "editfile edit strreplace replace replaceinfile searchreplace",
        "search_files": "searchfiles grep grepsearch rg searchcode",
        "run_command": "runcommand bash shell run exec execcommand executecommand runshellcommand",
        "delete_file": "deletefile delete removefile rm",
        "move_file": "movefile move renamefile mv",
        "fetch_url": "fetchurl fetch webfetch",
        "web_search": "websearch",
    }
)
_EDITORS = ("strreplaceeditor", "strreplacebasededittool")  # `command` names the real tool.
PLACE_IN_FILE = re.compile(r"(?<=\w):\d+(?:-\d*)?(?: [\w.]+)?$")  # as attachments are named
_PATH = "path filepath file filename targetfile absolutepath directory dir"
_ARGUMENTS = {
    "read_file": _by_spelling(
        {
            "path": _PATH,
            "first": "startline start offset line linestart fromline",
            "last": "endline end lineend toline",
            "count": "limit numlines",
            "range": "viewrange lines range",
        }
    ),
    "write_file": _by_spelling({"path": _PATH, "content": "contents text filetext"}),
    "edit_file": _by_spelling(
        {
            "path": _PATH,
            "old": "oldstring oldstr oldtext search find",
            "new": "newstring newstr newtext replace replacement content",
            "all": "replaceall",
        }
    ),
    "search_files": _by_spelling({"pattern": "query regex text", "path": f"{_PATH} glob include"}),
    "run_command": _by_spelling({"command": "cmd script"}),
    "delete_file": _by_spelling({"path": _PATH}),
    "move_file": _by_spelling(
        {"path": f"{_PATH} source src from oldpath", "to": "destination dest dst target newpath"}
    ),
}


def in_our_words(call: ToolCall) -> ToolCall:
    given, spelt = dict(call.arguments), _plain(call.name)
    if spelt in _EDITORS:
        spelt = _plain(str(given.pop("command", "")))
    name = _TOOLS.get(spelt, call.name)
    names = _ARGUMENTS.get(name, {})
    renamed = ((key, names.get(_plain(key), key)) for key in given)
    arguments = {key if ours in given else ours: given[key] for key, ours in renamed}
    if name in ("edit_file", "write_file") and isinstance(path := arguments.get("path"), str):
        arguments["path"] = PLACE_IN_FILE.sub("", path)
    if name == "read_file":
        arguments = _with_range(arguments)
    elif name == "edit_file" and str(arguments.pop("all", "")).lower() == "true":
        name = "replace_all"
    elif name == "run_command" and isinstance(words := arguments.get("command"), list):
        arguments["command"] = shlex.join(map(str, words)) if words[1:] else words
    return ToolCall(name, arguments, call.id)


def _with_range(arguments: dict[str, Any]) -> dict[str, Any]:
    """Return them with the range as a part of the path, or unchanged if it is not of numbers."""
    rest = {
        key: it for key, it in arguments.items() if key not in ("first", "last", "count", "range")
    }
    try:
        ends = arguments.get("range") or (arguments.get("first"), arguments.get("last"))
        first, last = (
            int(end or 0) for end in (ends.split("-") if isinstance(ends, str) else ends)
        )
        count = int(arguments.get("count") or 0)
    except (TypeError, ValueError):
        return arguments
    if not ((first or last or count) and "path" in rest):
        return rest
    first = max(first, 1)
    last = first + count - 1 if count else last
    return rest | {"path": f"{rest['path']}:{first}-{last if last > 0 else ''}"}


def _plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")
