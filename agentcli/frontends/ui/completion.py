"""Completing commands, models and @file mentions."""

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
MAX_OFFERS = 50
_COMMAND = re.compile(r"/\w*")
_MODEL = re.compile(r"/model +(\S*)")
_MENTION = re.compile(r"(?<!\S)@(\S*)\Z")


class Completions(Completer):
    def __init__(
        self, commands: Mapping[str, str], workspace: ProjectFiles, models: Callable[[], list[str]]
    ) -> None:
        self._commands = commands
        self._workspace = workspace
        self._list_models = models
        self._models: list[str] | None = None
        self._files: dict[str, Path] | None = None

    def forget(self) -> None:
        """Files and models come and go between two questions."""
        self._files = self._models = None

    def applies_to(self, document: Document) -> bool:
        return document.text.startswith("/") or "@" in document.current_line

    def get_completions(self, document: Document, _: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        if _COMMAND.fullmatch(typed):
            for name, text in self._commands.items():
                if name.startswith(typed[1:].lower()):
                    yield Completion(f"/{name}", -len(typed), display_meta=text)
        elif match := _MODEL.fullmatch(typed):
            found = (name for name in self._model_names() if match[1].lower() in name.lower())
            yield from (Completion(name, -len(match[1])) for name in islice(found, MAX_OFFERS))
        elif match := _MENTION.search(document.current_line_before_cursor):
            for name in islice(self._files_like(match[1]), MAX_OFFERS):
                text = f'@"{name}"' if re.search(r"[\s(),;'<>]", name) else f"@{name}"
                yield Completion(text, -len(match[0]), display=name)

    def _model_names(self) -> list[str]:
        if self._models is None:
            self._models = []
            with suppress(AgentError):
                self._models = [name for name in self._list_models() if name.isprintable()]
        return self._models

    def _files_like(self, part: str) -> Iterator[str]:
        """Names that start so come first, then shallow ones."""
        files = self._files = self._files or self._listing()
        part = part.lower().replace("\\", "/").lstrip('"').removeprefix("./")
        names = [name for name in files if part in name.lower()]
        names.sort(key=lambda name: f"/{part}" not in f"/{name.lower()}")
        return (name for name in names if self._workspace.allows(files[name]))

    def _listing(self) -> dict[str, Path]:
        root, here = self._workspace.root, self._workspace.folder
        named = (
            (path.relative_to(here if path.is_relative_to(here) else root).as_posix(), path)
            for path in islice(walk(root), MAX_FILES)
        )
        return {name: path for name, path in named if name.isprintable()}
