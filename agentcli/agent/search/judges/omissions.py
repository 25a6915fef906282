"""Holds an answer to what was asked for: the function that is named, and the library."""

import re
from collections.abc import Iterator

from agentcli.agent.goal import ask_goal, wants_library
from agentcli.agent.prefill import DEFINITION
from agentcli.agent.run import Run
from agentcli.agent.search.candidate import Candidate, Fault, Level
from agentcli.agent.strategy import DEBUG
from agentcli.base.markdown import main_code
from agentcli.base.text import listed
from agentcli.languages.common.signatures import defined_in, without_errors

_RESULT = re.compile(r"\b(?:return|yield) (?!None\b|null\b|undefined\b)|=>|\blambda\b")
_NO_STATEMENT = re.compile(r"\s*(?:(?:#|//).*)?")


def judge(run: Run, candidate: Candidate) -> Candidate:
    missing = list(_omissions(run, candidate, main_code(candidate.text)))
    # A model that has its tools was not told to write a function, and may be right not to.
    if missing and run.strategy.tools and ask_goal(run.model, run.task) != "function":
        return candidate
    return candidate.with_faults(*(Fault(Level.OMISSION, f"It does not {it}.") for it in missing))


def _omissions(run: Run, candidate: Candidate, code: str) -> Iterator[str]:
    task, tutor = run.task, run.context.languages.main.tutor
    # A repair may not drop the user's own function.
    earlier = {name for each in candidate.ancestors for name in defined_in(each.text)}
    names = [name for name in task.pasted if name in earlier]
    names += [task.function.name] if task.function and task.wants_function else []
    yield from (f"define {name}" for name in names if not _defines(code, name, task.text))
    if candidate.faults_at(Level.UNREADABLE):
        return
    if run.strategy.name == DEBUG.name and _only_repeats(code, task.text):
        yield "change the code that fails"
    # Code that does nothing cannot fail.
    had_result = _RESULT.search(main_code(candidate.first.text))
    if not run.task.may_edit and had_result and not _RESULT.search(code):
        yield "return a result"
    is_judged = task.libraries and (
        task.wants_function or task.goal == "script" or (task.pasted and candidate.parent)
    )
    if tutor and is_judged and not any(tutor.uses(name, code) for name in task.libraries):
        yield from [f"use {listed(task.libraries, 3)}"] if wants_library(run.model, task) else []


def _only_repeats(code: str, question: str) -> bool:
    """Leaving out the last lines of a function is a change."""
    answer, asked = (
        "\n".join(line.rstrip() for line in text.split("\n") if not _NO_STATEMENT.fullmatch(line))
        for text in (code, without_errors(question))
    )
    return bool(answer and re.search(rf"{re.escape(answer)}(?:\n\S|\Z)", asked))


def _defines(code: str, name: str, question: str) -> bool:
    """A question may name a function that the code is only to call, or ask for a method."""
    uses = re.findall(rf"(?m)^(.*?)\b{re.escape(name)} ?[(<=:]", code)
    is_method = re.compile(r"\s+(?:async )?def ").fullmatch
    has_own_class = any(it not in question for it in re.findall(r"(?m)^class (\w+)", code))
    return bool(uses) and not (
        has_own_class and any(map(is_method, uses)) and name not in DEFINITION.findall(code)
    )
