"""`/commit`: commits what this conversation has written, and nothing of the user's own."""

from collections.abc import Sequence

from agentcli.agent.commit_message import proposed_message
from agentcli.base.errors import ServiceError, UsageError
from agentcli.base.text import listed, one_line
from agentcli.frontends.repl.state import Repl
from agentcli.frontends.ui.editor import edited
from agentcli.frontends.ui.edits import show_edits
from agentcli.frontends.ui.screen import Screen
from agentcli.project.files.gate import Gate
from agentcli.project.git.committing import Committer, Part
from agentcli.project.git.repository import Repository, has_repository

_CHOICES = {"yes": "Commit", "no": "Do not commit", "edit": "Change the message in your editor"}
_OF_COMMANDS = {"yes": "Commit them", "no": "Leave them out", "pick": "Choose among them"}


def commit(repl: Repl, message: str) -> None:
    screen, session, root = repl.screen, repl.chat.session, repl.dialogue.root
    if not has_repository(root):
        raise UsageError("This project has no git repository.", "`!git init` makes one.")
    committer = Committer(repository := Repository(Gate(root)))
    is_here = all(turn.project == str(root) for turn in session.turns)
    if not (parts := committer.parts(session.own_lines if is_here else {})):
        hint = repl.about_drafts or "`!git status` shows the rest."
        raise UsageError("This conversation has nothing to commit.", hint)
    if mixed := [part.edit.name for part in parts if part.is_mixed]:
        show_edits(screen, [part.edit for part in parts if part.is_mixed])
        screen.notice(f"In {listed(mixed, 3)}, your own lines cannot be kept apart from ours.")
    # Whatever changed while a command ran counts as its work, and so may be the user's.
    if by_command := [part.edit for part in parts if part.is_by_command and screen.can_ask]:
        screen.detail(f"· Changed while a command ran: {', '.join(it.name for it in by_command)}")
        parts = _without_declined(screen, parts)
    if parts and (not message or mixed):
        message = _agreed(repl, message or _proposal(repl, repository, parts), parts, bool(mixed))
    if not (parts and message):
        screen.notice("Nothing was committed.")
        return
    screen.clear_status()
    name = committer.commit(parts, message)
    session.note_committed()
    subject = message.partition("\n")[0]
    screen.detail(
        ("✓ ", "green"),
        f"Committed {listed([it.edit.name for it in parts], 3)} as {name}: {subject}",
    )


def _without_declined(screen: Screen, parts: list[Part]) -> list[Part]:
    if (choice := screen.choose("Commit those too?", _OF_COMMANDS)) == "pick":
        return [it for it in parts if not it.is_by_command or screen.ask_user(f"{it.edit.name}?")]
    return [part for part in parts if choice == "yes" or not part.is_by_command]


def _proposal(repl: Repl, repository: Repository, parts: Sequence[Part]) -> str:
    requests = [turn.question for turn in repl.chat.session.turns if turn.edited or turn.is_stopped]
    has_history = repository.commit_id("HEAD")
    earlier = repository.read("log", "-5", "--format=%s") if has_history else ""
    diff = "".join(part.edit.diff or f"{part.edit.name}\n" for part in parts)
    repl.screen.status("Writing a message")
    repl.needs_warm_up = True
    try:
        proposed = proposed_message(repl.chat.agent.provider, requests[-3:], diff, earlier)
    except ServiceError as error:
        repl.screen.notice(error.message)
        proposed = ""
    return proposed or one_line(requests[-1] if requests else f"Change {parts[0].edit.name}", 72)


def _agreed(repl: Repl, message: str, parts: Sequence[Part], needs_own_yes: bool) -> str:
    """Return the message that the user agrees to, or ""."""
    screen, question = repl.screen, f"Commit {listed([part.edit.name for part in parts], 5)}?"
    while message:
        screen.verbatim([(f"\n{message}\n", "bold")], is_result=False)
        if not (screen.can_ask if needs_own_yes else screen.would_ask):
            return message if not needs_own_yes and screen.confirms(question) else ""
        if (choice := screen.choose(question, _CHOICES)) != "edit":
            return message if choice == "yes" else ""
        message = edited(f"{message}\n", "COMMIT_EDITMSG").strip()
    return ""
