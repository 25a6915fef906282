"""`agent stop`"""

from agentcli.frontends.cli import options
from agentcli.frontends.ui.screen import Screen


def stop(as_json: options.Json = False, _: options.IgnoredConfigFile = None) -> None:
    """Stop the Ollama server that agent started.

    A server that you started yourself is left alone.
    """
    from agentcli.models.setup.server import stop_own_server

    stopped = stop_own_server()
    if as_json:
        Screen().json({"stopped": stopped})
    else:
        Screen().result("Stopped Ollama." if stopped else "No server of ours is running.")
