"""The REPL's input line and status line."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from prompt_toolkit import PromptSession
from prompt_toolkit.application import get_app
from prompt_toolkit.completion import ThreadedCompleter
from prompt_toolkit.enums import DEFAULT_BUFFER
from prompt_toolkit.filters import Condition, has_focus
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.output import create_output
from prompt_toolkit.styles import Style

from agentcli.base.text import one_line, printable
from agentcli.frontends.ui.completion import Completions
from agentcli.models.providers.base import Provider

_STYLE = Style.from_dict({"prompt": "bold ansicyan", "bottom-toolbar": "noreverse dim"})
_MENU_LINES = 6
_SHORTEST_MODEL = 12
_FENCE = re.compile(r"^[ \t]*```|```\w*[ \t]*$")


@dataclass(frozen=True)
class StatusBar:
    """The line under the prompt: the model, the environment and how full the context is."""

    provider: Provider
    environment: str
    fullness: float
    abilities: str = ""

    def fitted(self, width: int) -> str:
        """Return the status line, with names shortened to fit `width`.

        The place that questions are sent to is never shortened.
        """
        provider = self.provider
        place = provider.place and f"→ {provider.place}"
        fullness = f"{self.fullness:.0%} of {_in_thousands(provider.window)}"
        short_model = provider.model.rpartition("/")[2]
        for model, environment in (
            (provider.model, self.environment),
            (short_model, self.environment),
            (short_model, self.environment.partition(" (")[0]),
        ):
            rest = " · ".join(filter(None, [environment, self.abilities, fullness]))
            start = f"{place} · " if place else ""
            if len(start + model + rest) + 3 < width:
                break
        room = max(width - len(start + rest) - 4, _SHORTEST_MODEL)
        return printable(f"{start}{one_line(model, room)} · {rest}")


class Prompt:
    """The input line, with history, completion and multi-line editing."""

    def __init__(self, past_questions: Sequence[str], completions: Completions) -> None:
        self._completions = completions
        self._session: PromptSession[str] = PromptSession(
            [("class:prompt", "> ")],
            multiline=True,
            prompt_continuation="  ",
            history=InMemoryHistory([printable(question) for question in past_questions]),
            completer=ThreadedCompleter(completions),
            # Reserve lines for the completion menu only while it may open.
            complete_while_typing=Condition(
                lambda: completions.applies_to(get_app().current_buffer.document)
            ),
            reserve_space_for_menu=_MENU_LINES,
            key_bindings=_key_bindings(),
            enable_suspend=True,
            style=_STYLE,
            output=None if sys.stdout.isatty() else create_output(sys.stderr),
        )

    def read(self, status: StatusBar, begun: str) -> str:
        """Read one question or command, whose start may be typed already.

        Raise `EOFError` for Ctrl-D, and `KeyboardInterrupt` for Ctrl-C.
        """
        self._completions.clear_cache()

        def status_line() -> str:
            if _is_in_code(self._session.default_buffer.text):
                return "Close the code with ``` to send it."
            return status.fitted(get_app().output.get_size().columns)

        return self._session.prompt(bottom_toolbar=status_line, default=begun)


def _key_bindings() -> KeyBindings:
    keys = KeyBindings()
    is_typing = has_focus(DEFAULT_BUFFER)  # and not searching

    @keys.add("enter", filter=is_typing)
    def submit_or_continue(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        chosen = buffer.complete_state and buffer.complete_state.current_completion
        if chosen and chosen.text.startswith("@"):
            buffer.insert_text(" ")
        elif buffer.document.text_before_cursor.endswith("\\"):
            buffer.delete_before_cursor()
            buffer.newline(copy_margin=False)
        elif _is_in_code(buffer.text):
            buffer.newline(copy_margin=False)
        elif buffer.text.strip():
            buffer.validate_and_handle()

    @keys.add("escape", "enter", filter=is_typing)
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.newline(copy_margin=False)

    return keys


def _is_in_code(text: str) -> bool:
    """Return whether the text ends inside an open code block.

    Only a fence at the start or end of a line counts, not backticks within a sentence.
    """
    return sum(line.count("```") for line in text.split("\n") if _FENCE.search(line)) % 2 == 1


def _in_thousands(tokens: int) -> str:
    return f"{tokens // (1024 if tokens % 1000 else 1000)}k"
