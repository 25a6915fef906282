"""Checks an answer and repairs it, in a limited number of rounds.

A small model that is told of its mistake often repeats it. So when the right name is known, the
answer is cut at the wrong name and the model continues from the right one, on a cached prefix.
If the service cannot continue a partial answer, only drop-in replacements are applied.
"""

import re
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass

from agentcli.agent import prompts
from agentcli.agent.events import Checking, Event, Notice, Repair, Revised
from agentcli.agent.replies import Replies
from agentcli.base.errors import AgentError
from agentcli.base.messages import Message
from agentcli.check.checker import Checker
from agentcli.check.documents import Document
from agentcli.check.findings import Finding, Fix, Report, apply

MAX_ROUNDS = 5
MAX_ASKS = 1
ANSWER = "answer"
_DEFINITION = re.compile(r"^(?:async def|def|class) (\w+)", re.MULTILINE)
_USED_NAME = re.compile(r"(?<![\w.])\w+")
_FENCE = re.compile(r"^ {0,3}(?:```|~~~).*\n", re.MULTILINE)


@dataclass(frozen=True)
class Attempt:
    """One version of an answer, with its check report and the repairs that led to it."""

    text: str
    report: Report
    repairs: tuple[Repair, ...]

    @property
    def badness(self) -> tuple[bool, int]:
        """Return a sort key that puts the best attempt first.

        Missing or unparsable code ranks last, because its errors cannot be counted.
        """
        errors = self.report.errors
        is_unreadable = any(error.kind == "syntax" for error in errors) or not _FENCE.search(
            self.text
        )
        return is_unreadable, len(errors)


class Repairer:
    """Repairs the errors that the checker finds in an answer.

    A name does not count as undefined if the `earlier` messages define it, or if it appears in
    `files`, the texts of the files that the answer may edit.
    """

    def __init__(
        self, checker: Checker, replies: Replies, earlier: Iterable[Message], files: Iterable[str]
    ) -> None:
        self._defined = {
            name for message in earlier for name in _DEFINITION.findall(message.content)
        }
        self._defined.update(name for text in files for name in _USED_NAME.findall(text))
        self._checker = checker
        self._replies = replies

    def repair(self, text: str) -> Generator[Event, None, Attempt]:
        """Check the answer, repair it while it has errors, and return the best attempt."""
        attempts = [(yield from self._check(text, ()))]
        asks_left = MAX_ASKS
        try:
            while attempts[-1].report.errors and len(attempts) <= MAX_ROUNDS:
                last = attempts[-1]
                if imports := _errors_with_fix(last.report, _is_import):
                    attempts.append((yield from self._apply_fixes(last, imports)))
                elif self._replies.can_continue and (
                    finding := _first_error_with_edit(last.report)
                ):
                    attempts.append((yield from self._rewind(last, finding)))
                elif renames := _errors_with_fix(last.report, _is_rename):
                    attempts.append((yield from self._apply_fixes(last, renames)))
                elif asks_left:
                    asks_left -= 1
                    attempts.append((yield from self._ask_again(last)))
                else:
                    break
        except AgentError as error:
            yield Notice(f"The repair broke off. {error.message}")
        return min(attempts, key=lambda attempt: attempt.badness)

    def _apply_fixes(
        self, last: Attempt, findings: list[Finding]
    ) -> Generator[Event, None, Attempt]:
        """Apply the findings' fixes to the text, without asking the model."""
        fixes = self._checker.placed(_document(last.text), findings)
        text = apply(last.text, fixes)
        repairs = dict.fromkeys(
            Repair(
                fix.old, fix.new, finding.message if fix.edit else f"{fix.old} was not imported."
            )
            for finding in findings
            if (fix := finding.fix)
        )
        yield Revised(text)
        return (yield from self._check(text, (*last.repairs, *repairs)))

    def _rewind(self, last: Attempt, finding: Finding) -> Generator[Event, None, Attempt]:
        """Cut the answer after the wrong name, correct that name, and let the model continue."""
        fix = finding.fix
        assert fix and fix.edit, "It was chosen for having an edit."
        lines = last.text.split("\n")[: fix.edit.line]
        lines[-1] = lines[-1][: fix.edit.end]
        place = min(self._checker.placed(_document(last.text), [finding])[fix], fix.edit.line)
        start = apply("\n".join(lines), {fix: place})
        return (
            yield from self._rewrite_from(
                last, start, (), Repair(fix.old, fix.new, finding.message)
            )
        )

    def _ask_again(self, last: Attempt) -> Generator[Event, None, Attempt]:
        """Tell the model its errors, and ask it to write the code again."""
        errors = last.report.errors
        faults = [prompts.fault(error.message, error.suggestions, error.help) for error in errors]
        turns = Message("assistant", last.text), Message("user", prompts.write_again(faults))
        fence = self._replies.can_continue and _FENCE.search(last.text)
        names = ", ".join(dict.fromkeys(error.name or "a syntax error" for error in errors))
        repair = Repair(names, "new code", errors[0].message)
        return (yield from self._rewrite_from(last, fence[0] if fence else "", turns, repair))

    def _rewrite_from(
        self, last: Attempt, start: str, turns: tuple[Message, ...], repair: Repair
    ) -> Generator[Event, None, Attempt]:
        yield Revised(start)
        text = yield from self._replies.rewrite(start, turns)
        return (yield from self._check(text, (*last.repairs, repair)))

    def _check(self, text: str, repairs: tuple[Repair, ...]) -> Generator[Event, None, Attempt]:
        yield Checking()
        report = self._checker.check([_document(text)])
        report.findings = [
            finding
            for finding in report.findings
            if finding.kind != "undefined-name" or finding.name not in self._defined
        ]
        return Attempt(text, report, repairs)


def _document(text: str) -> Document:
    return Document(ANSWER, text, "markdown")


def _errors_with_fix(report: Report, matches: Callable[[Fix], bool]) -> list[Finding]:
    return [error for error in report.errors if error.fix and matches(error.fix)]


def _is_import(fix: Fix) -> bool:
    return bool(fix.import_line) and fix.edit is None and fix.new == fix.import_line


def _is_rename(fix: Fix) -> bool:
    return fix.edit is not None and fix.is_drop_in


def _first_error_with_edit(report: Report) -> Finding | None:
    return next((error for error in report.errors if error.fix and error.fix.edit), None)
