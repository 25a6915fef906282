"""Completes commands, model names and @file mentions in the REPL."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from agentcli.base.errors import AgentError
from agentcli.project.files.access import ProjectFiles
from agentcli.project.files.walk import walk

MAX_FILES = 20_000
MAX_COMPLETIONS = 50
_COMMAND = re.compile(r"/[\w-]*")
_MODEL = re.compile(r"/model +(\S*)")
_MENTION = re.compile(r"(?<!\S)@(\S*)\Z")


class Completions(Completer):
    def __init__(
        self, commands: Mapping[str, str], files: ProjectFiles, models: Callable[[], list[str]]
    ) -> None:
        self._commands = commands
        self._files = files
        self._list_models = models
        self._models: list[str] | None = None
        self._paths: dict[str, Path] | None = None

    def clear_cache(self) -> None:
        """Clear the cached files and models, since they may change between two questions."""
        self._paths = self._models = None

    def applies_to(self, document: Document) -> bool:
        """Return whether the text is a slash command, or its current line has an @."""
        return document.text.startswith("/") or "@" in document.current_line

    def get_completions(self, document: Document, _: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        if _COMMAND.fullmatch(typed):
            for name, text in self._commands.items():
                if name.startswith(typed[1:].lower()):
                    yield Completion(f"/{name}", -len(typed), display_meta=text)
        elif match := _MODEL.fullmatch(typed):
            found = (name for name in self._model_names() if match[1].lower() in name.lower())
            yield from (Completion(name, -len(match[1])) for name in islice(found, MAX_COMPLETIONS))
        elif match := _MENTION.search(document.current_line_before_cursor):
            for name in islice(self._matching_files(match[1]), MAX_COMPLETIONS):
                text = f'@"{name}"' if re.search(r"[\s(),;'<>]", name) else f"@{name}"
                yield Completion(text, -len(match[0]), display=name)

    def _model_names(self) -> list[str]:
        if self._models is None:
            self._models = []
            with suppress(AgentError):
                self._models = [name for name in self._list_models() if name.isprintable()]
        return self._models

    def _matching_files(self, part: str) -> Iterator[str]:
        """Return the allowed file names that contain `part`.

        Those where a folder or file name starts with `part` come first, then the less deeply
        nested.
        """
        paths = self._paths = self._paths or self._list_paths()
        part = part.lower().replace("\\", "/").lstrip('"').removeprefix("./")
        names = [name for name in paths if part in name.lower()]
        names.sort(key=lambda name: f"/{part}" not in f"/{name.lower()}")
        return (name for name in names if self._files.allows(paths[name]))

    def _list_paths(self) -> dict[str, Path]:
        root, here = self._files.root, self._files.folder
        named = (
            (path.relative_to(here if path.is_relative_to(here) else root).as_posix(), path)
            for path in islice(walk(root), MAX_FILES)
        )
        return {name: path for name, path in named if name.isprintable()}
