"""Drafting the fixes that there is evidence for, and that need nothing else rewritten."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from agentcli.base.feedback import Feedback
from agentcli.check.checker import Checker
from agentcli.check.documents import Document
from agentcli.check.findings import Finding, Report, apply
from agentcli.project.editing.saved import FileEdit, SavedFile

PASSES = 3  # A name can be judged only once its import is there.


def draft_fixes(
    checker: Checker,
    folder: Path,
    documents: Sequence[Document],
    report: Report,
    feedback: Feedback,
) -> dict[FileEdit, list[Finding]]:
    """Each file's edit, with the findings that it mends."""
    faulty = _fixable(report)
    saved = {
        it.name: file
        for it in documents
        if it.name in faulty
        and it.format != "notebook"
        and (file := _as_saved(it, folder, feedback))
    }
    drafts = {it.name: it for it in documents if it.name in saved}
    mended: dict[str, list[Finding]] = {name: [] for name in drafts}
    for _ in range(PASSES):
        if not (names := [name for name in drafts if name in faulty]):
            break
        for name in names:
            text = apply(drafts[name].text, checker.placed(drafts[name], faulty[name]))
            drafts[name] = replace(drafts[name], text=text)
            mended[name] += faulty[name]
        faulty = _fixable(checker.check([drafts[name] for name in names]))
    return {FileEdit(saved[name], drafts[name].text): mended[name] for name in drafts}


def _fixable(report: Report) -> dict[str, list[Finding]]:
    by_path: dict[str, list[Finding]] = {}
    for finding in report.findings:
        if (fix := finding.fix) and fix.is_drop_in and (fix.edit or fix.import_line):
            by_path.setdefault(finding.path, []).append(finding)
    return by_path


def _as_saved(document: Document, folder: Path, feedback: Feedback) -> SavedFile | None:
    file = SavedFile.read((folder / document.name).resolve(), document.name)
    if file.text == document.text:
        return file
    cause = "is not Unicode" if "\ufffd" in document.text else "has changed since it was read"
    feedback.notice(f"{document.name} {cause}, so it was left. Save it as UTF-8, and run again.")
    return None
