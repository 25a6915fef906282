"""Trying an answer: its code is run, or the user's tests are run on its edits."""

from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from pathlib import Path

from agentcli.agent import diagnosis, prompts
from agentcli.agent.adoption import adopt
from agentcli.agent.events import Event, Notice, Revised, Running, Trial
from agentcli.agent.examples import example_for, uncalled
from agentcli.agent.repair import Attempt
from agentcli.agent.replies import Replies
from agentcli.agent.suspects import suspects
from agentcli.agent.tokens import excerpt
from agentcli.editing.drafts import is_test
from agentcli.errors import AgentError, DeclinedError, UsageError
from agentcli.markdown import code_blocks
from agentcli.messages import Attachment
from agentcli.sandbox import harness
from agentcli.sandbox.runner import Runner
from agentcli.text import one_line
from agentcli.tools.base import Context
from agentcli.verify.documents import Document
from agentcli.verify.program import Program

MAX_REPAIRS = 3
MAX_FAILURE_TOKENS = 400
MAX_SCRIPT_LINES = 8
_CANNOT_START = (126, 127)  # a shell's exit codes


class Trials:
    def __init__(self, context: Context, replies: Replies) -> None:
        self._context = context
        self._drafts = context.drafts
        self._replies = replies
        self._example = ""
        self._tried_revision = 0
        self._failure: Trial | None = None  # of the tests, on the files as they are
        self._last: Trial | None = None

    def survey(
        self, question: str, given: Sequence[Attachment]
    ) -> Generator[Event, None, list[Attachment]]:
        """What fails before any edit, and the files that may be at fault."""
        runner, workspace = self._context.runner, self._context.workspace
        files = [Path(it.real_path) for it in given if Path(it.real_path).is_absolute()]
        for path in files if self._drafts else ():
            with suppress(UsageError):
                workspace.read(workspace.resolve(str(path)))  # So an edit may start from it.
        if not (runner and runner.test and self._context.may_edit):
            return []
        try:
            before = yield from self._test(runner)
        except DeclinedError:
            return []
        yield before
        if before.status == "passed":
            return []
        self._failure = before
        has_code = any(not is_test(workspace.name_of(path)) for path in files)
        found = [] if has_code else suspects(before.output, question, workspace)
        return [*found, Attachment("Failing tests", _fitted(before.output))]

    def settle(
        self, attempt: Attempt, again: Callable[[Attempt, str], Generator[Event, None, Attempt]]
    ) -> Generator[Event, None, tuple[Attempt, Trial | None]]:
        """An answer that fails goes back to the model. If none does better, the first stands."""
        objection = yield from self._objection(attempt.text)
        best = attempt, self._last
        for count in range(MAX_REPAIRS if objection else 0):
            if self._last and self._last is not self._failure:
                yield self._last
            # Left as it is, it would say the same again.
            self._replies.must_vary |= count > 0 or objection == prompts.FIND_BUG
            try:
                attempt = yield from again(attempt, objection)
            except AgentError as error:
                yield Notice(f"The repair broke off. {error.message}")
                if self._has_new_edits:
                    yield from self._objection("")
                    best = best[0], self._last
                break
            objection = yield from self._objection(attempt.text)
            if self._has_edits or (self._last and self._last.status in ("passed", "ran")):
                best = attempt, self._last
            if not objection or (
                objection == prompts.FIND_BUG and count and not code_blocks(attempt.text)
            ):
                break
        yield Revised(best[0].text)
        return best

    @property
    def has_failure(self) -> bool:
        return self._failure is not None

    @property
    def _has_edits(self) -> bool:
        return bool(self._drafts and self._drafts.edits)

    @property
    def _has_new_edits(self) -> bool:
        return self._drafts is not None and self._drafts.revision != self._tried_revision

    def _objection(self, text: str) -> Generator[Event, None, str]:
        """What the model must be told, or nothing if the answer stands."""
        program, runner = Program(Document("answer", text, "markdown")), self._context.runner
        try:
            drafts = None if self._has_new_edits else self._drafts  # It has called the tool.
            if drafts and (names := adopt(program.text, self._context, drafts)):
                yield Notice(f"The edit leaves out the answer's {', '.join(names)}.")
        except UsageError as error:
            yield Notice(str(error))
            untried = Trial("not-run", "", error.message) if runner else None
            self._last = self._last if self._has_edits else self._failure or untried
            return prompts.failed(str(error))
        self._tried_revision = self._drafts.revision if self._drafts else 0
        if not self._has_edits and self._failure:
            self._last = self._failure
            return prompts.FIND_BUG
        try:
            self._last = trial = (yield from self._try(runner, text, program)) if runner else None
        except DeclinedError as error:
            self._last = trial = Trial("not-run", "", error.message)
        return prompts.failed(_fitted(trial.output)) if trial and trial.status == "failed" else ""

    def _try(
        self, runner: Runner, text: str, program: Program
    ) -> Generator[Event, None, Trial | None]:
        if self._has_edits:
            untested = Trial("not-run", "", "--test names a check for the edits.")
            return (yield from self._test(runner)) if runner.test else untested
        if program.unparsed:
            return Trial("not-run", "", "It is not valid Python.")
        if not program.tree.body:
            return None
        if runner.test and diagnosis.uses_answer(runner.test, self._context.workspace):
            trial = yield from self._test(runner, program.text)
            if trial.status != "not-run":
                return trial
        if runner.test:
            yield Notice("Your tests do not apply: they import no `answer`, and no file changes.")
        return (yield from self._script(runner, text, program))

    def _test(self, runner: Runner, code: str = "") -> Generator[Event, None, Trial]:
        yield Running(f"Running {runner.test}")
        done = runner.tests(code)
        if done.code in _CANNOT_START:
            raise UsageError(
                f"The test command cannot start: {one_line(done.output)}",
                "Install it in your environment, or list its folder as `readable` under [run].",
            )
        if done.code or done.stopped:
            return Trial("failed", runner.test, diagnosis.explain(done, self._context, code))
        is_idle = code and not done.has_imported_answer and not diagnosis.names_answer(runner.test)
        return Trial("not-run" if is_idle else "passed", runner.test, done.output)

    def _script(self, runner: Runner, text: str, program: Program) -> Generator[Event, None, Trial]:
        if (names := uncalled(program)) and not self._example:
            self._example = yield from example_for(text, names, self._replies)
        example = self._example if names else ""
        yield Running("Running the code")
        done = runner.script(program.text, example)
        end = "\n".join(done.output.split("\n")[-MAX_SCRIPT_LINES:])
        if done.stopped:
            return Trial("unfinished", "", f"Stopped: {done.stopped}.", example)
        if done.code == harness.LACKS_SOMETHING:
            return Trial("unfinished", "", end, example)
        if done.code == harness.NOT_CALLED:
            return Trial("loaded", "", "")
        if done.code:
            return Trial("failed", "", end or f"Exit code {done.code}.", example)
        return Trial("ran", "", done.output, example)


def _fitted(failure: str) -> str:
    return excerpt(failure, MAX_FAILURE_TOKENS).text
