"""The user's own commands and skills, which are Markdown files.

A command is a question that the user sends by its name. A skill is advice that the model reads when
it needs to. Neither can run or permit anything, so a project may bring its own.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from msgspec import Struct

from agentcli.base.errors import UsageError
from agentcli.base.paths import config_dir
from agentcli.base.text import one_line, printable, read_text
from agentcli.project.files.access import ProjectFiles

MAX_FILES = 100  # of one folder
_PROJECT_FOLDERS = (".claude", ".agents")
_NAME = re.compile(r"[a-z][a-z\d_-]{0,63}")
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)?---[ \t]*(?:\n|\Z)", re.DOTALL)
_DESCRIPTION = re.compile(r"^description: *[>|]?[-+]?(.*(?:\n[ \t].*)*)", re.M | re.IGNORECASE)
_ARGUMENTS = "$ARGUMENTS"


class SavedPrompt(Struct, frozen=True):
    description: str
    text: str
    folder: Path

    def with_arguments(self, arguments: str) -> str:
        if _ARGUMENTS in self.text:
            return self.text.replace(_ARGUMENTS, arguments)
        return f"{self.text}\n\n{arguments}".strip()


def commands_in(files: ProjectFiles) -> dict[str, SavedPrompt]:
    found = _read(files, "commands", "*.[mM][dD]")
    return {name: it for path, it in found if _NAME.fullmatch(name := path.stem.lower())}


def skills_in(files: ProjectFiles) -> dict[str, SavedPrompt]:
    found = _read(files, "skills", "*/[sS][kK][iI][lL][lL].[mM][dD]")
    return {name: it for path, it in found if _NAME.fullmatch(name := path.parent.name.lower())}


def _read(files: ProjectFiles, kind: str, pattern: str) -> Iterator[tuple[Path, SavedPrompt]]:
    """The user's own come last, so that a project cannot take one of their names."""
    own = config_dir()
    for home in (*(files.root / name for name in _PROJECT_FOLDERS), own):
        for path in sorted(islice((home / kind).glob(pattern), MAX_FILES)):
            with suppress(UsageError):
                text = read_text(path) if home is own else files.glance(path)
                yield path, _parsed(printable(text), path.parent)


def _parsed(text: str, folder: Path) -> SavedPrompt:
    front = _FRONT_MATTER.match(text)
    body = text[front.end() if front else 0 :].strip()
    described = _DESCRIPTION.search(front[1] or "") if front else None
    description = described[1].strip().strip("\"'") if described else body.partition("\n")[0]
    return SavedPrompt(one_line(description.lstrip("# "), 300), body, folder)
