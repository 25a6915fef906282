"""Finds the install commands or the edited files in an event. It must load quickly."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

from agentcli.frontends.hooks.hosts import Host, Json
from agentcli.frontends.hooks.runners import RUNNER

MAX_COMMAND_LENGTH = 100_000
_HERE_DOCUMENT = re.compile(r"""(?s)<<-? ?['"]?(\w+)['"]?([^\n]*)\n.*?\n\s*\1(?=\s|$)""")
_LEADS_IN = re.compile(
    r"\w+=.*|sudo|env|time|timeout|\d+[smh]?|then|do|-m|(?:.*[/\\])?py(?:thon[\d.]*)?(?:\.exe)?"
)
_INSTALLER = re.compile(
    r"(?:uv|pip[\d.x]*|poetry|pdm|pipenv|npm|pnpm|yarn|bun|cargo) .*\b(?:install|add|i) "
)
_WORKSPACE_CHOICE = re.compile(
    r"^(npm|pnpm|yarn) (?:(?:--filter|-F|-w|--?workspace|workspace)[ =]\S+ )+"
)
_SHELL = re.compile(r"(?:ba|z|da)?sh -\w*c")
_OTHER_INDEX = re.compile(r"(?:INDEX|REGISTRY|FIND_LINKS)\w*=", re.IGNORECASE)
_PATCHED_FILE = re.compile(
    r"^\*\*\* (Add|Update|Delete) File: (.*)\n(?:\*\*\* Move to: (.*)\n)?", re.MULTILINE
)


@dataclass(frozen=True)
class Edit:
    """A file that has been written."""

    path: str
    original: str | None = None
    replacements: tuple[tuple[str, str], ...] = ()  # each old text, with its new one

    def text_before(self, text: str) -> str:
        """Return "" if it is not known, as for a new file."""
        if self.original is not None or not self.replacements:
            return (self.original or "").replace("\r\n", "\n")
        for old, new in reversed(self.replacements):
            text = text.replace(new, old) if new else text
        return text


def installs_in(event: Json, host: Host) -> list[str]:
    """Return the simple commands that install packages. Quoted text is no command."""
    if (event.get("hook_event_name"), event.get("tool_name")) != (host.before, host.shell):
        return []
    line = _HERE_DOCUMENT.sub(r"\2", str(event["tool_input"]["command"])[:MAX_COMMAND_LENGTH])
    commands = () if _OTHER_INDEX.search(line) else _simple_commands(line)
    plain = (_WORKSPACE_CHOICE.sub(r"\1 ", command) for command in commands)
    return [command for command in plain if _INSTALLER.match(command) or RUNNER.match(command)]


def edits_in(event: Json, host: Host) -> list[Edit]:
    if event.get("hook_event_name") != host.after or event.get("tool_name") not in host.editors:
        return []
    given, result = event["tool_input"], event.get("tool_response")
    if "file_path" not in given:
        return list(_patched(given["command"]))
    result = result if isinstance(result, dict) else {}
    shown = result.get("returnDisplay")
    original = (
        shown.get("originalContent") if isinstance(shown, dict) else result.get("originalFile")
    )
    changes = (each for each in given.get("edits", [given]) if "old_string" in each)
    replacements = tuple((each["old_string"], each["new_string"]) for each in changes)
    return [] if result.get("error") else [Edit(given["file_path"], original, replacements)]


def _simple_commands(line: str) -> Iterator[str]:
    line = re.sub(r"(?m)^\s*#.*", "", line.replace("\\\n", " "))  # A comment may hold a lone quote.
    lexer = shlex.shlex(line, posix=True, punctuation_chars=";&|()<>\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    with suppress(ValueError):  # A quote is not closed, so the shell will refuse it too.
        for word in [*lexer, ";"]:
            if word and not word.strip(lexer.punctuation_chars):
                is_redirected = word[0] in "<>" and words and words[-1].isdigit()
                words = list(
                    takewhile(lambda it: it[:1] != "#", words[:-1] if is_redirected else words)
                )
                is_script = words[2:] and _SHELL.fullmatch(" ".join(words[:2]))
                yield from _simple_commands(words[2]) if is_script else [shlex.join(words)]
                words = []
            elif words or not _LEADS_IN.fullmatch(word):
                words.append(word if words else word.rpartition("/")[2])


def _patched(patch: str) -> Iterator[Edit]:
    """Read Codex's format for patches."""
    parts = _PATCHED_FILE.split(patch)[1:]
    for action, path, moved_to, body in zip(*[iter(parts)] * 4, strict=True):
        hunks = re.split(r"(?m)^@@.*\n", body) if action == "Update" else []
        replacements = tuple((_side(hunk, "-"), _side(hunk, "+")) for hunk in hunks)
        if action != "Delete":
            yield Edit((moved_to or path).strip(), None, replacements)


def _side(hunk: str, sign: str) -> str:
    return "\n".join(line[1:] for line in hunk.splitlines() if line[:1] in ("", " ", sign))
