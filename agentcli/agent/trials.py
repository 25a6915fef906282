"""Tries an answer: runs its code, or runs the user's tests on its edits."""

from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from agentcli.agent import prompts
from agentcli.agent.adoption import adopt
from agentcli.agent.candidates import Candidate
from agentcli.agent.effort import BUDGETS
from agentcli.agent.events import Event, Notice, Revised, Running
from agentcli.agent.intent import wants_no_change
from agentcli.agent.replies import Replies
from agentcli.agent.review import review
from agentcli.agent.tokens import excerpt
from agentcli.agent.tools.base import Context
from agentcli.base.errors import AgentError, DeclinedError, ServiceError, UsageError
from agentcli.base.markdown import code_blocks
from agentcli.base.messages import Attachment, Message
from agentcli.base.text import one_line, plural
from agentcli.check.findings import Finding
from agentcli.languages.protocol import AnswerCode, Runtime, Trial
from agentcli.project.editing.drafts import is_test
from agentcli.project.sandbox.sandbox import CANNOT_START, Sandbox
from agentcli.project.sandbox.tally import Tally, hides_failures, tally_of

MAX_FAILURE_TOKENS = 400
MAX_EXAMPLE_TOKENS = 250


@dataclass(frozen=True)
class Objection:
    """What the model is told about an answer that failed."""

    text: str
    is_unchanged: bool = False  # The tests fail, and the answer changed no file.
    line: int = 0  # of the answer, where its own run failed
    failure: str = ""


