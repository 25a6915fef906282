"""`agent doctor`"""

from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from agentcli.base.errors import Exit
from agentcli.frontends.cli import options
from agentcli.frontends.ui.screen import Screen

_MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "error": ("✗", "red")}


def doctor(
    model: options.Model = None,
    provider: options.Provider = None,
    python: options.Python = None,
    config_file: options.ConfigFile = None,
    offline: options.Offline = False,
    as_json: options.Json = False,
) -> Exit:
    """Say what works, and how to fix the rest.

    It starts no server and downloads nothing.
    """
    from agentcli.base.config.load import load_config
    from agentcli.base.http import Http
    from agentcli.frontends.cli.checkup import checkup
    from agentcli.frontends.wiring.context import tool_context
    from agentcli.project.project import Project

    config = load_config(Path.cwd(), config_file, model=model, provider=provider)
    project = Project.open(Path.cwd(), config.settings.files.allow, python)
    checks = []
    with Screen() as screen, closing(Http()) as http:
        context = tool_context(project, config, http, screen, offline)
        for check in checkup(config, http, context, offline):
            checks.append(check)
            if not as_json:
                screen.result(_MARKS[check.status], (f" {check.name:<11}", "bold"), check.message)
                if check.hint:
                    screen.result((" " * 13 + check.hint, "dim"))
            screen.status("Checking")
        if as_json:
            screen.json([asdict(check) for check in checks])
    return Exit.UNKNOWN if any(check.status == "error" for check in checks) else Exit.OK
