"""`agent chat`, which is also plain `agent`"""

from contextlib import closing
from pathlib import Path

from agentcli.base.errors import Exit
from agentcli.frontends.cli import options

EXAMPLES = (
    "agent",
    "agent -c",
    "agent chat --session 3f9a -m qwen3:4b-instruct",
    "agent chat < questions.txt",
)


def chat(chat_options: options.ChatOptions) -> Exit:
    """Hold a conversation. This is what plain `agent` does.

    /help lists its commands. Piped input is read as one question or command a line.
    """
    from agentcli.base.http import Http
    from agentcli.frontends.conversation import chat_config
    from agentcli.frontends.dialogue import Dialogue
    from agentcli.frontends.repl.loop import converse
    from agentcli.frontends.repl.state import Repl
    from agentcli.frontends.ui.host import TerminalHost

    folder = Path.cwd()
    models, offline = chat_options.models, chat_options.project.offline
    config = chat_config(folder, chat_options, models.provider, models.model)
    screen = TerminalHost(quiet=chat_options.quiet, yes=chat_options.yes, offline=offline)
    with screen, closing(Http()) as http:
        dialogue = Dialogue(folder, chat_options, config, screen, http)
        with closing(dialogue):
            return converse(Repl(dialogue))
