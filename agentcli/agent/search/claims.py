"""Recognises an answer that says it has changed files."""

import re

from agentcli.agent.run import Run
from agentcli.agent.search.candidate import Candidate
from agentcli.base.markdown import FENCED
from agentcli.base.regex import lazy_regex

_DONE = (
    r"(?:now |also |just |successfully )*"
    r"(?:updated|edited|modified|changed|created|added|renamed|removed|deleted|fixed|replaced)\b"
)
_CLAIM = lazy_regex(
    rf"\b(?:I|we)(?:'ve| have)? {_DONE}(?P<what>.{{0,120}})"
    rf"|(?P<file>\w\.\w{{1,9}}\W{{0,2}} (?:file )?(?:has been|is now) {_DONE})",
    re.IGNORECASE,
)
_NAMES_FILE = lazy_regex(r"\bfiles?\b|\w\.[a-z]{1,4}\b(?!\()|\b(?:README|project)\b")


def false_claim(run: Run, candidate: Candidate) -> str:
    """Return a notice if the answer tells of an edit where there is none, or else ""."""
    may_edit, drafts = run.task.may_edit, run.context.project.drafts
    if (may_edit and drafts and drafts.edits) or run.refusals.reasons or candidate.refusal:
        return ""
    # Without the right to edit, "I have changed" may only mean the code that the answer shows.
    claims = _CLAIM.finditer(FENCED.sub("", candidate.text))
    if not any(may_edit or it["file"] or _NAMES_FILE.search(it["what"]) for it in claims):
        return ""
    hint = "" if may_edit else " To let the model change files, give --edit, or type /edit."
    return f"The answer speaks of an edit, but no file was changed.{hint}"
