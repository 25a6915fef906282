"""Treats the functions in an answer as an edit of the files that the model has read."""

from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from agentcli.agent.tools.base import Context
from agentcli.base.errors import UsageError
from agentcli.base.text import printable
from agentcli.languages.protocol import Language
from agentcli.project.editing.drafts import Drafts, is_test
from agentcli.project.editing.slips import require_whole


def adopt(code: str, context: Context, drafts: Drafts, shown: Container[str]) -> list[str]:
    """Draft the edits that the code stands for, and return the names that they leave out.

    Raise `UsageError` if a function fits several places, or leaves code out.
    """
    language, code = context.languages.main, printable(code)
    if not (editor := language.editor):
        return []
    for path, text in editor.splice(code, _editable_files(language, drafts), shown):
        require_whole(path.name, drafts.read(path), text)
        drafts.put({path: text})
    return editor.left_out(code, _editable_files(language, drafts)) if drafts.edits else []


def _editable_files(language: Language, drafts: Drafts) -> dict[Path, str]:
    """Return the text of each source file that the model has read. Tests are left alone."""
    files = {}
    for path, saved in drafts.seen.items():
        if path.suffix.lower() in language.suffixes and not is_test(saved.name):
            with suppress(UsageError):
                files[drafts.writable(str(path))] = drafts.read(path)
    return files
