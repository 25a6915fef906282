"""Rewrites PowerShell's commands as Bash, so that one reader serves both.

tree-sitter's grammar for PowerShell rejects arguments as common as `@types/node` and `--a=b`.
"""

import re
from itertools import groupby

from agentcli.frontends.hooks.shell.limits import MAX_CHARACTERS

# A string or a comment that is not closed runs to the end, so no text is read twice.
_TOKEN = re.compile(
    r"""(?P<space>[ \t]+|@\(|`\r?\n|<\#.*?(?:\#>|\Z)|(?<![^\s;])\#[^\n]*)
      | @(?P<quote>['"])\r?\n(?P<here>.*?)(?:\n(?P=quote)@|\Z)
      | '(?P<literal>(?:[^']|'')*+)'?
      | "(?P<string>(?:[^"`]|`.|"")*+)"?
      | (?P<redirect>[\d*]?>>?(?:&\d)?)
      | (?P<end>&&|\|\|?|\$\(|[;\r\n(){}&])
      | (?P<variable>\$(?:env:)?\w+|\$\{[\w:]{1,99}\})
      | (?P<sign>[,=])
      | `(?P<escaped>.)
      | (?P<plain>[\w./\\:-]+|.)""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_IN_STRING = re.compile(r"(?is)`(.)|\$(?:env:)?(\w+)|\$\{(?:env:)?(\w{1,99})\}|(\$\()|([^`$]+|.)")
_COMMANDS = {
    **dict.fromkeys(("set-location", "sl", "chdir", "cd"), "cd"),
    **dict.fromkeys(("invoke-expression", "iex"), "eval"),
    **dict.fromkeys(("get-content", "gc", "type"), "cat"),
    **dict.fromkeys(("set-content", "out-file"), "tee"),
    "push-location": "pushd",
    "pop-location": "popd",
    "write-output": "echo",
}


def as_bash(script: str) -> str:
    """The blocks of `if`, `try` and the like become plain sequences of commands."""
    lines: list[str] = []
    tokens: list[re.Match[str]] = []
    for token in _TOKEN.finditer(script[: MAX_CHARACTERS + 1]):
        if token.lastgroup == "end":
            line = _statement(tokens)
            lines.append(f"{line} {token[0]} " if line and "|" in token[0] else f"{line}\n")
            tokens = []
        elif tokens or token.lastgroup != "space":
            tokens.append(token)
    return "".join(lines) + (_statement(tokens) or ":")


def _statement(tokens: list[re.Match[str]]) -> str:
    solid = [token for token in tokens if token.lastgroup != "space"]
    if not (solid[2:] and solid[0].lastgroup == "variable" and solid[1][0] in ("=", "in")):
        return _command(tokens)
    name = solid[0][0].strip("${}").rpartition(":")[2].upper()
    if solid[2].lastgroup == "plain":  # as in `$log = pip install x`
        return f"{name}=$({_command(tokens[tokens.index(solid[2]) :])}\n)"
    values = (_part(token) for token in solid[2:] if token.lastgroup not in ("sign", "redirect"))
    return f"export {name}=({' '.join(values)})"


def _command(tokens: list[re.Match[str]]) -> str:
    runs = groupby(tokens, lambda token: token.lastgroup == "space")
    words = ["".join(map(_part, run)) for is_space, run in runs if not is_space]
    if words and (command := _COMMANDS.get(words[0].strip("'").lower())):
        rest = (word for word in words[1:] if not re.fullmatch(r"(?i)'-\w*path'|'/d'", word))
        words = [command, *rest]
    return " ".join(words)


def _part(token: re.Match[str]) -> str:
    text = token[token.lastgroup or 0]
    match token.lastgroup:
        case "redirect":
            return f" {text.replace('*', '&')} "
        case "variable" | "string":
            return "".join(map(_in_string, _IN_STRING.finditer(text.replace('""', '"'))))
        case "literal":
            text = text.replace("''", "'")
    return _quoted(text)


def _in_string(part: re.Match[str]) -> str:
    if name := part[2] or part[3] or (part[4] and "_"):
        return f'"${{{name.upper()}}}"'
    return _quoted("\n" if part[1] == "n" else part[1] or part[5])


def _quoted(text: str) -> str:
    return "'" + text.replace("\\", "/").replace("'", "'\\''") + "'"
