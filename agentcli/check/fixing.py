"""Drafts the edits of `--fix`, for the files that may be rewritten."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.feedback import Feedback
from agentcli.check.applier import Applier
from agentcli.check.checker import Checker
from agentcli.check.documents import Document
from agentcli.check.findings import Finding
from agentcli.check.references import Report
from agentcli.check.vendored import origin_of
from agentcli.project.editing.saved import FileEdit, SavedFile
from agentcli.project.files.gate import Gate, real_path, require_writable


def draft_fixes(
    checker: Checker,
    gate: Gate,
    documents: Sequence[Document],
    report: Report,
    feedback: Feedback,
    unsafe: bool = False,
) -> dict[FileEdit, list[Finding]]:
    """Return each file's edit, with the findings that it mends. Nothing is written.

    A file that cannot be rewritten is left with a notice.
    """
    findings: defaultdict[str, list[Finding]] = defaultdict(list)
    for finding in report.findings:
        findings[finding.path].append(finding)
    drafts: dict[FileEdit, list[Finding]] = {}
    for document in documents:
        applier = Applier(checker, unsafe)
        if not any(map(applier.can_fix, findings[document.name])):
            continue
        try:
            file = file_to_rewrite(document, gate)
            if any(edit.before.path == file.path for edit in drafts):  # A link leads to it too.
                continue
            feedback.status(f"Fixing {document.name}")
            fixed = applier.apply(document, findings[document.name])
            edit = FileEdit(file, fixed.document.text)
            if fixed.mended and edit.data != file.data:
                drafts[edit] = sorted(fixed.mended, key=lambda finding: finding.span)
        except UsageError as error:
            feedback.notice(str(error))
    return drafts


def file_to_rewrite(document: Document, gate: Gate) -> SavedFile:
    """Return the document's file. Raise `UsageError` if it must be left as it is."""
    name, root = document.name, gate.root
    path, real = Path(os.path.normpath(gate.folder / name)), real_path(gate.folder / name)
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
