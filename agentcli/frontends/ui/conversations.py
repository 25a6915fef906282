"""Shows saved conversations as text, Markdown or JSON."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from agentcli.agent.sessions.session import Session
from agentcli.agent.sessions.store import SessionSummary
from agentcli.agent.sessions.turn import Turn
from agentcli.base.messages import Message, ToolCall
from agentcli.base.text import duration, one_line, plural
from agentcli.frontends.ui.screen import Screen


def show_list(screen: Screen, summaries: Sequence[SessionSummary], everywhere: bool) -> None:
    """List conversations, one a line. With `everywhere`, show the project of each too."""
    for summary in summaries:
        updated = datetime.fromisoformat(summary.updated)
        age = duration((datetime.now(UTC) - updated).total_seconds())
        facts = f"  {age:>10} ago  {plural(summary.turns, 'turn'):>8}  "
        room = max(screen.width - len(summary.id + facts), 20)
        screen.result((summary.id, "cyan"), (facts, "dim"), one_line(summary.title, room))
        if everywhere:
            screen.result((f"{'':{len(summary.id + facts)}}{summary.project}", "dim"))
    if not summaries:
        others = "" if everywhere else " for this project; --all lists those of every project"
        screen.detail(f"No conversation is saved{others}.")


def show_turns(screen: Screen, turns: Sequence[Turn]) -> None:
    """Show questions and answers: styled in a terminal, and otherwise as Markdown."""
    if not sys.stdout.isatty():
        screen.result(as_markdown(turns))
        return
    for position, turn in enumerate(turns):
        screen.result(
            "\n" if position else "", ("> ", "bold cyan"), turn.question.replace("\n", "\n  ")
        )
        for call, _ in _steps(turn):
            screen.result((one_line(f"· {call}", screen.width), "dim"))
        screen.markdown(turn.answer)
        for line in _check_lines(turn):
            screen.result((line, "red" if turn.is_wrong else "dim"))


def show_resumed(screen: Screen, session: Session, model: str) -> None:
    """Show the last turn of a conversation that is being continued."""
    if not session.turns or screen.quiet:
        return
    last = session.turns[-1]
    other = f" with {last.model}" if last.model != model else ""
    screen.detail(
        (f"Continuing {session.id}: {plural(len(session.turns), 'turn')}{other}.\n", "dim")
    )
    show_turns(screen, [last])


def as_markdown(turns: Sequence[Turn]) -> str:
    parts = []
    for turn in turns:
        used = [f"- Attached: `{attachment.name}`" for attachment in turn.given]
        used += [f"- Called: `{one_line(str(call))}`" for call, _ in _steps(turn)]
        after = [f"- {line}" for line in _check_lines(turn)]
        after += [f"- Source: {source.location}" for source in turn.sources]
        parts += ["## You", _close_open_fence(turn.question), f"## {turn.model}", "\n".join(used)]
        parts += [_close_open_fence(turn.answer), "\n".join(after)]
    return "\n\n".join(filter(None, parts))


def session_json(session: Session) -> dict[str, Any]:
    turns = [
        {
            "time": turn.time,
            "question": turn.question,
            "answer": turn.answer,
            "model": turn.model,
            "steps": [
                {"tool": call.name, "arguments": call.arguments, "result": message.content}
                for call, message in _steps(turn)
            ],
            "findings": turn.findings,
            "sources": [asdict(source) for source in turn.sources],
        }
        for turn in session.turns
    ]
    project = session.turns[0].project if turns else None
    return {"id": session.id, "project": project, "turns": turns}


def _steps(turn: Turn) -> Iterator[tuple[ToolCall, Message]]:
    """Return each tool call of a turn, paired with the message that holds its result."""
    messages = (*turn.messages, *turn.searches)
    return ((message.answers, message) for message in messages if message.answers)


def _check_lines(turn: Turn) -> Iterator[str]:
    for finding in turn.findings:
        yield f"Line {finding.get('line')}: {finding.get('severity')}: {finding.get('message')}"
    if turn.verdict:
        yield f"This answer is wrong. {turn.verdict}" if turn.is_wrong else turn.verdict


def _close_open_fence(text: str) -> str:
    """Close a code block that was left open, since it would swallow the rest of the page."""
    fences = sum(line.lstrip().startswith("```") for line in text.splitlines())
    return f"{text}\n```" if fences % 2 else text
