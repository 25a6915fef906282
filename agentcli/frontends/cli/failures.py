"""Turns a command's exceptions into messages that give a cause and a fix."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer

from agentcli.base.errors import UsageError


@contextmanager
def as_usage_errors() -> Iterator[None]:
    """Raise `UsageError` in place of a Typer error or an `OSError`."""
    try:
        yield
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "agent")
        ask_hint = 'For a question, write `agent ask "..."`. ' if command == "agent" else ""
        raise UsageError(error.format_message(), f"{ask_hint}See `{command} --help`.") from error
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        raise UsageError(
            f"{place}{error.strerror or error}.",
            "Check the disk and its permissions; AGENTCLI_HOME moves our own files elsewhere.",
        ) from error
