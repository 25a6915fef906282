"""`agent ask`"""

from __future__ import annotations

import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from agentcli.cli import options
from agentcli.errors import Exit, UsageError
from agentcli.text import printable, read_text
from agentcli.ui.screen import Screen

if TYPE_CHECKING:
    from agentcli.messages import Attachment

EXAMPLES = (
    'agent ask "How do I retry a request with httpx?"',
    'agent ask "What does src/app.py do?"',
    'pytest 2>&1 | agent ask -f - "Why does this fail?"',
    'agent ask --db shop.db "Which customer has ordered most?"',
    'agent ask --edit --test "pytest -q" "Fix the bug in src/dates.py"',
    'agent ask -c "Now make it async"',
    'agent ask -x "Write a script that counts words" > count.py',
)


def ask(
    question: Annotated[
        list[str] | None,
        Argument(metavar="QUESTION", help="What to ask; - reads it from standard input."),
    ] = None,
    files: Annotated[
        list[Path] | None,
        Option("-f", "--file", metavar="FILE", help="Attach a file; - waits for piped input."),
    ] = None,
    code: Annotated[bool, Option("-x", "--code", help="Print only the answer's code.")] = False,
    db: options.Database = None,
    edit: options.Edit = False,
    run: options.Run = False,
    test: options.Test = "",
    resume: options.Continue = False,
    session_id: options.SessionId = None,
    no_save: options.NoSave = False,
    no_verify: options.NoVerify = False,
    strict: options.StrictAnswer = False,
    model: options.Model = None,
    provider: options.Provider = None,
    max_steps: options.MaxSteps = None,
    python: options.Python = None,
    config_file: options.ConfigFile = None,
    offline: options.Offline = False,
    yes: options.YesToEdits = False,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    verbose: options.Verbose = False,
) -> Exit:
    """Answer one question, and check the answer against your versions.

    Files that the question names, and piped input, are attached.
    """
    from agentcli.agent.chat import Chat
    from agentcli.agent.loop import Question
    from agentcli.config.load import load_config
    from agentcli.http import Http
    from agentcli.ui.answer_json import answer_json
    from agentcli.ui.approval import Approval, agrees_unsandboxed
    from agentcli.ui.transcript import Transcript
    from agentcli.wiring.abilities import Abilities, with_abilities
    from agentcli.wiring.answering import open_provider, open_session
    from agentcli.wiring.context import tool_context

    if code and as_json:
        raise UsageError("-x and --json ask for different output.", "Choose one.")
    if strict and no_verify:
        raise UsageError("--strict needs the check that --no-verify turns off.", "Choose one.")
    save = False if no_save else None
    config = load_config(
        config_file, model=model, provider=provider, max_steps=max_steps, save=save, db=db
    )
    with Screen(quiet=quiet, yes=yes, offline=offline) as screen, closing(Http()) as http:
        session = open_session(config, screen, resume, session_id)
        asked = Question(*_gather(question or [], files or [], screen))
        context = with_abilities(
            tool_context(config, http, screen, offline, python),
            Abilities(edit, run, test.strip()),
            config_file,
            partial(agrees_unsandboxed, screen),
        )
        chat = Chat(session, open_provider(config, http, screen), lambda: context, not no_verify)
        streams = sys.stdout.isatty() and not (code or as_json)
        may_change = edit or run or bool(test) or not no_verify
        transcript = Transcript(screen, stream=streams, holds_code=may_change, verbose=verbose)
        answer = transcript.follow(chat.ask(asked))
        if not (streams or as_json):
            screen.result(_only_code(answer.text, screen) if code else answer.text)
        transcript.footer(answer)
        approval = Approval(screen, is_result=not (code or as_json))
        approval.offer(answer.edits, fails=answer.has_failed_run)
        if as_json:
            saved = session.id if session.is_saved else None
            screen.json(answer_json(answer, saved, approval.written))
    if approval.has_failed:
        return Exit.USAGE
    return Exit.FINDING if strict and answer.is_wrong else Exit.OK


def _gather(words: list[str], files: list[Path], screen: Screen) -> tuple[str, list[Attachment]]:
    from agentcli.cli.stdin import NAME, read_stdin
    from agentcli.messages import Attachment

    attachments = [
        Attachment(path.as_posix(), read_text(path), str(path.resolve()))
        for path in dict.fromkeys(files)
        if path != Path("-")
    ]
    has_dash = "-" in words[:1] + words[-1:]
    piped = read_stdin(screen, wait=has_dash or Path("-") in files)
    if has_dash:
        words = words[1:] if words[0] == "-" else words[:-1]
    question = printable(" ".join(words)).strip()
    if not question:
        question, piped = printable(piped).strip(), ""
    if not question:
        raise UsageError("There is no question.", f"Try: {EXAMPLES[0]}")
    if piped.strip():
        attachments.append(Attachment(NAME, printable(piped)))
    return question, attachments


def _only_code(answer: str, screen: Screen) -> str:
    from agentcli.markdown import main_code

    if code := main_code(answer):
        return code
    screen.notice("The answer has no code block, so this is all of it.")
    return answer
