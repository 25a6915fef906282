"""`agent mcp`"""

import os
import signal
import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from agentcli.base.errors import Exit, UsageError
from agentcli.base.extras import require_extra
from agentcli.base.paths import expanded
from agentcli.frontends.cli import options

EXAMPLES = ("agent mcp", "agent mcp --project ~/work/shop --db shop.db")


def mcp(
    project: Annotated[
        Path | None,
        Option("--project", metavar="FOLDER", help="Work as if started in this folder."),
    ] = None,
    with_json: Annotated[
        bool, Option("--structured", help="Also give results as JSON, for a program.")
    ] = False,
    db: options.Database = None,
    python: options.Python = None,
    config_file: options.ConfigFile = None,
    offline: options.Offline = False,
) -> Exit:
    """Serve the tools to other agents, by MCP on standard input and output.

    All of them only read. It needs no model.
    """
    require_extra("mcp", "The MCP server", "mcp")
    from agentcli.base.config.load import load_config, user_settings_path
    from agentcli.base.http import Http
    from agentcli.frontends.cli.mend_options import UpgradeOptions
    from agentcli.frontends.cli.upgrade_run import UpgradeRun
    from agentcli.frontends.mcp_server import ToolServer
    from agentcli.frontends.ui.host import TerminalHost
    from agentcli.frontends.wiring.context import tool_context
    from agentcli.project.project import Project
    from agentcli.upgrade.outcome import Outcome

    # An MCP client starts us without a shell, so we must expand ~ ourselves.
    folder = Path.cwd() / expanded(project or ".")
    if not os.path.isdir(folder):  # noqa: PTH112
        raise UsageError(f"There is no folder {project}.", "Check --project.")
    if config_file or os.environ.get("AGENTCLI_CONFIG"):
        config_file = folder / user_settings_path(config_file)
    config, screen = load_config(folder, config_file, db=db), TerminalHost(quiet=True)
    open_project = partial(Project.open, folder, config.settings.files.allow, python)
    with closing(Http()) as http:

        def upgrading(names: list[str], starts: list[str]) -> Outcome:
            where = options.ProjectOptions(python=python, config_file=config_file, offline=offline)
            chosen = UpgradeOptions(starts, project=where)
            return UpgradeRun(folder, names, chosen, screen, http).outcome()

        server = ToolServer(
            lambda: tool_context(open_project(), config, http, screen, offline),
            upgrading,
            with_json,
        )
        if sys.stdin.isatty():
            screen.notice("This waits for an MCP client, which should start it. Ctrl-D ends it.")
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # There is nothing to clean up.
        server.serve()
    return Exit.OK
