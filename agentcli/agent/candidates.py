"""The versions of an answer, and which of them is best."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from agentcli.agent.events import Repair
from agentcli.base.markdown import code_blocks
from agentcli.check.findings import Finding
from agentcli.check.references import Report
from agentcli.languages.protocol import Trial

ANSWER = "answer"  # the path of its findings
_OF_USE = ("missing-name", "missing-module", "unknown-keyword", "argument-count", "undefined-name")


@dataclass(frozen=True)
class Candidate:
    """One version of an answer, with its check report, the repairs that led to it, and its run."""

    text: str
    report: Report
    repairs: tuple[Repair, ...] = ()
    trial: Trial | None = None
    lacks_function: bool = False  # It does not define what was asked for.
    needs_lesson: bool = False  # The model has had none, and the search does not bear it out.

    @property
    def faults(self) -> list[Finding]:
        """Return what calls for a repair: errors, and doubtful names that have a fix."""
        return [
            finding
            for finding in self.report.findings
            if finding.severity == "error"
            or (finding.fix and finding.kind in ("missing-name", "unknown-keyword"))
        ]

    @property
    def doubts(self) -> list[Finding]:
        """Return the errors and the warnings about how a library is used, the errors first."""
        found = (finding for finding in self.report.findings if finding.kind in _OF_USE)
        return sorted(found, key=lambda finding: finding.severity != "error")

    @property
    def badness(self) -> tuple[int, ...]:
        """Return a sort key that puts the best candidate first, by its check alone.

        Missing or unparsable code ranks last, and an incomplete check before that, because their
        errors cannot be counted.
        """
        is_incomplete, errors = not self.report.is_complete, len(self.report.errors)
        return (
            self.is_unreadable,
            self.lacks_function,
            is_incomplete,
            errors,
            len({*self.faults, *self.doubts}),
            self.needs_lesson,
        )

    @property
    def has_no_code(self) -> bool:
        return not any(block.code.strip() for block in code_blocks(self.text))

    @property
    def is_unreadable(self) -> bool:
        return self.has_no_code or any(error.kind == "syntax" for error in self.report.errors)

    @property
    def has_run(self) -> bool:
        return self.trial is not None and self.trial.status in ("passed", "ran")

    @property
    def has_loaded(self) -> bool:
        """Whether it loads or compiles, where there was no call to try it with."""
        return self.trial is not None and self.trial.status == "loaded" and not self.trial.example

    @property
    def has_failed(self) -> bool:
        return self.trial is not None and self.trial.status == "failed"

    @property
    def is_sound(self) -> bool:
        is_suspect = self.lacks_function or self.needs_lesson
        return not (self.faults or self.doubts or self.has_failed or is_suspect)


def best_of(candidates: Sequence[Candidate]) -> Candidate:
    """Prefer one that runs, then the best check, then the most agreement, then the earliest."""
    votes = _votes(candidates)

    def rank(candidate: Candidate) -> tuple[object, ...]:
        agreeing = votes[candidate.trial.output] if candidate.trial else 0
        return not candidate.has_run, candidate.badness, candidate.has_failed, -agreeing

    return min(candidates, key=rank)


def is_settled(candidates: Sequence[Candidate]) -> bool:
    """Return whether more samples would be wasted."""
    best, first = best_of(candidates), candidates[0]
    if first.is_sound and not first.repairs:
        return True
    can_vote = best.trial is not None and best.trial.status == "ran" and best.trial.output
    return best.is_sound and (not can_vote or max(_votes(candidates).values()) > 1)


def _votes(candidates: Sequence[Candidate]) -> Counter[str]:
    """Count the candidates that ran and printed each result."""
    return Counter(each.trial.output for each in candidates if each.trial and each.has_run)
