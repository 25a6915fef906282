"""The one place where failures become exit codes."""

import typer

from agentcli.base.errors import AgentError, Exit
from agentcli.base.text import redact
from agentcli.frontends.cli.commands import command_line, with_command
from agentcli.frontends.cli.failures import as_usage_errors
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
