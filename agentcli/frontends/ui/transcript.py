"""Shows the agent loop's events in a terminal."""

from __future__ import annotations

import os
import re
import time
from pathlib import Path
from typing import TYPE_CHECKING

from agentcli.agent import events
from agentcli.agent.answer import Answer
from agentcli.base.http import is_web_address
from agentcli.base.messages import Source
from agentcli.base.text import listed, one_line, plural
from agentcli.frontends.ui.answer_verdict import show_verdict
from agentcli.frontends.ui.screen import Screen
from agentcli.frontends.ui.trials import show_trial_step
from agentcli.languages.trial import Trial
from agentcli.models.providers.base import Retraction, Searched, Text, Thinking

if TYPE_CHECKING:
    from agentcli.frontends.ui.markdown_stream import MarkdownStream

MAX_GIVEN_LINES = 4
MAX_SOURCES = 5


class Transcript:
    """Shows the steps of one answer as they happen.

    With `stream`, it draws the answer's text too. Otherwise the caller prints that.
    """

    def __init__(
        self, screen: Screen, folder: Path, *, stream: bool, holds_code: bool, verbose: bool
    ) -> None:
        self._folder = folder
        self._holds_code = holds_code
        self._screen = screen
        self._stream = stream
        self._verbose = verbose
        self._markdown: MarkdownStream | None = None
        self._given: list[events.Attached | events.Grounded] = []  # not yet shown
        self._thoughts: list[str] = []
        self._unshown_characters = 0  # characters that the model has written
        self._started = time.monotonic()

    def close(self) -> None:
        self._show_given()
        self._end_text()

    def footer(self, answer: Answer, brief: bool = False, with_sources: bool = True) -> None:
        """Show the answer's verdict, sources, tokens and time.

        A `brief` footer leaves out what the steps and the status line already show.
        """
        self._screen.detail("")
        show_verdict(self._screen, answer, self._verbose)
        sources = answer.sources if self._verbose else _used_sources(answer)
        sources = [
            it for it in sources if with_sources and (is_web_address(it.location) or not brief)
        ]
        for source in sources if self._verbose else sources[:MAX_SOURCES]:
            title = "" if source.title == source.location else f"{one_line(source.title, 60)}  "
            place = source.location.removeprefix(f"{self._folder}{os.sep}")
            self._screen.detail((f"Source: {title}{place}", "dim"))
        if sources[MAX_SOURCES:] and not self._verbose:
            self._screen.detail((f"And {len(sources) - MAX_SOURCES} more; -v lists all.", "dim"))
        usage = answer.usage
        cost = (
            f"{answer.model} · {usage.prompt_tokens:,} tokens in, {usage.completion_tokens:,} out"
        )
        if brief:
            cost = plural(usage.completion_tokens, "token")
        self._screen.detail((f"{cost} · {time.monotonic() - self._started:.1f} s", "dim"))

    def show(self, event: events.Event) -> None:
        if not isinstance(event, events.Attached | events.Grounded):
            self._show_given()
        match event:
            case events.Output(text) if self._verbose:
                self._screen.detail((text.rstrip("\n"), "dim"))
            case events.Output(text):
                self._screen.show_output(text)
            case events.Revised(text) if self._markdown:
                self._markdown.revise(text)
            case events.Revised(text) if self._stream:
                self._show_text(text)
            case Text(text):
                self._show_text(text)
            case Thinking(text):
                self._show_thinking(text)
            case Retraction():
                self._retract()
            case _ if isinstance(event, events.Progress):
                self._make_room(event)
                self._show_progress(event)

    def _show_progress(self, event: events.Progress) -> None:
        match event:
            case Trial():
                show_trial_step(self._screen, event, self._verbose)
            case events.Chosen(strategy, reason):
                if self._verbose:
                    self._screen.detail((f"· Strategy: {strategy}, since {reason}.", "dim"))
            case events.Compacted():
                show_compacted(self._screen, event)
            case events.Stage(name, model):
                self._screen.detail((name, "bold"), (f"  {model}", "dim"))
            case events.Attached() | events.Grounded():
                self._given.append(event)
            case events.Steered(text):
                self._screen.detail(("> ", "bold cyan"), text)
            case events.Step() | Searched():
                self._show_step(event)
            case events.Notice(text):
                self._screen.notice(text)
            case _:
                self._screen.status(_status_text(event))

    def _make_room(self, event: events.Progress) -> None:
        """Finish or pause the streamed text, so that a progress line can be shown.

        Text before a tool call is final. Other text may still be repaired, so it is only paused.
        """
        if (
            self._markdown
            and self._holds_code
            and not isinstance(event, events.ToolStarted | events.Step | events.Steered)
        ):
            self._markdown.pause()
        else:
            self._end_text()

    def _retract(self) -> None:
        """Drop the streamed text, and warn the user if some of it is already printed."""
        if self._markdown and self._markdown.close(keep=False):
            self._screen.notice("The text above is no part of the answer.")
        self._markdown = None

    def _show_thinking(self, text: str) -> None:
        self._thoughts.append(text)
        if not self._markdown:
            self._screen.status("Thinking")

    def _show_given(self) -> None:
        """Many attachments share one line."""
        given, self._given, width = self._given, [], self._screen.width - 2
        names = [event.name for event in given if isinstance(event, events.Attached)]
        if names[1:] and given[MAX_GIVEN_LINES:] and not self._verbose:
            files = listed(list(dict.fromkeys(name.partition(":")[0] for name in names)), 3)
            self._screen.detail(
                ("+ ", "cyan"), one_line(f"{len(names)} attachments: {files}", width)
            )
            given = [event for event in given if isinstance(event, events.Grounded)]
        for event in given:
            if isinstance(event, events.Attached):
                size = f"  {plural(event.lines, 'line')}" if event.lines else ""
                self._screen.detail(("+ ", "cyan"), event.name, (size, "dim"))
            else:
                fact = event.fact if self._verbose else one_line(event.fact, width)
                self._screen.detail(("+ ", "cyan"), (fact, "dim"))

    def _show_text(self, text: str) -> None:
        if not self._stream:
            self._unshown_characters += len(text)
            self._screen.tally("Writing", plural(self._unshown_characters, "character"))
            return
        if self._markdown is None:
            if not text.strip():
                return
            from agentcli.frontends.ui.markdown_stream import MarkdownStream

            self._show_thoughts()
            self._markdown = MarkdownStream(self._screen.out, self._holds_code)
        self._screen.clear_status()
        self._markdown.feed(text)

    def _end_text(self) -> None:
        if self._markdown:
            self._screen.clear_status()
            self._markdown.close()
            self._markdown = None
        self._show_thoughts()

    def _show_thoughts(self) -> None:
        if self._verbose and self._thoughts:
            self._screen.detail(("".join(self._thoughts).strip(), "dim italic"))
        self._thoughts.clear()

    def _show_step(self, step: events.Step | Searched) -> None:
        mark = ("✓ ", "green") if step.ok else ("✗ ", "red")
        call = str(step.call)
        if self._verbose:
            self._screen.detail(mark, call, ("\n  " + step.result.replace("\n", "\n  "), "dim"))
            return
        lines = step.result.strip().count("\n") + 1
        outcome = plural(lines, "line") if step.ok and lines > 1 else step.result
        call = one_line(call, self._screen.width * 3 // 5)
        room = max(self._screen.width - len(call) - 6, 10)
        self._screen.detail(mark, call, (f" → {one_line(outcome, room)}", "dim"))


def _used_sources(answer: Answer) -> list[Source]:
    """Of many sources, only those that the answer names are shown, or else those that were read."""
    if not answer.sources[MAX_SOURCES:]:
        return list(answer.sources)
    places = ((it, re.split(r":\d| ", it.location)[0].rpartition("/")[2]) for it in answer.sources)
    named = [it for it, place in places if (place or it.location) in answer.text]
    read = (reading.source for step in answer.steps for reading in step.readings)
    return named or list(dict.fromkeys(read)) or list(answer.sources)


def _status_text(
    event: events.ToolStarted | events.Running,
) -> str:
    match event:
        case events.ToolStarted(call):
            return one_line(str(call), 70)
        case events.Running(description):
            return one_line(description, 70)


def show_compacted(screen: Screen, compacted: events.Compacted) -> None:
    """Tell the user that the conversation was shortened, and what the model still remembers."""
    answers = "answer" if compacted.kept == 1 else f"{compacted.kept} answers"
    screen.notice(
        f"Compacted {plural(compacted.turns, 'turn')}, from about {compacted.before:,} tokens to "
        f"{compacted.after:,}. The model keeps your questions and the last {answers}; "
        "name a file again if it needs one."
    )
