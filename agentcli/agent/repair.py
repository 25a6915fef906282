"""Checks an answer and repairs it, in a limited number of rounds.

A small model that is told of its mistake often repeats it. So when the right name is known, the
answer is cut at the wrong name and the model continues from the right one, on a cached prefix.
If the service cannot continue a partial answer, only the fixes that need no model are made.
"""

import re
from collections.abc import Generator, Iterable
from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from agentcli.agent import prompts
from agentcli.agent.continuations import DEFINITION, FENCE, is_closed, is_continuation
from agentcli.agent.events import Checking, Event, Notice, Repair, Revised
from agentcli.agent.replies import Replies
from agentcli.base.errors import AgentError, ServiceError
from agentcli.base.markdown import code_blocks
from agentcli.base.messages import Message
from agentcli.check.applier import Applier
from agentcli.check.checker import Checker
from agentcli.check.documents import Document
from agentcli.check.findings import Finding
from agentcli.check.references import Reference, Report
from agentcli.check.text_edits import EditedText

MAX_ROUNDS = 5
MAX_ASKS = 1
ANSWER = "answer"
_USED_NAME = re.compile(r"(?<![\w.])\w+")


@dataclass(frozen=True)
class Attempt:
    """One version of an answer, with its check report and the repairs that led to it."""

    text: str
    report: Report
    repairs: tuple[Repair, ...]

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
    def badness(self) -> tuple[bool, bool, int, int]:
        """Return a sort key that puts the best attempt first.

        Missing or unparsable code ranks last, and an incomplete check before that, because their
        errors cannot be counted.
        """
        errors = self.report.errors
        return self.is_unreadable, not self.report.is_complete, len(errors), len(self.faults)

    @property
    def is_unreadable(self) -> bool:
        has_code = any(block.code.strip() for block in code_blocks(self.text))
        return not has_code or any(error.kind == "syntax" for error in self.report.errors)


