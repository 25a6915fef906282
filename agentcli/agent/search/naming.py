"""Gives an answer's function the name that the question's prose has for it.

A small model follows `slug(title)`, but often overlooks "call it slug".
"""

import re
from dataclasses import replace

from agentcli.agent.goal import ask_function_name
from agentcli.agent.run import Run
from agentcli.agent.search.candidate import Candidate
from agentcli.base.markdown import main_code, prose_of
from agentcli.languages.common.signatures import defined_on_top, is_compound

_QUOTED = re.compile(r""""[^"\n]*"|(?<!\w)'[^'\n]*'""")  # These are values.
_LONE_WORD = re.compile(r"(?<![\w./$-])[a-z]\w*+(?![/=-]|\.\w)", re.ASCII)


def with_asked_name(run: Run, draft: Candidate) -> Candidate:
    task, tutor, code = run.task, run.context.languages.main.tutor, main_code(draft.text)
    is_open = task.wants_function and not (task.function or task.pasted or task.is_closed_book)
    if not (tutor and is_open and run.context.is_model_small):
        return draft
    names, prose = defined_on_top(code), prose_of(task.text)
    if len(names) != 1 or names[0] in re.findall(r"\w+", prose, re.ASCII):
        return draft
    old = re.compile(rf"(?<![\w$]){re.escape(names[0])}(?![\w$])")
    if len(old.findall(draft.text)) > 1 + len(_calls_of(names[0], draft.text)):
        return draft  # The word also stands for something else.
    taken = {*re.findall(r"\w+", re.sub(r"(?:#|//).*", "", code)), *task.libraries}
    words = [it for it in _LONE_WORD.findall(_QUOTED.sub("", prose)) if it not in taken]
    compounds = {it for it in words if is_compound(it) and not tutor.knows(it, task.text)}
    name = compounds.pop() if len(compounds) == 1 else ask_function_name(run.model, task)
    if name not in words or tutor.knows(name, task.text):
        return draft
    return replace(draft, text=old.sub(name, draft.text))


def _calls_of(name: str, answer: str) -> list[str]:
    """A mention in backticks counts too."""
    return re.findall(rf"(?<![\w.$])(?<!def )(?<!function ){re.escape(name)}[(`]", answer)
