"""Tells a slash command from a question."""

import re

_COMMAND = re.compile(r"\s*/([A-Za-z][\w-]*|\??)(?:\s+(.*))?", re.DOTALL)


def split_command(line: str) -> tuple[str, str] | None:
    """Return the command's name and argument. A path, such as /etc/hosts, starts a question."""
    if line.strip().lower() in ("exit", "quit"):
        return "exit", ""
    match = _COMMAND.fullmatch(line)
    return (match[1].lower(), (match[2] or "").strip()) if match else None
