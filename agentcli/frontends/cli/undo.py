"""`agent undo`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from agentcli.base.errors import Exit, UsageError
from agentcli.base.paths import journals_dir, project_root
from agentcli.frontends.cli import options
from agentcli.frontends.ui.screen import Screen

EXAMPLES = ("agent undo", "agent undo notes.txt")


def undo(
    paths: Annotated[
        list[Path] | None, Argument(metavar="[PATH]...", help="Restore only these.")
    ] = None,
    yes: Annotated[bool, Option("-y", "--yes", help="Do not ask first.")] = False,
    _: options.IgnoredConfigFile = None,
) -> Exit:
    """Take back the last change that agent wrote in this project.

    That may be a model's edits, --fix or an upgrade. Run it again to go further back.
    """
    from agentcli.frontends.ui.edits import in_words, show_edits, show_undone
    from agentcli.project.editing.transaction import recover
    from agentcli.project.editing.undo import records_of

    root, screen = project_root(Path.cwd()), Screen(yes=yes)
    if recover(screen, root):
        return Exit.OK  # That was the last change.
    under = [path.parent.resolve() / path.name for path in paths or ()]
    for record in records_of(root):
        edits = record.reverse_edits(under)
        if shown := [edit for edit in edits if edit.after != edit.before]:
            break
        if edits:  # The user has already put these back.
            record.undo(edits, screen)
    else:
        what = "of those paths" if paths else f"in {root}"
        hint = "If `agent` wrote one in another project, run this there."
        raise UsageError(f"No change {what} is left to undo.", hint)
    show_edits(screen, shown)
    if screen.would_ask and not screen.ask_user(f"{in_words(shown)}?"):
        screen.notice("Nothing was undone.")
        return Exit.FINDING
    record.undo(edits, screen)
    show_undone(screen, shown)
    return Exit.OK


def recover_writes() -> None:
    """Take back any write that a kill or a full disk has left half made."""
    if any(journals_dir().glob("*.json")):
        from agentcli.project.editing.transaction import recover

        recover(Screen())
