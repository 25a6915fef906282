"""`agent mcp`"""

import os
import sys
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Option

from agentcli.cli import options
from agentcli.errors import Exit, UsageError
from agentcli.extras import MissingExtraError
from agentcli.paths import expanded
from agentcli.ui.screen import Screen

EXAMPLES = ("agent mcp", "agent mcp --project ~/work/shop --db shop.db")


def mcp(
    project: Annotated[
        Path | None,
        Option("--project", metavar="FOLDER", help="Work as if started in this folder."),
    ] = None,
    db: options.Database = None,
    python: options.Python = None,
    config_file: options.ConfigFile = None,
    offline: options.Offline = False,
) -> Exit:
    """Serve the tools to other agents, by MCP on standard input and output.

    All of them only read. It needs no model.
    """
    if not find_spec("mcp"):
        raise MissingExtraError("The MCP server", "mcp")
    from agentcli.config.load import load_config
    from agentcli.http import Http
    from agentcli.mcp_server import ToolServer
    from agentcli.wiring.context import tool_context

    if project:
        # No shell stands between a client's configuration and us, so ~ arrives as it is.
        if not os.path.isdir(folder := expanded(project)):  # noqa: PTH112
            raise UsageError(f"There is no folder {project}.", "Check --project.")
        os.chdir(folder)
    config, screen = load_config(config_file, db=db), Screen(quiet=True)
    with closing(Http()) as http:
        server = ToolServer(lambda: tool_context(config, http, screen, offline, python))
        if sys.stdin.isatty():
            screen.notice("This waits for an MCP client, which should start it. Ctrl-D ends it.")
        server.serve()
    return Exit.OK
