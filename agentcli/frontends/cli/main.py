"""The entry point: the one place where failures become exit codes."""

import gc
import io
import os
import sys
from pathlib import Path
from typing import NoReturn, TextIO

import typer

from agentcli.base.errors import AgentError, Exit
from agentcli.base.text import redact
from agentcli.frontends.cli.commands import command_line, with_command
from agentcli.frontends.cli.failures import as_usage_errors
from agentcli.frontends.cli.signals import cleaning_up_on_signals
from agentcli.frontends.cli.undo import recover_writes
from agentcli.frontends.ui.screen import Screen


def main(arguments: list[str]) -> int:
    """Run the command that the arguments name, show any error, and return the exit code."""
    try:
        words = with_command(arguments)
        command = command_line(*words[:1])
        with as_usage_errors():
            if words[:1] != ["undo"]:  # It must know whether this takes a change back.
                recover_writes()
            return command(words, prog_name="agent", standalone_mode=False) or Exit.OK
    except AgentError as error:
        failure = error
    except (KeyboardInterrupt, typer.Abort):
        return Exit.INTERRUPTED
    fields = {"error": {"message": redact(failure.message), "hint": redact(failure.hint)}}
    if "--json" in arguments:
        Screen().json(fields)
    elif "--events" in arguments:
        Screen().json({"type": "error"} | fields, indent=None)
    Screen().error(failure)
    return failure.exit_code


def run() -> NoReturn:
    """Set up the process, call `main` and exit. This is the `agent` executable."""
    # httpx would import its own command line, and with it click and rich: 70 ms for nothing.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    gc.set_threshold(500_000)  # Collect rarely: modules and syntax trees leave little garbage.
    sys.stdout, sys.stderr = _tolerant_stream(sys.stdout), _tolerant_stream(sys.stderr)
    try:
        with cleaning_up_on_signals():
            code = main(sys.argv[1:])
        sys.stdout.flush()
        gc.freeze()  # Skip the last garbage collection, since the process ends here.
        sys.exit(code)
    except (OSError, SystemExit) as error:
        # Typer and rich turn a closed pipe into exit code 1, which scripts take for a finding.
        if isinstance(error, OSError) or isinstance(error.__context__, BrokenPipeError):
            os._exit(Exit.UNKNOWN)  # Our output cannot be written, so a flush would fail too.
        raise


def _tolerant_stream(stream: TextIO | None) -> TextIO:
    """Return the stream, set up so that no character causes an encoding error.

    A stream that was closed before we started is `None`, and is replaced with the null device.
    """
    stream = stream or Path(os.devnull).open("w")  # noqa: SIM115 - it lasts as long as the process
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    return stream
