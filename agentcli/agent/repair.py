"""Checking an answer, and repairing it within bounds.

Told of its mistake, a small model makes it again. So where there is evidence for the right name,
the answer is cut at the wrong one and the model goes on from the right one, on a cached prefix.
Where a service cannot go on from a cut, only a name that fits the same place is put in.
"""

import re
from collections.abc import Generator, Iterable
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
    text: str
    report: Report
    repairs: tuple[Repair, ...]

    @property
    def badness(self) -> tuple[bool, int]:
        """Code that is gone, or cannot be parsed, has few errors only since it hides them."""
        errors = self.report.errors
        is_unreadable = any(it.kind == "syntax" for it in errors) or not _FENCE.search(self.text)
        return is_unreadable, len(errors)


class Repairer:
    """An answer may use what `earlier` messages define, and any name of the `files` it edits."""

    def __init__(
        self, checker: Checker, replies: Replies, earlier: Iterable[Message], files: Iterable[str]
    ) -> None:
        self._defined = {name for it in earlier for name in _DEFINITION.findall(it.content)}
        self._defined.update(name for text in files for name in _USED_NAME.findall(text))
        self._checker = checker
        self._replies = replies

    def repair(self, text: str) -> Generator[Event, None, Attempt]:
        attempts = [(yield from self._checked(text, ()))]
        asks_left = MAX_ASKS
        try:
            while attempts[-1].report.errors and len(attempts) <= MAX_ROUNDS:
                last = attempts[-1]
                if imports := [it for it in last.report.errors if it.fix and _is_import(it.fix)]:
                    attempts.append((yield from self._put_in(last, imports)))
                elif self._replies.can_continue and (finding := _first_rewind(last.report)):
                    attempts.append((yield from self._rewind(last, finding)))
                elif renames := [it for it in last.report.errors if it.fix and _is_rename(it.fix)]:
                    attempts.append((yield from self._put_in(last, renames)))
                elif asks_left:
                    asks_left -= 1
                    attempts.append((yield from self._ask_again(last)))
                else:
                    break
        except AgentError as error:
            yield Notice(f"The repair broke off. {error.message}")
        return min(attempts, key=lambda attempt: attempt.badness)

    def _put_in(self, last: Attempt, findings: list[Finding]) -> Generator[Event, None, Attempt]:
        fixes = self._checker.placed(_document(last.text), findings)
        text = apply(last.text, fixes)
        made = dict.fromkeys(
            Repair(fix.old, fix.new, it.message if fix.edit else f"{fix.old} was not imported.")
            for it in findings
            if (fix := it.fix)
        )
        yield Revised(text)
        return (yield from self._checked(text, (*last.repairs, *made)))

    def _rewind(self, last: Attempt, finding: Finding) -> Generator[Event, None, Attempt]:
        fix = finding.fix
        assert fix and fix.edit, "It was chosen for having an edit."
        lines = last.text.split("\n")[: fix.edit.line]
        lines[-1] = lines[-1][: fix.edit.end]
        place = min(self._checker.placed(_document(last.text), [finding])[fix], fix.edit.line)
        start = apply("\n".join(lines), {fix: place})
        return (yield from self._go_on(last, start, (), Repair(fix.old, fix.new, finding.message)))

    def _ask_again(self, last: Attempt) -> Generator[Event, None, Attempt]:
        errors = last.report.errors
        facts = [prompts.fault(it.message, it.suggestions, it.help) for it in errors]
        turns = Message("assistant", last.text), Message("user", prompts.write_again(facts))
        fence = self._replies.can_continue and _FENCE.search(last.text)
        names = ", ".join(dict.fromkeys(error.name or "a syntax error" for error in errors))
        repair = Repair(names, "new code", errors[0].message)
        return (yield from self._go_on(last, fence[0] if fence else "", turns, repair))

    def _go_on(
        self, last: Attempt, start: str, turns: tuple[Message, ...], repair: Repair
    ) -> Generator[Event, None, Attempt]:
        yield Revised(start)
        text = yield from self._replies.go_on(start, turns)
        return (yield from self._checked(text, (*last.repairs, repair)))

    def _checked(self, text: str, repairs: tuple[Repair, ...]) -> Generator[Event, None, Attempt]:
        yield Checking()
        report = self._checker.check([_document(text)])
        report.findings = [
            it
            for it in report.findings
            if it.kind != "undefined-name" or it.name not in self._defined
        ]
        return Attempt(text, report, repairs)


def _document(text: str) -> Document:
    return Document(ANSWER, text, "markdown")


def _is_import(fix: Fix) -> bool:
    return bool(fix.import_line) and fix.edit is None and fix.new == fix.import_line


def _is_rename(fix: Fix) -> bool:
    return fix.edit is not None and fix.is_drop_in


def _first_rewind(report: Report) -> Finding | None:
    return next((it for it in report.errors if it.fix and it.fix.edit), None)
