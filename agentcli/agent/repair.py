"""Checks an answer and repairs it, in a limited number of rounds.

A small model that is told of its mistake often repeats it. So when the right name is known, the
answer is cut at the wrong name and the model continues from the right one, on a cached prefix.
If the service cannot continue a partial answer, only the fixes that need no model are made.
"""

import re
from collections.abc import Generator, Iterable
from contextlib import suppress

from msgspec.structs import replace

from agentcli.agent import prompts
from agentcli.agent.candidates import ANSWER, Candidate, best_of
from agentcli.agent.continuations import CLOSING, DEFINITION, FENCE, is_closed, is_continuation
from agentcli.agent.effort import Budget
from agentcli.agent.events import Checking, Event, Notice, Repair, Revised
from agentcli.agent.writer import Writer
from agentcli.base.errors import AgentError, ServiceError
from agentcli.base.messages import Message
from agentcli.check.applier import FRESH_ANSWER, Applier
from agentcli.check.checker import Checker
from agentcli.check.documents import Document
from agentcli.check.findings import Finding
from agentcli.check.references import Reference, Report
from agentcli.check.text_edits import EditedText

MAX_ROUNDS = 8
_USED_NAME = re.compile(r"(?<![\w.])\w+")


class Repairer:
    """Repairs the errors that the checker finds in an answer.

    A name does not count as undefined if the `earlier` messages define it, or if it appears in
    `files`, the texts of the files that the answer may edit.
    """

    def __init__(
        self,
        checker: Checker,
        writer: Writer,
        budget: Budget,
        earlier: Iterable[Message],
        files: Iterable[str],
    ) -> None:
        self._defined = {
            name for message in earlier for name in DEFINITION.findall(message.content)
        }
        self._defined.update(name for text in files for name in _USED_NAME.findall(text))
        self._checker = checker
        self._writer = writer
        self._replies = writer.replies
        self._rewinds_left = budget.rewinds
        self._redrafts_left = budget.redrafts
        self._explained: set[str] = set()  # the wrong names that the model has been told of
        self._past_errors: dict[str, Finding] = {}  # of all candidates so far, by name

    def repair(
        self, text: str, repairs: tuple[Repair, ...] = ()
    ) -> Generator[Event, None, Candidate]:
        """Check the answer, repair it while it has faults, and return the best candidate."""
        candidates, redrafts = [(yield from self._check(text, repairs))], self._redrafts_left
        try:
            while not candidates[-1].is_sound and len(candidates) <= MAX_ROUNDS:
                if not (candidate := (yield from self._improve(candidates[-1]))):
                    break
                candidates.append(candidate)
        except AgentError as error:
            yield Notice(f"The repair broke off. {error.message}")
        # Whatever the model has made of it, a fix that needs no model is still put in.
        for earlier in (best_of(candidates), candidates[0]):
            if best_of(candidates).faults:
                candidates += filter(
                    None, [(yield from self._apply_fixes(earlier, earlier.faults))]
                )
        best = best_of(candidates)
        if len(candidates) > 1 or best.text != text or self._redrafts_left < redrafts:
            yield Revised(best.text)
        return best

    def _improve(self, last: Candidate) -> Generator[Event, None, Candidate | None]:
        """Make the next candidate in the first way that is possible, if any is."""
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
            or (yield from self._teach(last))
            or (yield from self._explain(last))
            or (yield from self._ask_again(last))
        )

    def _teach(self, last: Candidate) -> Generator[Event, None, Candidate | None]:
        """Give the lesson, now that the model has shown that it needs one."""
        teacher = self._writer.teacher
        if not (teacher and teacher.has_lesson_left):
            return None
        text = yield from self._writer.after_lesson(teacher)
        repairs = [Repair(error.name, "new code", error.message) for error in last.doubts[:1]]
        return (yield from self._check(text, tuple(repairs))) if text else None

    def _explain(self, last: Candidate) -> Generator[Event, None, Candidate | None]:
        """Rewind to the first error's line, and show the real names in a comment above it.

        If the model has been shown them before, make it choose one.
        """
        error = next(iter(last.doubts), None)
        teacher = self._writer.teacher
        if not (error and teacher and self._rewinds_left and self._writer.is_code_only):
            return None
        self._rewinds_left -= 1
        apis = teacher.alternatives(error)
        if error.name in self._explained:
            text = yield from self._writer.with_chosen_name(last.text, error, apis)
        else:
            comment = teacher.comment(prompts.instead(error.message, error.help, apis), apis)
            text = yield from self._writer.from_line(last.text, error.line, comment)
        self._explained.add(error.name)
        repair = Repair(error.name, "new code", error.message)
        return (yield from self._check(text, (*last.repairs, repair))) if text else None

    def _apply_fixes(
        self, last: Candidate, findings: list[Finding]
    ) -> Generator[Event, None, Candidate | None]:
        """Make the findings' fixes, without asking the model."""
        if not any(map(FRESH_ANSWER.allows, findings)):
            return None
        fixed = Applier(self._checker, FRESH_ANSWER).apply(_document(last.text), findings)
        if not fixed.mended:
            return None
        yield Revised(fixed.document.text)
        repairs = dict.fromkeys(map(_repair_of, fixed.mended))
        return self._attempt(fixed.document.text, fixed.report, (*last.repairs, *repairs))

    def _rewind(
        self, last: Candidate, findings: list[Finding]
    ) -> Generator[Event, None, Candidate | None]:
        """Correct the first wrong name, cut the answer after it, and let the model continue."""
        can_rewind = findings and self._rewinds_left and self._replies.can_continue()
        for finding in findings if can_rewind else ():
            edits = self._checker.edits(_document(last.text), [finding]).get(finding, [])
            if so_far := [edit for edit in edits if edit.span[:2] <= finding.span[:2]]:
                edited = EditedText(last.text, so_far)
                self._rewinds_left -= 1
                cut = edited.written[-1].stop
                start, rest = edited.text[:cut], edited.text[cut:]
                return (yield from self._continue(last, start, rest, _repair_of(finding)))
        return None

    def _continue(
        self, last: Candidate, start: str, rest: str, repair: Repair
    ) -> Generator[Event, None, Candidate | None]:
        """Let the model go on from `start`. Return `None` if it fails to, in whatever way."""
        with suppress(ServiceError):
            yield Revised(start)
            text = yield from self._replies.rewrite(start, ())
            candidate = yield from self._check(text, (*last.repairs, repair))
            is_readable = last.is_unreadable or not candidate.is_unreadable
            if is_readable and is_continuation(last.text, start, rest, text):
                return candidate
        if not self._writer.is_code_only:  # Else it has shown that it can continue.
            self._replies.stop_continuing()
        yield Revised(last.text)
        return None

    def _ask_again(self, last: Candidate) -> Generator[Event, None, Candidate | None]:
        """Tell the model its errors, and ask it to write the code again."""
        errors = last.report.errors
        if not ((errors or last.lacks_function) and self._redrafts_left):
            return None
        self._redrafts_left -= 1
        faults = [prompts.fault(error.message, error.suggestions, error.help) for error in errors]
        lacking = self._writer.lacking(last.text)
        faults += [prompts.not_defined(lacking)] if lacking else []
        turns = Message("assistant", last.text), Message("user", prompts.write_again(faults))
        fence = self._replies.can_continue() and FENCE.search(last.text)
        names = ", ".join(dict.fromkeys(error.name or "a syntax error" for error in errors))
        repair = Repair(names or lacking, "new code", errors[0].message if errors else faults[0])
        start = self._replies.opening or (fence[0] if fence else "")
        yield Revised(start)
        text = yield from self._replies.rewrite(start, turns)
        if start and (end := text.rfind(CLOSING)) > 0 and is_closed(text[: end + len(CLOSING)]):
            # What follows speaks of the first draft, which the user never sees.
            text = text[: end + len(CLOSING)].rstrip()
        candidate = yield from self._check(text, (*last.repairs, repair))
        return candidate if is_closed(candidate.text) or not is_closed(last.text) else None

    def _check(self, text: str, repairs: tuple[Repair, ...]) -> Generator[Event, None, Candidate]:
        yield Checking()
        text = self._writer.tidied(text)
        return self._attempt(text, self._checker.check([_document(text)]), repairs)

    def _attempt(self, text: str, report: Report, repairs: tuple[Repair, ...]) -> Candidate:
        report = Report(
            self._unhidden(reference)
            for reference in report.references
            if not self._is_defined_elsewhere(reference.finding)
        )
        self._past_errors |= {error.name: error for error in report.errors}
        teacher = self._writer.teacher
        knows_older_version = any(repair.was_outdated for repair in repairs)
        is_untaught = teacher and teacher.has_lesson_left and not knows_older_version
        return Candidate(
            text,
            report,
            repairs,
            lacks_function=bool(self._writer.lacking(text)),
            needs_lesson=bool(teacher and is_untaught and not teacher.confirms(report)),
        )

    def _is_defined_elsewhere(self, finding: Finding | None) -> bool:
        return bool(finding and finding.kind == "undefined-name" and finding.name in self._defined)

    def _unhidden(self, reference: Reference) -> Reference:
        """Give a wrong name its error back, if the model has only put a guard around it."""
        error = self._past_errors.get(reference.name)
        if not (error and reference.is_guarded):
            return reference
        return Reference.of(replace(error, span=reference.span, fix=None))


def _document(text: str) -> Document:
    return Document(ANSWER, text, "markdown")


def _repair_of(finding: Finding) -> Repair:
    fix = finding.fix
    assert fix, "It was chosen for having a fix."
    reason = f"{fix.old} was not imported." if fix.action == "import" else finding.message
    return Repair(fix.old, fix.new, reason, finding.is_outdated)
