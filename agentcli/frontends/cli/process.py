"""The `agent` executable."""

import gc
import io
import os
import sys
from pathlib import Path
from typing import NoReturn, TextIO

from agentcli.base.errors import Exit
from agentcli.frontends.cli.signals import cleaning_up_on_signals


def run() -> NoReturn:
    """Set up the process, call `main` and exit."""
    # httpx would import its own command line, and with it click and rich: 70 ms for nothing.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    gc.set_threshold(500_000)  # Collect rarely: modules and syntax trees leave little garbage.
    from agentcli.frontends.cli.main import main  # only now, so that loading it gains from that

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
