"""`agent chat`, which is also plain `agent`"""

from contextlib import closing
from pathlib import Path

from agentcli.base.errors import Exit
from agentcli.frontends.cli import options
from agentcli.frontends.ui.screen import Screen

EXAMPLES = (
    "agent",
    "agent -c",
    "agent chat --session 3f9a -m qwen3:4b-instruct",
    "agent chat < questions.txt",
)


def chat(chosen: options.ChatOptions) -> Exit:
    """Hold a conversation. This is what plain `agent` does.

    /help lists its commands. Piped input is read as one question or command a line.
    """
    from agentcli.base.http import Http
    from agentcli.frontends.dialogue import Dialogue, chat_config
    from agentcli.frontends.repl.loop import converse
    from agentcli.frontends.repl.state import Repl

    folder = Path.cwd()
    config = chat_config(folder, chosen, chosen.models.provider, chosen.models.model)
    screen = Screen(quiet=chosen.quiet, yes=chosen.yes, offline=chosen.project.offline)
    with screen, closing(Http()) as http:
        return converse(Repl(Dialogue(folder, chosen, config, screen, http)))
