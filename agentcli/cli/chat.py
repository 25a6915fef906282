"""`agent chat`, which is also plain `agent`"""

from contextlib import closing

from agentcli.cli import options
from agentcli.errors import Exit
from agentcli.ui.screen import Screen

EXAMPLES = (
    "agent",
    "agent -c",
    "agent chat --session 3f9a -m qwen3:4b-instruct",
    "agent chat < questions.txt",
)


def chat(
    resume: options.Continue = False,
    session_id: options.SessionId = None,
    no_save: options.NoSave = False,
    no_verify: options.NoVerify = False,
    db: options.Database = None,
    edit: options.Edit = False,
    run: options.Run = False,
    test: options.Test = "",
    model: options.Model = None,
    provider: options.Provider = None,
    max_steps: options.MaxSteps = None,
    python: options.Python = None,
    config_file: options.ConfigFile = None,
    offline: options.Offline = False,
    yes: options.YesToEdits = False,
    quiet: options.Quiet = False,
    verbose: options.Verbose = False,
) -> Exit:
    """Hold a conversation. This is what plain `agent` does.

    /help lists its commands. Piped input is read as one question or command a line.
    """
    from agentcli.cli.repl.loop import converse
    from agentcli.cli.repl.state import Flags, Repl
    from agentcli.http import Http
    from agentcli.wiring.abilities import Abilities

    flags = Flags(config_file, python, offline, max_steps, db, not no_save, not no_verify, verbose)
    with Screen(quiet=quiet, yes=yes, offline=offline) as screen, closing(Http()) as http:
        config = flags.config(provider, model)
        abilities = Abilities(edit, run, test.strip())
        return converse(Repl(flags, config, abilities, screen, http, resume, session_id))