class Repairer:
    """Repairs the errors that the checker finds in an answer.

    A name does not count as undefined if the `earlier` messages define it, or if it appears in
    `files`, the texts of the files that the answer may edit.
    """

    def __init__(
        self, checker: Checker, replies: Replies, earlier: Iterable[Message], files: Iterable[str]
    ) -> None:
        self._defined = {
            name for message in earlier for name in DEFINITION.findall(message.content)
        }
        self._defined.update(name for text in files for name in _USED_NAME.findall(text))
        self._checker = checker
        self._replies = replies
        self._asks_left = MAX_ASKS
        self._past_errors: dict[str, Finding] = {}  # of all attempts so far, by name

    def repair(self, text: str) -> Generator[Event, None, Attempt]:
        """Check the answer, repair it while it has faults, and return the best attempt."""
        attempts = [(yield from self._check(text, ()))]
        try:
            while attempts[-1].faults and len(attempts) <= MAX_ROUNDS:
                if not (attempt := (yield from self._improve(attempts[-1]))):
                    break
                attempts.append(attempt)
        except AgentError as error:
            yield Notice(f"The repair broke off. {error.message}")
        # Whatever the model has made of it, a fix that needs no model is still put in.
        for earlier in (min(attempts, key=_badness), attempts[0]):
            if min(attempts, key=_badness).faults:
                attempts += filter(None, [(yield from self._apply_fixes(earlier, earlier.faults))])
        best = min(attempts, key=_badness)
        if len(attempts) > 1 or not self._asks_left:
            yield Revised(best.text)
        return best

    def _improve(self, last: Attempt) -> Generator[Event, None, Attempt | None]:
        """Make the next attempt in the first way that is possible, if any is."""
        fixable = [fault for fault in last.faults if fault.fix]
        # A model that went on from the new name alone would leave out the new arguments.
        settled = [
            fault
            for fault in fixable
            if fault.fix and (fault.fix.action == "import" or fault.fix.calls)
        ]
        return (
            (yield from self._apply_fixes(last, settled))
            or (yield from self._rewind(last, [fault for fault in fixable if fault not in settled]))
            or (yield from self._apply_fixes(last, fixable))
            or (yield from self._ask_again(last))
        )

    def _apply_fixes(
        self, last: Attempt, findings: list[Finding]
    ) -> Generator[Event, None, Attempt | None]:
        """Make the findings' fixes, without asking the model."""
        applier = Applier(self._checker, unsafe=True)
        if not any(map(applier.can_fix, findings)):
            return None
        fixed = applier.apply(_document(last.text), findings)
        if not fixed.mended:
            return None
        yield Revised(fixed.document.text)
        repairs = dict.fromkeys(map(_repair_of, fixed.mended))
        return self._attempt(fixed.document.text, fixed.report, (*last.repairs, *repairs))

    def _rewind(
        self, last: Attempt, findings: list[Finding]
    ) -> Generator[Event, None, Attempt | None]:
        """Correct the first wrong name, cut the answer after it, and let the model continue."""
        for finding in findings if findings and self._replies.can_continue() else ():
            edits = self._checker.edits(_document(last.text), [finding]).get(finding, [])
            if so_far := [edit for edit in edits if edit.span[:2] <= finding.span[:2]]:
                edited = EditedText(last.text, so_far)
                cut = edited.written[-1].stop
                start, rest = edited.text[:cut], edited.text[cut:]
                return (yield from self._continue(last, start, rest, _repair_of(finding)))
        return None

    def _continue(
        self, last: Attempt, start: str, rest: str, repair: Repair
    ) -> Generator[Event, None, Attempt | None]:
        """Let the model go on from `start`. Return `None` if it fails to, in whatever way."""
        with suppress(ServiceError):
            attempt = yield from self._rewrite_from(last, start, (), repair)
            is_readable = last.is_unreadable or not attempt.is_unreadable
            if is_readable and is_continuation(last.text, start, rest, attempt.text):
                return attempt
        self._replies.stop_continuing()
        yield Revised(last.text)
        return None

    def _ask_again(self, last: Attempt) -> Generator[Event, None, Attempt | None]:
        """Tell the model its errors, and ask it to write the code again."""
        errors = last.report.errors
        if not (errors and self._asks_left):
            return None
        self._asks_left -= 1
        faults = [prompts.fault(error.message, error.suggestions, error.help) for error in errors]
        turns = Message("assistant", last.text), Message("user", prompts.write_again(faults))
        fence = self._replies.can_continue() and FENCE.search(last.text)
        names = ", ".join(dict.fromkeys(error.name or "a syntax error" for error in errors))
        repair = Repair(names, "new code", errors[0].message)
        attempt = yield from self._rewrite_from(last, fence[0] if fence else "", turns, repair)
        return attempt if is_closed(attempt.text) or not is_closed(last.text) else None

    def _rewrite_from(
        self, last: Attempt, start: str, turns: tuple[Message, ...], repair: Repair
    ) -> Generator[Event, None, Attempt]:
        yield Revised(start)
        text = yield from self._replies.rewrite(start, turns)
        return (yield from self._check(text, (*last.repairs, repair)))

    def _check(self, text: str, repairs: tuple[Repair, ...]) -> Generator[Event, None, Attempt]:
        yield Checking()
        return self._attempt(text, self._checker.check([_document(text)]), repairs)

    def _attempt(self, text: str, report: Report, repairs: tuple[Repair, ...]) -> Attempt:
        report = Report(
            self._unhidden(reference)
            for reference in report.references
            if not self._is_defined_elsewhere(reference.finding)
        )
        self._past_errors |= {error.name: error for error in report.errors}
        return Attempt(text, report, repairs)

    def _is_defined_elsewhere(self, finding: Finding | None) -> bool:
        return bool(finding and finding.kind == "undefined-name" and finding.name in self._defined)

    def _unhidden(self, reference: Reference) -> Reference:
        """Give a wrong name its error back, if the model has only put a guard around it."""
        error = self._past_errors.get(reference.name)
        if not (error and reference.is_guarded):
            return reference
        return Reference.of(replace(error, span=reference.span, fix=None))


def _badness(attempt: Attempt) -> tuple[bool, bool, int, int]:
    return attempt.badness


def _document(text: str) -> Document:
    return Document(ANSWER, text, "markdown")


def _repair_of(finding: Finding) -> Repair:
    fix = finding.fix
    assert fix, "It was chosen for having a fix."
    reason = f"{fix.old} was not imported." if fix.action == "import" else finding.message
    return Repair(fix.old, fix.new, reason)
