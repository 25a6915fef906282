"""Reading documents from disk."""

import re
from collections.abc import Sequence
from pathlib import Path

from agentcli.errors import UsageError
from agentcli.text import read_unicode
from agentcli.verify.documents import FORMATS, Document, format_of

MAX_FILES = 10_000
REQUIREMENTS = re.compile(r".*(?:requirements|constraints).*\.(?:txt|in)", re.IGNORECASE)
_ADVICE = "Give Python, Markdown or notebook files."


def read_documents(paths: Sequence[Path]) -> list[Document]:
    files = list(dict.fromkeys(file for path in paths for file in _files(path)))
    if len(files) > MAX_FILES:
        raise UsageError(f"That is more than {MAX_FILES:,} files.", "Check them in parts.")
    return list(map(_read, files))


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    from agentcli.workspace.walk import walk

    real = path.resolve()  # A relative path has no parents to hold a .gitignore.
    found = [path / it.relative_to(real) for it in walk(real) if it.suffix.lower() in FORMATS]
    if not found:
        raise UsageError(f"{path} holds nothing that can be checked.", _ADVICE)
    return found


def _read(path: Path) -> Document:
    text, suffix = read_unicode(path), path.suffix.lower()
    if REQUIREMENTS.fullmatch(path.name):
        raise UsageError(f"{path} lists packages.", f"Run `agent check-pkg -r {path}`.")
    if suffix not in (*FORMATS, "", ".txt"):
        raise UsageError(f"{path} is not a kind of file that can be checked.", _ADVICE)
    return Document(
        path.as_posix(), text, FORMATS.get(suffix) or format_of(text), path.resolve().parent
    )
