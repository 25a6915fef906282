"""Reading documents from disk."""

import re
from collections.abc import Sequence
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.text import read_unicode
from agentcli.check.checker import Checker
from agentcli.check.documents import Document

MAX_FILES = 10_000
REQUIREMENTS = re.compile(r".*(?:requirements|constraints).*\.(?:txt|in)", re.IGNORECASE)
_ADVICE = "Give Python, Markdown or notebook files."


def read_documents(checker: Checker, folder: Path, paths: Sequence[Path]) -> list[Document]:
    """Read the named files, and those in the named folders. Relative paths start at `folder`."""
    files = list(dict.fromkeys(file for path in paths for file in _files(checker, folder, path)))
    if len(files) > MAX_FILES:
        raise UsageError(f"That is more than {MAX_FILES:,} files.", "Check them in parts.")
    return [_read(checker, folder, file) for file in files]


def _files(checker: Checker, folder: Path, path: Path) -> list[Path]:
    real = (folder / path).resolve()
    if not real.is_dir():
        return [path]
    from agentcli.project.files.walk import walk

    found = [path / file.relative_to(real) for file in walk(real) if checker.can_read(file)]
    if not found:
        raise UsageError(f"{path} holds nothing that can be checked.", _ADVICE)
    return found


def _read(checker: Checker, folder: Path, path: Path) -> Document:
    text = read_unicode(folder / path, str(path))
    if REQUIREMENTS.fullmatch(path.name):
        raise UsageError(f"{path} lists packages.", f"Run `agent check-pkg -r {path}`.")
    if not checker.can_read(path) and path.suffix.lower() not in ("", ".txt"):
        raise UsageError(f"{path} is not a kind of file that can be checked.", _ADVICE)
    return checker.document(path.as_posix(), text, (folder / path).resolve().with_name(path.name))
