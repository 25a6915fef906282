"""Whatever a command raises, as a message with a cause and a fix."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer

from agentcli.base.errors import UsageError


@contextmanager
def as_our_errors() -> Iterator[None]:
    try:
        yield
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "agent")
        asking = 'For a question, write `agent ask "..."`. ' if command == "agent" else ""
        raise UsageError(error.format_message(), f"{asking}See `{command} --help`.") from error
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        raise UsageError(
            f"{place}{error.strerror or error}.",
            "Check the disk and its permissions; AGENTCLI_HOME moves our own files elsewhere.",
        ) from error
