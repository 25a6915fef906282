"""The REPL's commands for working in a project: /add, /drop, /diff and `!`."""

import os
import subprocess
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.messages import Attachment
from agentcli.base.paths import relative_name
from agentcli.base.secrets import hide_secrets
from agentcli.base.text import listed, one_line, printable
from agentcli.frontends.repl.state import Repl
from agentcli.frontends.ui.edits import show_edits
from agentcli.project.editing.saved import SavedFile

MAX_ADDED = 20
KEPT_CHARACTERS = 40_000  # from the end of a command's output


def add(repl: Repl, names: Sequence[str]) -> None:
    from agentcli.project.files.search import files_under

    files, added = repl.dialogue.agent.new_context().project.files, dict.fromkeys(repl.added)
    for name in names:
        is_file = "*" not in name and files.resolve(name).is_file()
        if is_file:
            files.read(files.resolve(name))  # It raises for a file that is not text.
        found = [files.resolve(name)] if is_file else list(files_under(files, name))
        if not (readable := [path for path in found if is_file or files.text_or_empty(str(path))]):
            raise UsageError(f"No text file matches {name}.", "Check the path.")
        added |= dict.fromkeys(path.resolve() for path in readable)
    if len(added) > MAX_ADDED:
        raise UsageError(f"That makes more than {MAX_ADDED} files.", "Add fewer, or /drop some.")
    repl.added = list(added)
    _show_added(repl)


def drop(repl: Repl, names: Sequence[str]) -> None:
    """With no names, drop all."""
    kept = repl.added if names else []
    for name in names:
        pattern = os.path.normpath(repl.dialogue.folder.resolve() / name)
        left = [
            path
            for path in kept
            if not (
                path.name == name or path.is_relative_to(pattern) or fnmatch(str(path), pattern)
            )
        ]
        if left == kept:
            raise UsageError(f"{name} was not added.", "/add alone lists the files.")
        kept = left
    repl.added = kept
    _show_added(repl)


def diff(repl: Repl) -> None:
    """Show how each file that this conversation wrote differs from what it was before."""
    session, first = repl.chat.session, dict[Path, SavedFile]()
    for turn in reversed(session.turns):
        if (record := session.undo_record(turn)).file.exists():
            try:
                first |= {e.before.path: e.after for e in record.reverse_edits(unsaved=first)}
            except UsageError:
                if not set(turn.edited) <= {file.name for file in repl.originals.values()}:
                    repl.screen.notice(f"Earlier edits of {listed(turn.edited, 3)} are not shown.")
    olds = (repl.originals | first).values()
    now = ((old, SavedFile.at(old.path, old.name).content) for old in olds)
    edits = [old.replaced(new) for old, new in now if new != old.content]
    edits = [edit for edit in edits if edit.after.content.kind != "folder"]
    show_edits(repl.screen, edits, is_result=True)
    if by_command := [name for name, own in session.own_lines.items() if own.is_by_command]:
        repl.screen.detail(f"Commands have changed {listed(by_command, 5)}; see `!git diff`.")
    elif not edits:
        repl.screen.detail(
            "This conversation has changed no file. `!git diff` shows your own changes."
        )
    if repl.about_drafts:
        repl.screen.detail(repl.about_drafts)


def run_in_shell(repl: Repl, command: str) -> None:
    """Run the user's own command on the real files. Its output goes with the next question."""
    output = ""
    with subprocess.Popen(
        command,
        shell=True,
        cwd=repl.dialogue.folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    ) as process:
        for line in process.stdout or ():
            repl.screen.result(line.rstrip("\n"))
            output = (output + line)[-KEPT_CHARACTERS:]
    if process.returncode:
        output += f"\nExit code {process.returncode}."
        repl.screen.detail((f"Exit code {process.returncode}.", "dim"))
    text = hide_secrets(printable(output)).strip() or "It printed nothing."
    repl.outputs = [*repl.outputs[-2:], Attachment(f"Output of `{one_line(command, 80)}`", text)]


def _show_added(repl: Repl) -> None:
    names = [relative_name(path, repl.dialogue.root) for path in repl.added]
    repl.screen.detail(f"Each question gets {', '.join(names)}." if names else "No file is added.")