class Trials:
    """Runs the code and the tests for one question, and sends failures back to the model."""

    def __init__(self, context: Context, replies: Replies) -> None:
        self.edit_findings: list[Finding] = []  # that the edits add, when they were last judged
        self.refusal = ""  # why the last rewrite could not become an edit
        # Only then is an answer's code an edit. Without --edit, it is tested and never written.
        self._has_asked_for_rewrite = not context.may_edit
        self._expects_edit = False  # An answer that changes nothing is sent back once.
        self._has_told_doubts = False
        self._first_tally: Tally | None = None  # of the tests before any edit
        self._shown: set[str] = set()  # the definitions that went with the question
        self._context = context
        self._drafts = context.project.drafts
        self._language = context.languages.main
        self._command = context.test_command
        self._replies = replies
        self._example = ""
        self._examples_left = BUDGETS[context.settings.agent.effort].examples
        self._tried_revision = 0
        self._initial_failure: Trial | None = None  # the failed test run from before any edit
        self._last_trial: Trial | None = None

    def ask_for_rewrite(self) -> None:
        """Note that the model is told to answer with the functions that must change."""
        self._has_asked_for_rewrite = self._expects_edit = True

    def run_initial_tests(
        self, question: str, given: Sequence[Attachment]
    ) -> Generator[Event, None, list[Attachment]]:
        """Run the tests before any edit. Return their failure, and the code that may cause it."""
        sandbox, files = self._context.sandbox, self._context.project.files
        self._shown = {file.name.rpartition(" ")[2] for file in given}
        paths = [Path(file.real_path) for file in given if Path(file.real_path).is_absolute()]
        for path in paths if self._drafts else ():
            with suppress(UsageError):
                files.read(files.resolve(str(path)))  # So an edit may start from it.
        runtime = self._language.runtime if sandbox else None
        if not (sandbox and runtime and self._command and self._context.may_edit):
            return []
        try:
            before = yield from self._run_tests(sandbox, runtime)
        except DeclinedError:
            return []
        yield before
        if before.status != "failed":
            return []
        if not wants_no_change(question):
            self._initial_failure, self._has_asked_for_rewrite = before, True
        has_code = any(not is_test(files.name_of(path)) for path in paths)
        suspects = [] if has_code else runtime.suspects(before.output, question)
        return [*suspects, Attachment("Failing tests", _shortened(before.output))]

    def settle(
        self,
        candidate: Candidate,
        retries: int,
        ask_again: Callable[[Candidate, Objection], Generator[Event, None, Candidate]],
    ) -> Generator[Event, None, Candidate]:
        """Send a failing answer back to the model. If no new one does better, keep the first."""
        objection = yield from self._objection(candidate.text)
        best = replace(candidate, trial=self._last_trial)
        for retries_made in range(retries):
            if objection is None:
                break
            if self._last_trial and self._last_trial is not self._initial_failure:
                yield self._last_trial
            # Without variation, the model would give the same answer again.
            self._replies.must_vary |= retries_made > 0 or objection.is_unchanged
            try:
                candidate = yield from ask_again(candidate, objection)
            except AgentError as error:
                yield Notice(f"The repair broke off. {error.message}")
                if self._has_new_edits:
                    yield from self._objection("")
                    best = replace(best, trial=self._last_trial)
                break
            objection = yield from self._objection(candidate.text)
            tried = replace(candidate, trial=self._last_trial)
            if self._has_edits or (
                (tried.has_run or tried.has_loaded) and not tried.lacks_function
            ):
                best = tried
            is_stuck = objection and objection.is_unchanged and not code_blocks(candidate.text)
            if is_stuck and retries_made:
                break
        yield Revised(best.text)
        return best

    @property
    def has_failure(self) -> bool:
        """Return whether the tests failed before any edit."""
        return self._initial_failure is not None

    @property
    def _has_edits(self) -> bool:
        return bool(self._drafts and self._drafts.edits)

    @property
    def _has_new_edits(self) -> bool:
        return self._drafts is not None and self._drafts.revision != self._tried_revision

    def _objection(self, answer: str) -> Generator[Event, None, Objection | None]:
        """Try an answer. Return what the model must be told, or `None` if it is accepted."""
        sandbox = self._context.sandbox
        reader = self._language.editor or (self._language.runtime if sandbox else None)
        code = reader.code_of(answer) if reader else AnswerCode("", True, True, frozenset())
        self.refusal = ""
        try:
            is_rewrite = self._has_asked_for_rewrite and not self._has_new_edits  # by a tool
            drafts = self._drafts if is_rewrite else None
            if drafts and (names := adopt(code.text, self._context, drafts, self._shown)):
                yield Notice(f"The edit leaves out the answer's {', '.join(names)}.")
        except UsageError as error:
            self.refusal = error.message if self._context.may_edit else ""
            yield Notice(str(error))
            untried = Trial("not-run", "", error.message) if sandbox else None
            self._last_trial = (
                self._last_trial if self._has_edits else self._initial_failure or untried
            )
            return Objection(prompts.failed(str(error)))
        objection = self._review()
        self._tried_revision = self._drafts.revision if self._drafts else 0
        if objection:
            self._last_trial = self._initial_failure
            return objection
        if not self._has_edits and self._initial_failure:
            self._last_trial = self._initial_failure
            return Objection(prompts.FIND_BUG, is_unchanged=True)
        if not self._has_edits and self._expects_edit and not code.is_empty:
            self._expects_edit = False  # It may be right that nothing needs to change.
            return Objection(prompts.UNCHANGED)
        try:
            self._last_trial = (
                (yield from self._run_answer(sandbox, answer, code)) if sandbox else None
            )
        except DeclinedError as error:
            self._last_trial = Trial("not-run", "", error.message)
        if self._last_trial and self._last_trial.status == "failed":
            failure, runtime = _shortened(self._last_trial.output), self._language.runtime
            line = runtime.failing_line(self._last_trial) if runtime else 0
            self._has_asked_for_rewrite |= self._has_edits
            return Objection(prompts.failed(failure), line=line, failure=failure)
        return None

    def _review(self) -> Objection | None:
        """Mere doubts are told once, since the model may be right."""
        if self._has_new_edits:
            self.edit_findings = review(self._context) if self._has_edits else []
        found = self.edit_findings
        is_wrong = any(each.severity == "error" for each in found)
        if not (is_wrong or (found and not self._has_told_doubts)):
            return None
        self._has_told_doubts |= not is_wrong
        faults = [f"{each.path}:{each.line}: {each.advice} {each.help}" for each in found]
        return Objection(prompts.broken_edits(faults))

    def _run_answer(
        self, sandbox: Sandbox, answer: str, code: AnswerCode
    ) -> Generator[Event, None, Trial | None]:
        """Run the tests or the answer's code. Return `None` if there is nothing to run."""
        if not (runtime := self._language.runtime):
            return None
        if self._has_edits:
            untested = Trial("not-run", "", "--test names a check for the edits.")
            return (yield from self._run_tests(sandbox, runtime)) if self._command else untested
        if not code.is_valid:
            return Trial("not-run", "", f"It is not valid {self._language.names[0].title()}.")
        if code.is_empty:
            return None
        if self._command and runtime.tests_can_use_answer(self._command):
            trial = yield from self._run_tests(sandbox, runtime, code.text)
            if trial.status != "not-run":
                return trial
        if self._command:
            yield Notice("Your tests do not apply: they import no `answer`, and no file changes.")
        return (yield from self._run_with_example(sandbox, runtime, answer, code))

    def _run_with_example(
        self, sandbox: Sandbox, runtime: Runtime, answer: str, code: AnswerCode
    ) -> Generator[Event, None, Trial]:
        """Run the code with a call by the model, since code that is never called cannot fail."""
        if code.uncalled and not self._example:
            yield Running("Writing a call to try the code with")
            self._example = self._example_call(runtime, answer, set(code.uncalled))
        yield Running("Running the code")
        trial = runtime.run_script(sandbox, code.text, self._example if code.uncalled else "")
        if trial.status == "loaded" and trial.output and self._examples_left:
            self._examples_left -= 1  # The call broke before it reached the code.
            yield Running("Writing another call to try the code with")
            self._example = self._example_call(runtime, answer, set(code.uncalled), trial.output)
            if self._example:
                return runtime.run_script(sandbox, code.text, self._example)
        return trial

    def _run_tests(
        self, sandbox: Sandbox, runtime: Runtime, code: str = ""
    ) -> Generator[Event, None, Trial]:
        yield Running(f"Running {self._command}")
        finished = runtime.run_tests(sandbox, self._command, code)
        if finished.code in CANNOT_START:
            raise UsageError(
                f"The test command cannot start: {one_line(finished.output)}",
                "Install it in your environment, or list its folder as `readable` under [run].",
            )
        tally = tally_of(finished.output)
        if not (self._has_edits or code):
            self._first_tally = tally
        if finished.code or finished.stopped or (tally and tally.failed):
            return Trial("failed", self._command, runtime.explain_failure(finished, code))
        ignores_code = code and not (finished.left_marker or runtime.names_answer(self._command))
        if ignores_code:
            return Trial("not-run", self._command, finished.output)
        return self._judged(tally) or Trial("passed", self._command, finished.output)

    def _judged(self, tally: Tally | None) -> Trial | None:
        """Return the verdict where an exit code of 0 proves nothing."""
        first = self._first_tally
        if tally and first and first.failed and tally.passed <= first.passed:
            return Trial("failed", self._command, "The tests that failed are no longer run.")
        if not tally and hides_failures(self._command):
            return Trial("skipped", self._command, "Join its parts with &&, so a failure shows.")
        if tally and not tally.passed:
            return Trial("skipped", self._command, "No test ran to its end.")
        if tally and first and (more := tally.skipped - first.skipped) > 0:
            return Trial("skipped", self._command, f"The edits skip {plural(more, 'more test')}.")
        return None

    def _example_call(
        self, runtime: Runtime, answer: str, names: set[str], failure: str = ""
    ) -> str:
        """Ask the model for a sample call of these functions. Return "" if it gives none."""
        turns = (
            Message("assistant", answer),
            Message("user", prompts.write_call(sorted(names), failure)),
        )
        start = f"```{self._language.names[0]}\n" if self._replies.can_continue() else ""
        try:
            reply = self._replies.rewrite_silently(start, turns, MAX_EXAMPLE_TOKENS)
        except ServiceError:  # The example is optional.
            return ""
        return runtime.example_call(reply, names)


def _shortened(failure: str) -> str:
    return excerpt(failure, MAX_FAILURE_TOKENS).text
