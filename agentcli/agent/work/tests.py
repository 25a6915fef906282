"""Runs the user's tests, before any edit and after."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from agentcli.agent.events import Running
from agentcli.agent.log import Log
from agentcli.agent.task import Task
from agentcli.agent.tokens import excerpt
from agentcli.agent.tools.base import Context
from agentcli.base.errors import DeclinedError, UsageError
from agentcli.base.text import listed, one_line
from agentcli.languages.protocol import Runtime
from agentcli.languages.trial import Trial

if TYPE_CHECKING:
    from agentcli.project.sandbox.sandbox import Sandbox
    from agentcli.project.sandbox.watch import Finished

MAX_NAMES = 5
SMALL_FAILURE_TOKENS, MAX_FAILURE_TOKENS = 400, 2000


class Tests:
    def __init__(self, context: Context, log: Log, must_pass: Callable[[list[str]], bool]) -> None:
        """`must_pass` says whether the user wants these failing tests mended."""
        self.first_failure: Trial | None = None  # from before any edit
        self._first: Finished | None = None
        self._context = context
        self._command = context.test_command
        self._log = log
        self._must_pass = must_pass

    def run_before(self) -> None:
        context = self._context
        runtime = context.languages.main.runtime if self._command and context.may_edit else None
        if context.sandbox and runtime:
            with suppress(DeclinedError):
                self._log.add(trial := self.run(context.sandbox, runtime))
                self.first_failure = trial if trial.status == "failed" else None

    def added_to(self, task: Task) -> Task:
        """Add the tests' first failure to the task, with the code that may cause it."""
        context, files = self._context, self._context.project.files
        if not context.project.drafts:
            return task
        from agentcli.project.editing.drafts import is_test
        from agentcli.project.sandbox.tally import failed_tests

        given = (Path(each.real_path) for each in (*task.files, *task.symbols, *task.matches))
        for path in (paths := list(filter(Path.is_absolute, given))):
            with suppress(UsageError):
                files.read(files.resolve(str(path)))  # So an edit may start from it.
        if not (self.first_failure and self._first) or context.drafts.edits:
            return task
        names, output = failed_tests(self._first.output), self.first_failure.output
        if context.is_model_small and names and not self._must_pass(names):
            return task  # It would mend them in place of what was asked.
        runtime = context.languages.main.runtime
        has_code = any(not is_test(files.name_of(path)) for path in paths)
        suspects = runtime.suspects(output, task.text) if runtime and not has_code else []
        return replace(
            task,
            symbols=(*task.symbols, *suspects),
            failing_tests=shortened(output, context),
            names_source=task.names_source or bool(has_code or suspects),
        )

    def run(self, sandbox: Sandbox, runtime: Runtime, code: str = "") -> Trial:
        """Run them on the drafts. They may import `code`, which is an answer's."""
        from agentcli.project.sandbox.sandbox import CANNOT_START
        from agentcli.project.sandbox.tally import has_failed, tally_of, why_unproven

        self._log.add(Running(f"Running {self._command}"))
        finished = runtime.run_tests(sandbox, self._command, code)
        if finished.code in CANNOT_START:
            raise UsageError(
                f"The test command cannot start: {one_line(finished.output)}",
                "Install it in your environment, or list its folder as `readable` under [run].",
            )
        if not (self._context.drafts.edits or code):
            self._first = finished
        tally = tally_of(finished.output)
        first = tally_of(self._first.output) if self._first else None
        if has_failed(finished, tally):
            return self._failure(finished, runtime, code)
        if code and not (finished.left_marker or runtime.names_answer(self._command)):
            return Trial("not-run", self._command, finished.output)
        if first and first.failed and tally and tally.passed <= first.passed:
            return Trial("failed", self._command, "The tests that failed are no longer run.")
        doubt = why_unproven(self._command, tally, first)
        return Trial("skipped" if doubt else "passed", self._command, doubt or finished.output)

    def _failure(self, finished: Finished, runtime: Runtime, code: str) -> Trial:
        """What the edits have broken comes before what was broken already."""
        from agentcli.project.sandbox.tally import failed_tests, only_old_failures, without_reports

        names, first = failed_tests(finished.output), self._first
        if first and first is not finished:
            old = failed_tests(first.output)
            if only_old_failures(finished, first) and not self._must_pass(names):
                still = f"These failed before the edits too: {listed(names, MAX_NAMES)}."
                return Trial("no-worse", self._command, still)
            if new := [name for name in names if name not in old]:
                names, finished = (
                    new,
                    replace(finished, output=without_reports(finished.output, old)),
                )
        heading = f"{len(names)} tests fail: {listed(names, MAX_NAMES)}\n" if names[1:] else ""
        return Trial("failed", self._command, heading + runtime.explain_failure(finished, code))


def shortened(failure: str, context: Context) -> str:
    tokens = SMALL_FAILURE_TOKENS if context.is_model_small else MAX_FAILURE_TOKENS
    return excerpt(failure, tokens).text
