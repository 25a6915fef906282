"""`agent doctor`"""

from contextlib import closing
from dataclasses import asdict

from agentcli.cli import options
from agentcli.errors import Exit
from agentcli.ui.screen import Screen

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

    It starts and downloads nothing.
    """
    from agentcli.cli.checkup import checkup
    from agentcli.config.load import load_config
    from agentcli.http import Http
    from agentcli.wiring.context import tool_context

    config = load_config(config_file, model=model, provider=provider)
    checks = []
    with Screen() as screen, closing(Http()) as http:
        for check in checkup(config, http, tool_context(config, http, screen, offline, python)):
            checks.append(check)
            if not as_json:
                screen.result(_MARKS[check.status], (f" {check.name:<11}", "bold"), check.message)
                if check.hint:
                    screen.result((" " * 13 + check.hint, "dim"))
            screen.status("Checking")
        if as_json:
            screen.json([asdict(check) for check in checks])
    return Exit.UNKNOWN if any(check.status == "error" for check in checks) else Exit.OK
