"""Tries an answer's code. Code that is never called cannot fail, so a call is found or made."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property

from agentcli.agent import prompts
from agentcli.agent.events import Running
from agentcli.agent.run import Run
from agentcli.agent.search.candidate import Candidate
from agentcli.base.markdown import code_blocks, main_code, prose_of
from agentcli.base.messages import Message
from agentcli.languages.common.signatures import calls_in
from agentcli.languages.protocol import Runtime
from agentcli.languages.trial import AnswerCode, Crash, Trial
from agentcli.project.sandbox.empty import EmptySandbox
from agentcli.project.sandbox.sandbox import Sandbox

MAX_TOKENS = 140  # of one call with its set-up
MAX_WRITTEN = 4  # for one question
_ASSIGNED = re.compile(r"^(?:const |let )?([\w$]+)(?::[^=\n]*)? ?=(?!=)", re.MULTILINE)
_TEXT_FILES = tuple(
    ".cfg .csv .html .ini .json .jsonl .log .md .toml .tsv .txt .xml .yaml .yml".split()
)
_SPEAKS_OF_ERROR = re.compile(r"(?:#|//).*(?:raise|throw|error|exception|fail)", re.IGNORECASE)


def try_code(
    run: Run, candidate: Candidate, runtime: Runtime, sandbox: Sandbox | EmptySandbox
) -> Trial | None:
    """Return `None` if there is nothing to run."""
    code = runtime.code_of(candidate.text)
    if not code.is_valid:
        is_sketch = run.strategy.tools or not (run.strategy.prefill or run.task.pasted)
        language = run.task.language.title().replace("script", "Script")
        return Trial("not-run" if is_sketch else "failed", "", f"It is not valid {language}.")
    return None if code.is_empty else _Trier(run, candidate, code, runtime, sandbox).trial()


@dataclass(frozen=True)
class _Trier:
    run: Run
    candidate: Candidate
    code: AnswerCode
    runtime: Runtime
    sandbox: Sandbox | EmptySandbox

    def trial(self) -> Trial:
        trial = self._with("")
        for example in self._examples() if trial.status == "loaded" and self.code.uncalled else ():
            trial = self._with_missing_name(self._with(example))
            # The question may give a call just to say that it must be refused.
            is_refused = trial.crash and self._is_thrown(trial.crash) and example == self._given
            if trial.status != "loaded" and not is_refused:
                break
        if trial.status == "unfinished" and trial.crash and _can_be_made(trial.crash.file):
            file = trial.crash.file
            # Left to itself, a model shows a text file in a comment, which makes no file.
            begun = self.runtime.file_opening(file) if file.endswith(_TEXT_FILES) else ""
            again = self._after_making(file, trial, begun)
            trial = trial if again.status == "loaded" else again
        if trial.example and trial.status != "loaded":
            self.run.valid_calls.insert(0, trial.example)
        return trial

    def _with_missing_name(self, trial: Trial) -> Trial:
        """A call may use a class of the user's program, or a library's name with no import."""
        if not (name := trial.crash.undefined if trial.crash and trial.status == "loaded" else ""):
            return trial
        page = self.run.retriever.with_needed_imports(
            f"```{self.run.task.language}\n{trial.example}\n```"
        )
        if (example := self._tidied(main_code(page))) != trial.example:
            return self._with(example)
        is_users = name[0].isupper() and name in self.run.task.text
        return self._after_making(f"class {name}", trial) if is_users else trial

    def _after_making(self, thing: str, trial: Trial, begun: str = "") -> Trial:
        set_up = self._written(prompts.MAKE_FIRST.format(thing), "", begun)
        # A call that was made up before the file existed may not fit what is in it.
        is_made_up = bool(self.code.uncalled) and trial.example != self._given
        earlier = "" if is_made_up and f"{self._entry_point}(" in set_up else trial.example
        return self._with(f"{set_up}\n{earlier}".strip()) if set_up else trial

    def _examples(self) -> Iterator[str]:
        """Yield the calls that have served, then the user's own, and only then the model's."""
        name = self._entry_point
        yield from [call for call in self.run.valid_calls if f"{name}(" in call][:1]
        yield from filter(None, [self._given])
        # A begun line is more often finished well, but leaves no room for a class or a file.
        for variable in [*self.code.uncalled[name][:1], ""]:
            if name in (call := self._written_call(name, variable)):
                yield call
            if not self.run.fence:
                break

    def _written_call(self, name: str, variable: str) -> str:
        """A model may make its values, and then stop or take the function for their method."""
        remark, word = prompts.TRY_IT.format(name), re.escape(name)
        call = self._written(remark, variable)
        if re.search(rf"""(?<![\w$.'"]){word}\b(?!['":])""", call) or not self.run.fence:
            return call
        values = self._tidied(re.split(rf"(?m)^.*\.{word}\(", call)[0])
        parameters = self.code.uncalled[name]
        if parameters and set(parameters) <= set(_ASSIGNED.findall(values)):
            return self._tidied(f"{values}\n{name}({', '.join(parameters)})")
        return self._written(remark, "", f"{values}\n{name}(") if values else call

    @cached_property
    def _entry_point(self) -> str:
        task, names = self.run.task, list(self.code.uncalled)
        asked = [*task.pasted, *([task.function.name] if task.function else [])]
        return next((name for name in reversed(asked) if name in names), names[-1])

    @cached_property
    def _given(self) -> str:
        return self._tidied("\n".join(calls_in(self.run.task.text, self._entry_point)))

    def _written(self, remark: str, variable: str, begun: str = "") -> str:
        """Have the model go on after its code, or else ask it."""
        run = self.run
        if run.written_calls >= MAX_WRITTEN:
            return ""
        run.written_calls += 1
        run.log.add(Running("Writing a call to try the code with"))
        if run.fence:
            code = f"{run.fence}{self.code.text.strip()}\n\n"
            opening = self.runtime.call_opening(remark, variable) + begun
            # It would go on to another such remark, often on invalid data.
            end = "\n" + self.runtime.call_opening(remark.split()[0], "").rstrip()
            text = run.writer.aside(code + opening, (), MAX_TOKENS, end).removeprefix(code)
            return self._tidied(text.partition("\n```")[0])
        turns = (
            Message("assistant", self.candidate.text),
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
        if not (crash := trial.crash) or trial.status in ("unfinished", "loaded"):
            return trial
        if trial.status == "ran":  # The answer has caught the error, which is no way to mend one.
            is_hidden = any(each.crash for each in self.candidate.ancestors)
            return replace(trial, status="raised", output=crash.error) if is_hidden else trial
        excuse = self._own_name(crash.undefined) if crash.undefined else self._purpose(crash)
        return replace(trial, status="unfinished", output=excuse, crash=None) if excuse else trial

    def _own_name(self, name: str) -> str:
        """An answer may be a part of the user's program."""
        run, words = self.run, set(re.findall(r"\w+", self.code.text)) - {name}
        is_whole = not run.strategy.tools and (run.task.wants_function or run.task.pasted)
        is_given = (
            name in re.findall(r"\w+", prose_of(run.task.text)) or run.prompt.history.messages
        )
        slips = [it for it in get_close_matches(name, words, 3, 0.8) if sorted(it) == sorted(name)]
        return "" if (is_whole and not is_given) or slips else f"It needs your own {name}."

    def _purpose(self, crash: Crash) -> str:
        """An answer may show an error on purpose."""
        answer, line = self.candidate.text, crash.outer_line
        lines = answer.split("\n")
        is_foretold = _SPEAKS_OF_ERROR.search("\n".join(lines[max(line - 2, 0) : line + 1]))
        is_early = line < code_blocks(answer)[-1].line and self.run.strategy.tools
        is_meant = is_foretold or is_early or self._is_thrown(crash)
        is_demonstration = line and not self.code.uncalled and not crash.is_caught
        is_excused = is_demonstration and is_meant and (is_early or not crash.is_certain)
        return f"Line {line} raises, maybe on purpose. {crash.error}" if is_excused else ""

    def _is_thrown(self, crash: Crash) -> bool:
        line = self.candidate.text.split("\n")[crash.line - 1] if crash.line else ""
        return bool(re.search(r"\b(?:raise|throw)\b", line))


def _can_be_made(file: str) -> bool:
    return bool(re.fullmatch(r"\w[\w./-]{0,100}", file))
