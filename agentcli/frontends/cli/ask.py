"""`agent ask`"""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from agentcli.base.errors import Exit, UsageError
from agentcli.base.text import printable, read_text
from agentcli.frontends.cli import options

if TYPE_CHECKING:
    from agentcli.agent.answer import Answer
    from agentcli.agent.question import Question
    from agentcli.frontends.dialogue import Dialogue, Style
    from agentcli.frontends.ui.review import Review
    from agentcli.frontends.ui.screen import Screen

EXAMPLES = (
    'agent ask "How do I retry a request with httpx?"',
    'agent ask "What does src/app.py do?"',
    'pytest 2>&1 | agent ask -f - "Why does this fail?"',
    'agent ask --db shop.db "Which customer has ordered most?"',
    'agent ask --edit --test "pytest -q" "Fix the bug in src/dates.py"',
    'agent ask -c "Now make it async"',
    'agent ask -x "Write a script that counts words" > count.py',
)
_NO_QUESTION = "There is no question.", f"Try: {EXAMPLES[0]}"


def ask(
    question: Annotated[
        list[str] | None,
        Argument(metavar="QUESTION", help="What to ask; - reads it from standard input."),
    ] = None,
    files: Annotated[
        list[Path] | None,
        Option(
            "-f",
            "--file",
            metavar="FILE",
            help="Attach a file or an image; - waits for piped input.",
        ),
    ] = None,
    code: Annotated[bool, Option("-x", "--code", help="Print only the answer's code.")] = False,
    strict: options.StrictAnswer = False,
    as_json: options.Json = False,
    events: Annotated[bool, Option("--events", help="Print each event as a line of JSON.")] = False,
    *,
    chat: options.ChatOptions,
) -> Exit:
    """Answer one question, and check the answer against your versions.

    Files that the question names, and piped input, are attached.
    """
    from agentcli.base.http import Http
    from agentcli.frontends.conversation import chat_config
    from agentcli.frontends.dialogue import Dialogue
    from agentcli.frontends.ui.event_json import EventHost
    from agentcli.frontends.ui.host import TerminalHost
    from agentcli.frontends.ui.review import Review

    if code + as_json + events > 1:
        raise UsageError("-x, --json and --events ask for different output.", "Choose one.")
    if strict and chat.no_verify:
        raise UsageError("--strict needs the check that --no-verify turns off.", "Choose one.")
    folder = Path.cwd()
    config = chat_config(folder, chat, chat.models.provider, chat.models.model)
    style: Style = "code" if code else "json" if as_json else "events" if events else "text"
    host = EventHost if events else TerminalHost
    screen = host(quiet=chat.quiet, yes=chat.yes, offline=chat.project.offline)
    with screen, closing(Http()) as http:
        asked = _read_question(question or [], files or [], screen)
        if not (asked.text or chat.resume or chat.session_id):
            raise UsageError(*_NO_QUESTION)
        review = Review(screen, is_result=style == "text")
        with closing(Dialogue(folder, chat, config, screen, http)) as dialogue:
            answer = _answer(dialogue, asked, style, review)
    if review.has_failed:
        return Exit.USAGE
    return Exit.FINDING if review.was_withheld else _exit_code(answer, strict)


def _answer(dialogue: Dialogue, asked: Question, style: Style, review: Review) -> Answer:
    """With no question, go on with the one that was stopped."""
    chat, replaces = dialogue.chat, None
    if not asked.text:
        if not chat.stopped_turn:
            raise UsageError(*_NO_QUESTION)
        asked, replaces = chat.again(chat.stopped_turn)
    try:
        return dialogue.ask(asked, style, review, replaces)
    finally:
        if chat.session.is_saved and chat.stopped_turn:
            dialogue.screen.notice("The work so far is kept. To go on: agent ask -c")
        elif chat.session.is_saved and chat.drafts:
            dialogue.screen.notice('The drafts are kept. To go on: agent ask -c "..."')
        if unsent := dialogue.screen.keyboard.take_all():
            dialogue.screen.notice(f"This did not reach the model: {unsent}")


def _exit_code(answer: Answer, strict: bool) -> Exit:
    """A fault counts for more than an unfinished check."""
    if answer.is_wrong or (strict and answer.has_warnings):
        return Exit.FINDING
    return Exit.UNKNOWN if strict and not answer.is_fully_checked else Exit.OK


def _read_question(words: list[str], files: list[Path], screen: Screen) -> Question:
    """Return the question and its attachments, from the arguments and from piped input."""
    from agentcli.agent.question import Question
    from agentcli.base.images import is_image, read_image
    from agentcli.base.messages import Attachment
    from agentcli.frontends.cli.stdin import NAME, read_stdin

    images = [read_image(path, path.as_posix()) for path in files if is_image(path)]
    attachments = [
        Attachment(path.as_posix(), read_text(path), str(path.resolve()))
        for path in dict.fromkeys(files)
        if path != Path("-") and not is_image(path)
    ]
    has_dash = "-" in words[:1] + words[-1:]
    piped = read_stdin(screen, wait=has_dash or Path("-") in files)
    if has_dash:
        words = words[1:] if words[0] == "-" else words[:-1]
    question = printable(" ".join(words)).strip()
    if not question:
        question, piped = printable(piped).strip(), ""
    if piped.strip():
        attachments.append(Attachment(NAME, printable(piped)))
    return Question(question, attachments, images=images)
