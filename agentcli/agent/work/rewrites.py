"""Treats the functions in an answer as an edit of the files that the model has read."""

import re
from contextlib import suppress
from pathlib import Path

from agentcli.agent.task import Task
from agentcli.agent.tools.base import Context
from agentcli.base.errors import UsageError
from agentcli.base.markdown import prose_of
from agentcli.base.text import printable
from agentcli.languages.protocol import Language
from agentcli.project.editing.drafts import Drafts, is_test
from agentcli.project.editing.slips import require_whole


def answer_to_edits(answer: str, context: Context, task: Task, read: str) -> list[str]:
    """Draft the edits that an answer's code stands for, and return the names that they leave out.

    `read` is all that the model was shown. Raise `UsageError` if a function fits several places,
    or leaves code out.
    """
    language, drafts = context.languages.main, context.drafts
    if not (editor := language.editor):
        return []
    code = printable(editor.code_of(answer).text)
    shown = {each.name.rpartition(" ")[2] for each in (*task.symbols, *task.matches)}
    for path, text in editor.splice(code, _editable_files(language, drafts), shown, read):
        require_whole(path.name, drafts.read(path), text)
        drafts.put({path: text})
    files, words = _editable_files(language, drafts), _words(task)
    named = {path: files[path] for it in task.files if (path := Path(it.real_path)) in files}
    for path, text in editor.add(code, named or files, shown, words) if task.may_edit else ():
        drafts.put({path: text})
    return editor.left_out(code, _editable_files(language, drafts)) if drafts.edits else []


def shows_rename(answer: str, context: Context, task: Task) -> bool:
    """Return whether the answer copies a definition under another name that the question gives."""
    language = context.languages.main
    if not (editor := language.editor):
        return False
    files = _editable_files(language, context.drafts)
    return editor.is_renamed_copy(editor.code_of(answer).text, files, _words(task))


def _words(task: Task) -> set[str]:
    return set(re.findall(r"\w+", prose_of(task.text)))


def _editable_files(language: Language, drafts: Drafts) -> dict[Path, str]:
    """Return the text of each source file that the model has read. Tests are left alone."""
    files = {}
    for path, saved in drafts.seen.items():
        if path.suffix.lower() in language.suffixes and not is_test(saved.name):
            with suppress(UsageError):
                files[drafts.writable(str(path))] = drafts.read(path)
    return files
