"""Finds the errors that an edit adds to a file. Those that it had before are not the model's."""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from agentcli.check.checker import Checker
from agentcli.check.documents import Document
from agentcli.check.files import REQUIREMENTS
from agentcli.check.findings import Finding

_REQUIREMENT = re.compile(r"^[ \t]*([A-Za-z0-9][\w.\[\],=<>!~*-]*)(?=\s*(?:$|[#;]))", re.MULTILINE)


def added_errors(
    checker: Checker, path: Path, name: str, old: str, new: str, drafted: Collection[Path]
) -> list[Finding]:
    """Return the errors of `new` that `old` lacks. Unsaved `drafted` files may be imported."""
    if not (after := _errors(checker, path, name, new)):
        return []
    before = _errors(checker, path, name, old)
    if any(error.kind == "syntax" for error in before):
        return []
    allowed = Counter((error.kind, error.name) for error in before)
    local = {Path(part).stem.replace("_", "-") for file in drafted for part in file.parts}
    added = []
    for error in after:
        allowed[error.kind, error.name] -= 1
        is_local = error.name.partition(".")[0].replace("_", "-") in local
        if allowed[error.kind, error.name] < 0 and not is_local:
            added.append(error)
    return added


def _errors(checker: Checker, path: Path, name: str, text: str) -> list[Finding]:
    if REQUIREMENTS.fullmatch(path.name):
        installs = (f"pip install '{line}'" for line in _REQUIREMENT.findall(text))
        document = Document(name, "\n".join(["```sh", *installs, "```"]), "markdown")
    elif checker.can_read(path) and text.strip():
        document = checker.document(name, text, path)
    else:
        return []
    errors = checker.check([document]).errors
    if document.format == "source" and not document.is_too_large:
        errors += checker.compile_errors(document)
    return errors
