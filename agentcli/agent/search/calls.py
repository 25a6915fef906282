"""Tries an answer's code. Code that is never called cannot fail, so a call is found or made."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from agentcli.agent import prompts
from agentcli.agent.events import Running
from agentcli.agent.run import Run
from agentcli.agent.search.candidate import Candidate
from agentcli.base.markdown import code_blocks, main_code, prose_of
from agentcli.base.messages import Message
from agentcli.languages.common.signatures import calls_in
from agentcli.languages.protocol import AnswerCode, Crash, Runtime, Trial
from agentcli.project.sandbox.empty import EmptySandbox
from agentcli.project.sandbox.sandbox import Sandbox

MAX_TOKENS = 140  # of one call with its set-up
MAX_WRITTEN = 4  # for one question


def try_code(
    run: Run, candidate: Candidate, runtime: Runtime, sandbox: Sandbox | EmptySandbox
) -> Trial | None:
    """Return `None` if there is nothing to run."""
    code = runtime.code_of(candidate.text)
    if not code.is_valid:
        is_sketch = run.strategy.tools or not (run.strategy.prefill or run.task.pasted)
        language = run.task.language.title().replace("script", "Script")
        return Trial("not-run" if is_sketch else "failed", "", f"It is not valid {language}.")
    return None if code.is_empty else _Trier(run, candidate.text, code, runtime, sandbox).trial()


@dataclass(frozen=True)
class _Trier:
    run: Run
    answer: str
    code: AnswerCode
    runtime: Runtime
    sandbox: Sandbox | EmptySandbox

    def trial(self) -> Trial:
        trial = self._with("")
        for example in self._examples() if trial.status == "loaded" and self.code.uncalled else ():
            if (trial := self._with(example)).status != "loaded":
                break
        if trial.status == "unfinished" and trial.crash and _can_be_made(trial.crash.file):
            set_up = self._written(prompts.MAKE_FILE.format(trial.crash.file), "")
            again = self._with(f"{set_up}\n{trial.example}".strip()) if set_up else trial
            trial = trial if again.status == "loaded" else again
        if trial.example and trial.status != "loaded":
            self.run.valid_calls.insert(0, trial.example)
        return trial

    def _examples(self) -> Iterator[str]:
        """Yield the calls that have served, then the user's own, and only then the model's."""
        task, names = self.run.task, list(self.code.uncalled)
        asked = [*task.pasted, *([task.function.name] if task.function else [])]
        name = next((each for each in reversed(asked) if each in names), names[-1])
        yield from [call for call in self.run.valid_calls if f"{name}(" in call][:1]
        if given := self._tidied("\n".join(calls_in(task.text, name))):
            yield given
        # A begun line is more often finished well, but leaves no room for a class or a file.
        for variable in [*self.code.uncalled[name][:1], ""]:
            if name in (call := self._written(prompts.TRY_IT.format(name), variable)):
                yield call
            if not self.run.fence:
                break

    def _written(self, remark: str, variable: str) -> str:
        """Have the model go on after its code, or else ask it."""
        run = self.run
        if run.written_calls >= MAX_WRITTEN:
            return ""
        run.written_calls += 1
        run.log.add(Running("Writing a call to try the code with"))
        if run.fence:
            code = f"{run.fence}{self.code.text.strip()}\n\n"
            opening = self.runtime.call_opening(remark, variable)
            text = run.writer.aside(code + opening, (), MAX_TOKENS).removeprefix(code)
            return self._tidied(text.partition("\n```")[0])
        turns = (
            Message("assistant", self.answer),
            Message("user", prompts.WRITE_CALL.format(remark)),
        )
        text = run.writer.aside("", turns, MAX_TOKENS)
        return self._tidied(main_code(text) or text.partition("\n```")[0])

    def _tidied(self, text: str) -> str:
        """It may make its objects as the library's examples do."""
        return self.runtime.example_call(self.run.retriever.docs.imports + text, self.code)

    def _with(self, example: str) -> Trial:
        self.run.log.add(Running("Running the code"))
        trial = self.runtime.run_script(self.sandbox, self.code, example)
        is_blamed = trial.crash and trial.status in ("failed", "raised")
        excuse = self._excuse(trial.crash) if trial.crash and is_blamed else ""
        return replace(trial, status="unfinished", output=excuse, crash=None) if excuse else trial

    def _excuse(self, crash: Crash) -> str:
        """An answer may be a part of the user's program, or show an error on purpose."""
        run, lines = self.run, self.answer.split("\n")
        if name := crash.undefined:
            is_whole = not run.strategy.tools and (run.task.wants_function or run.task.pasted)
            is_given = re.search(rf"\b{re.escape(name)}\b", prose_of(run.task.text))
            if is_given or run.prompt.history.messages or not is_whole:
                return f"It needs your own {name}."
        near = "\n".join(lines[max(crash.outer_line - 2, 0) : crash.outer_line + 1])
        is_foretold = re.search(rf"(?:#|//).*\b{re.escape(crash.error.partition(':')[0])}\b", near)
        is_early = 0 < crash.outer_line < code_blocks(self.answer)[-1].line and run.strategy.tools
        is_on_top = crash.outer_line and not lines[crash.outer_line - 1].startswith((" ", "\t"))
        if is_on_top and (is_foretold or is_early):
            return f"Line {crash.outer_line} raises, maybe on purpose. {crash.error}"
        return ""


def _can_be_made(file: str) -> bool:
    return bool(re.fullmatch(r"\w[\w./-]{0,100}", file))
