"""`agent sessions`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from agentcli.base.errors import UsageError
from agentcli.base.paths import project_root
from agentcli.base.text import plural
from agentcli.frontends.cli import options
from agentcli.frontends.cli.output import write_file
from agentcli.frontends.ui.screen import Screen

if TYPE_CHECKING:
    from agentcli.agent.sessions.session import Session

app = typer.Typer(
    help="List, show, export and delete saved conversations.",
    epilog=options.examples(
        "agent sessions",
        "agent sessions show 3f9a",
        "agent sessions export 3f9a -o notes.md",
        "agent sessions delete 3f9a",
    ),
)
_SHORTEST_ID_TO_DELETE = 4
Everywhere = Annotated[bool, Option("-a", "--all", help="Every project's conversations.")]
Id = Annotated[
    str | None, Argument(metavar="[ID]", help="An id, or its start; else this project's last.")
]


@app.callback(invoke_without_command=True)
def _default(
    context: typer.Context,
    everywhere: Everywhere = False,
    as_json: options.Json = False,
    _: options.IgnoredConfigFile = None,
) -> None:
    if not context.invoked_subcommand:
        list_(everywhere, as_json)
    elif everywhere or as_json:
        raise UsageError("Options go after the command.", "For example: agent sessions show --json")


@app.command("list")
def list_(
    everywhere: Everywhere = False,
    as_json: options.Json = False,
    _: options.IgnoredConfigFile = None,
) -> None:
    """List this project's conversations, the latest first."""
    from dataclasses import asdict

    from agentcli.agent.sessions import store
    from agentcli.frontends.ui.conversations import show_list

    folders = store.saved(None if everywhere else project_root(Path.cwd()))
    summaries = [folder.summary() for folder in folders]
    if as_json:
        Screen().json([asdict(summary) for summary in summaries])
    else:
        show_list(Screen(), summaries, everywhere)


@app.command()
def show(
    session_id: Id = None, as_json: options.Json = False, _: options.IgnoredConfigFile = None
) -> None:
    """Show a conversation."""
    from agentcli.frontends.ui.conversations import session_json, show_turns

    session = _open(session_id)
    if as_json:
        Screen().json(session_json(session))
    else:
        show_turns(Screen(), session.turns)


@app.command()
def export(
    session_id: Id = None,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="FILE", help="Write to this file.")
    ] = None,
    yes: Annotated[bool, Option("-y", "--yes", help="Replace the file if it exists.")] = False,
    as_json: options.Json = False,
    _: options.IgnoredConfigFile = None,
) -> None:
    """Print a conversation as Markdown, or as JSON."""
    import json

    from agentcli.frontends.ui.conversations import as_markdown, session_json

    session, screen = _open(session_id), Screen(yes=yes)
    text = json.dumps(session_json(session), indent=2) if as_json else as_markdown(session.turns)
    if output:
        write_file(output, text, screen)
    else:
        screen.result(text)


@app.command()
def delete(
    ids: Annotated[
        list[str] | None, Argument(metavar="ID...", help="Ids, or their starts.")
    ] = None,
    everywhere: Everywhere = False,
    yes: Annotated[bool, Option("-y", "--yes", help="With --all, do not ask first.")] = False,
    as_json: options.Json = False,
    _: options.IgnoredConfigFile = None,
) -> None:
    """Delete conversations for good."""
    from agentcli.agent.sessions import store

    if bool(ids) == everywhere:
        raise UsageError("Give either ids or --all.", "`agent sessions` lists the ids.")
    screen = Screen(yes=yes)
    if any(len(session_id) < _SHORTEST_ID_TO_DELETE for session_id in ids or []):
        raise UsageError("That is too short an id to delete by.", "Give at least 4 characters.")
    folders = list(dict.fromkeys(map(store.named, ids)) if ids else store.folders(None))
    count = plural(len(folders), "conversation")
    if everywhere and folders and not screen.confirms(f"Delete {count}, of every project?"):
        raise UsageError("Nothing was deleted.", "Add --yes to agree.")
    for folder in folders:
        title = folder.summary().title
        folder.delete()
        if ids:
            screen.detail((f"{folder.id}  {title}", "dim"))
    if as_json:
        screen.json({"deleted": [folder.id for folder in folders]})
    else:
        screen.result(f"Deleted {count}.")


def _open(session_id: str | None) -> "Session":
    from agentcli.agent.sessions import store
    from agentcli.agent.sessions.session import Session

    folder = (
        store.latest(project_root(Path.cwd())) if session_id is None else store.named(session_id)
    )
    return Session(folder, Screen())
