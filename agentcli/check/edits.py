"""The errors that an edit adds to a file. Those that it had before are not the model's."""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from agentcli.check.checker import Checker
from agentcli.check.documents import Document
from agentcli.check.files import REQUIREMENTS
from agentcli.check.findings import Report

_REQUIREMENT = re.compile(r"^[ \t]*([A-Za-z0-9][\w.\[\],=<>!~*-]*)(?=\s*(?:$|[#;]))", re.MULTILINE)


def check_edit(
    checker: Checker, path: Path, name: str, old: str, new: str, drafted: Collection[Path]
) -> Report:
    """`drafted` files are not on the disk yet, but may be imported."""
    after = _check(checker, path, name, new)
    if not after.findings:
        return after
    before = _check(checker, path, name, old).findings
    allowed = Counter((it.kind, it.name) for it in before)
    was_unreadable = any(it.kind == "syntax" for it in before)
    local = {part.removesuffix(".py").replace("_", "-") for it in drafted for part in it.parts}
    added = []
    for finding in after.findings:
        allowed[finding.kind, finding.name] -= 1
        is_local = finding.name.partition(".")[0].replace("_", "-") in local
        if allowed[finding.kind, finding.name] < 0 and not (was_unreadable or is_local):
            added.append(finding)
    after.findings = added
    return after


def _check(checker: Checker, path: Path, name: str, text: str) -> Report:
    if REQUIREMENTS.fullmatch(path.name):
        installs = (f"pip install '{line}'" for line in _REQUIREMENT.findall(text))
        document = Document(name, "\n".join(["```sh", *installs, "```"]), "markdown")
    elif checker.can_read(path):
        document = checker.document(name, text, path)
    else:
        return Report(unchecked={name: "That kind of file is not checked."})
    report = checker.check([document]) if document.text.strip() else Report()
    if document.format == "source" and not document.is_too_large:
        report.findings += checker.compile_errors(document)
    return report
