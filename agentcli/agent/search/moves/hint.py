"""Has the model write again from a faulty line, under a comment that shows the library's use.

A small model overlooks advice in the conversation, but follows a comment just above its next line.
"""

import re
import textwrap

from agentcli.agent import prompts
from agentcli.agent.answer import Repair
from agentcli.agent.run import Run
from agentcli.agent.search.candidate import Candidate
from agentcli.languages.common.signatures import without_errors

_OF_CALL = ("argument-count", "unknown-keyword", "type")
_START_OF_LINE = re.compile(r"[ \t]+(?:const |let )?[A-Za-z_]\w*(?: =(?!=))?")


def under_comment(run: Run, candidate: Candidate) -> Candidate | None:
    call = next((each for each in candidate.wrong_uses if each.kind in _OF_CALL), None)
    crash = candidate.crash
    if not run.repairs_in_place:
        return None
    if call:
        line, repair = call.line, Repair(call.name or f"line {call.line}", "new code", call.message)
        apis = run.retriever.alternatives(call)[:1] if call.kind != "type" else []
        notes = [call.message] if call.kind == "type" else []
    elif crash and crash.line > 1:
        line, repair = crash.line, Repair(f"line {crash.line}", "new code", crash.error)
        apis = run.retriever.called_in(candidate.text.split("\n")[line - 1], crash.error)
        notes = [
            *crash.values,
            *(() if apis else crash.signatures),
            prompts.BEWARE.format(crash.error),
        ]
    else:
        return None
    comment = run.retriever.usage(apis) + run.retriever.comment("\n".join(notes))
    text = from_line(run, candidate, line, comment) if comment else ""
    return candidate.revised(text, repair) if text else None


def from_line(run: Run, candidate: Candidate, line: int, comment: str, begun: str = "") -> str:
    """Return the answer, written again from a line on, or "". `begun` starts that line."""
    hide_wrong_lines(run, candidate)
    kept, comment = cut_before(answer := candidate.text, line, comment)
    if run.strategy.explains_first:  # Those words have led to code that fails.
        kept = kept[max(kept.find(run.fence), 0) :]
    if not begun and (start := _START_OF_LINE.match(answer.split("\n")[line - 1])):
        begun = start[0]  # Else the model may go on with the comment.
    return run.writer.rewrite(kept + comment + begun, hidden=comment, like=answer)


def cut_before(answer: str, line: int, comment: str) -> tuple[str, str]:
    """Return the answer above a line, and the comment as that line is indented."""
    *kept, old = answer.split("\n")[:line]
    indent = old[: len(old) - len(old.lstrip())]
    return "".join(f"{text}\n" for text in kept), textwrap.indent(comment, indent)


def hide_wrong_lines(run: Run, candidate: Candidate) -> None:
    """A model copies a faulty call from the question, or varies it, while it can see it."""
    numbers = [use.line for use in candidate.wrong_uses if use.severity == "error"]
    numbers += [candidate.crash.line] if candidate.crash else []
    lines = candidate.text.split("\n")
    for line in (lines[number - 1].strip() for number in numbers):
        text = without_errors(run.shown_question)
        if "(" in line and (copied := line if line in text else _same_call(line, run.task.text)):
            shown = text.replace(copied, "...")
            run.prompt.question = run.prompt.question.replace(run.shown_question, shown)
            run.shown_question = shown


def _same_call(line: str, question: str) -> str:
    """Return the pasted statement that starts with the line's call, if a traceback quotes it."""
    start = re.escape(line[: line.index("(") + 1])
    found: list[str] = re.findall(rf"(?m)^[ \t]+({start}.*)", question)
    pasted = without_errors(question)
    quoted = (it for it in found if found.count(it) > pasted.count(it))
    return next((it for it in quoted if it.count("(") == it.count(")")), "")
