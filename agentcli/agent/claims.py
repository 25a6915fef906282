"""Recognises an answer that says it has changed files."""

import re

from agentcli.base.markdown import FENCED

_DONE = (
    r"(?:now |also |just |successfully )*"
    r"(?:updated|edited|modified|changed|created|added|renamed|removed|deleted|fixed|replaced)\b"
)
_CLAIM = re.compile(
    rf"\b(?:I|we)(?:'ve| have)? {_DONE}(?P<what>.{{0,120}})"
    rf"|(?P<file>\w\.\w{{1,9}}\W{{0,2}} (?:file )?(?:has been|is now) {_DONE})",
    re.IGNORECASE,
)
_NAMES_FILE = re.compile(r"\bfiles?\b|\w\.[a-z]{1,4}\b(?!\()|\b(?:README|project)\b")


def claims_an_edit(answer: str, may_edit: bool) -> bool:
    """Without the right to edit, "I have changed" may only mean the code that the answer shows."""
    for claim in _CLAIM.finditer(FENCED.sub("", answer)):
        if may_edit or claim["file"] or _NAMES_FILE.search(claim["what"]):
            return True
    return False
