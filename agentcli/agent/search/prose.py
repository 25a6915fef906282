"""Makes the names in an answer's sentences agree with its code, and with the libraries."""

import re
from collections.abc import Iterator
from dataclasses import replace

from agentcli.agent.answer import Repair
from agentcli.agent.run import Run
from agentcli.agent.search.candidate import ANSWER, Candidate
from agentcli.base.markdown import code_blocks, main_code
from agentcli.base.regex import lazy_regex
from agentcli.check.findings import Finding
from agentcli.check.references import Reference, Report
from agentcli.check.spans import Span
from agentcli.languages.protocol import Documentation

MAX_LOOK_UPS = 8
_INLINE_NAME = lazy_regex(r"(?<!`)`\.?([A-Za-z_]\w*(?:\.\w+)*)(?:\([^`\n]*\))?`(?!`)")
_INLINE_CODE = lazy_regex(r"`[^`\n]+`")
_FILE_NAME = lazy_regex(r"\.(?:\w{2}|json|toml|ya?ml|conf|cfg|ini|log|txt|csv)$")
# A sentence about a name's history is right to use the old name.
_HISTORY = lazy_regex(
    r"deprecat|remov|renam|replac|instead of|no longer|formerly"
    r"|\bold(?:er)?\b|\bno `|(?:not|n't) (?:exist|use|have)",
    re.IGNORECASE,
)


def with_agreeing_prose(run: Run, candidate: Candidate) -> Candidate:
    """Rename in inline code what was renamed in the code, and warn of other names that are gone."""
    question, docs = run.task.text, run.context.languages.main.docs
    lines, code = candidate.text.split("\n"), main_code(candidate.text)
    warnings: dict[str, Reference] = {}
    looked_up: set[str] = set()
    for number, mention in reversed(list(_mentions(candidate.text, _INLINE_NAME))):
        name, (start, end) = mention[1], mention.span(1)
        if re.search(rf"\b{re.escape(name)}\b", code):  # It has been checked there.
            continue
        if new := _renamed(name, candidate.repairs):
            lines[number - 1] = lines[number - 1][:start] + new + lines[number - 1][end:]
        elif (
            name not in question and _is_library(name, candidate) and len(looked_up) < MAX_LOOK_UPS
        ):
            looked_up.add(name)
            if reference := _check(name, Span(number, start, number, end), docs):
                warnings[name] = reference
    found = [*reversed(warnings.values()), *_lost_keywords(candidate, code)]
    report = Report([*candidate.report.references, *found])
    return replace(candidate, text="\n".join(lines), report=report)


def _lost_keywords(candidate: Candidate, code: str) -> Iterator[Reference]:
    """Warn where a sentence still passes a keyword that a repair has taken out of the code."""
    if not candidate.repairs:
        return
    lost = {it.old.rpartition("(")[2].rstrip(")"): it for it in candidate.repairs}
    for number, mention in _mentions(candidate.text, _INLINE_CODE):
        for keyword in re.findall(r"\w+=", mention[0]):
            if keyword not in code and (repair := lost.pop(keyword, None)):
                span = Span(number, mention.start(), number, mention.end())
                finding = Finding(
                    ANSWER, span, repair.old, "unknown-keyword", "warning", repair.reason
                )
                yield Reference.of(finding, "")


def _mentions(answer: str, pattern: re.Pattern[str]) -> Iterator[tuple[int, re.Match[str]]]:
    """Yield each match in a sentence with its line's number, unless a history is being told."""
    in_code = {
        block.line + offset
        for block in (code_blocks(answer) if "`" in answer else ())
        for offset in range(block.code.count("\n"))
    }
    for number, line in enumerate(answer.split("\n"), 1):
        if number not in in_code and not _HISTORY.search(_INLINE_NAME.sub("", line)):
            yield from ((number, mention) for mention in pattern.finditer(line))


def _renamed(name: str, repairs: tuple[Repair, ...]) -> str:
    """Return what a repair has made of the name, spelt as it was, or "" if none has touched it."""
    prefix, dot, leaf = name.rpartition(".")
    for repair in repairs:
        old_owner, _, old = repair.old.removesuffix("=").rpartition(".")
        new_owner, _, new = repair.new.removesuffix("=").rpartition(".")
        if old == leaf and new.isidentifier() and " " not in repair.new:
            return prefix + dot + new if old_owner == new_owner else repair.new
    return ""


def _is_library(name: str, candidate: Candidate) -> bool:
    """Return whether the code imports the name's first part, and it is no file's name."""
    first, dot, _ = name.partition(".")
    imported = rf"^\s*(?:import|from) (?:{first}\b|\S+ as {first}\b)"
    is_imported = re.search(imported, main_code(candidate.text), re.MULTILINE)
    return bool(dot and is_imported) and not _FILE_NAME.search(name)


def _check(name: str, span: Span, docs: Documentation) -> Reference | None:
    """Return a warning if the library has no such name."""
    entry = next(docs.entries_for(name), None)
    if not (entry and entry.kind == "absent"):
        return None
    message = entry.text.partition("\n")[0]
    finding = Finding(ANSWER, span, entry.name, "missing-name", "warning", message)
    return Reference.of(finding, entry.origin)
