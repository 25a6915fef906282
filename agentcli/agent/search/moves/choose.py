"""Cuts an answer before a wrong name, and makes the model choose a real one to go on with.

Told of its mistake, a small model makes it again. So it never sees the name, and cannot write it.
"""

import re

from agentcli.agent import prompts
from agentcli.agent.answer import Repair
from agentcli.agent.run import Run
from agentcli.agent.search.candidate import ANSWER, Candidate
from agentcli.agent.search.moves.hint import cut_before, from_line
from agentcli.base.text import one_line
from agentcli.check.findings import Finding
from agentcli.check.spans import Span

_IMPORT = re.compile(r"\s*(?:from|import)\b")


def real_name(run: Run, candidate: Candidate) -> Candidate | None:
    wrong = next((each for each in _wrong_names(candidate) if each.choices), None)
    if not (wrong and run.repairs_in_place):
        return None
    line = candidate.text.split("\n")[wrong.line - 1]
    before, after = line[: wrong.span.column], line[wrong.span.end_column :]
    offers = run.retriever.choices(wrong, {repair.new for repair in candidate.repairs})
    if after.startswith("("):
        offers = {name: api for name, api in offers.items() if api.signature or not api.package}
    if _IMPORT.match(before) or not offers:
        return None
    chosen = next(iter(offers))
    if len(offers) > 1:
        listed = [
            f"{name}: {one_line(api.summary, 80)}".rstrip(": ") for name, api in offers.items()
        ]
        comment = run.retriever.comment("\n".join([*listed, prompts.CHOOSE_NAME]))
        kept, comment = cut_before(candidate.text, wrong.line, comment)
        chosen = run.writer.choice(kept + comment.rstrip(), list(offers)) or chosen
    comment = run.retriever.usage([offers[chosen]])
    begun = before + chosen + after[:1]  # Else the model may make a longer name of it.
    text = from_line(run, candidate, wrong.line, comment, begun)
    return candidate.revised(text, Repair(wrong.name, chosen, wrong.message)) if text else None


def _wrong_names(candidate: Candidate) -> list[Finding]:
    """A run may find a member missing where the check did not know the object's type."""
    crash = candidate.crash
    if not (crash and crash.missing and crash.is_certain):
        return candidate.wrong_uses
    leaf = crash.missing.rpartition(".")[2]
    for number, line in list(enumerate(candidate.text.split("\n"), 1))[crash.line - 1 :]:
        if found := re.search(rf"(?<=\.){re.escape(leaf)}\b", line):
            span = Span(number, found.start(), number, found.end())
            facts = ANSWER, span, crash.missing, "missing-name"
            return [Finding(*facts, "error", crash.error, choices=crash.members)]
    return candidate.wrong_uses
