"""Decides which files `--fix` may rewrite."""

import os
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.feedback import Feedback
from agentcli.check.documents import Document
from agentcli.check.vendored import origin_of
from agentcli.project.editing.saved import SavedFile
from agentcli.project.files.gate import Gate, is_stream, real_path, require_writable


class Rewritable:
    """The saved files of the documents that may be rewritten, each read once."""

    def __init__(self, gate: Gate, feedback: Feedback) -> None:
        self.files: dict[str, SavedFile] = {}  # by the document's name
        self._gate = gate
        self._feedback = feedback

    def allows(self, document: Document) -> bool:
        return not self._refusal(document)

    def allows_or_says_why(self, document: Document) -> bool:
        if reason := self._refusal(document):
            self._feedback.notice(reason, once=True)
        return not reason

    def _refusal(self, document: Document) -> str:
        """A document is first asked about as it is saved, and later with its new text."""
        name = document.name
        try:
            if name not in self.files:
                file = file_to_rewrite(document, self._gate)
                if twin := next((it for it in self.files.values() if it.path == file.path), None):
                    return f"{name} is the same file as {twin.name}, and is fixed with it."
                self.files[name] = file
            self.files[name].with_text(document.text)  # Its encoding may lack a character.
        except UsageError as error:
            return str(error)
        return ""


def file_to_rewrite(document: Document, gate: Gate) -> SavedFile:
    """Return the document's file. Raise `UsageError` if it must be left as it is."""
    name, root = document.name, gate.root
    path, real = Path(os.path.normpath(gate.folder / name)), real_path(gate.folder / name)
    if is_stream(path):
        raise UsageError(f"{name} is a stream, so it was not fixed.", "Give a file.")
    try:
        gate.check_link(Path(name), name)
    except UsageError as error:
        raise UsageError(f"{error.message} It was not fixed.", error.hint) from None
    if origin := origin_of(path, root, document.text) or origin_of(real, root, document.text):
        raise UsageError(f"{name} is {origin}, so it was not fixed.", "Update it from its source.")
    require_writable(real, name)
    file = SavedFile.read(real, name)
    if file.text != document.text:
        is_misread = "\ufffd" in document.text + file.text or not file.text.isascii()
        cause = "is not Unicode" if is_misread else "has changed since it was read"
        raise UsageError(f"{name} {cause}, so it was left.", "Save it as UTF-8, and run again.")
    return file
