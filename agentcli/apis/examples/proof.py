"""Runs a draft, and writes its real results into it. Each outcome is remembered."""

import re
from dataclasses import replace

from agentcli.apis.entry import Example
from agentcli.apis.examples.cutting import Draft
from agentcli.apis.examples.dialect import NO_REPORT, Dialect, Outcome, Statement
from agentcli.base.cache import Cache
from agentcli.base.errors import UsageError
from agentcli.base.text import listed, one_line, printable

MAX_RUNS = 3
MAX_WIDTH = 100
MAX_RESULT_LINES = 6
_FUNCTION = re.compile(r"^(?:async )?(?:def|function) ", re.MULTILINE)
_ADDRESS = re.compile(r" (?:object )?at 0x[0-9a-f]+")


def proved(draft: Draft, dialect: Dialect) -> Example | None:
    """Return `None` if it raises or is deprecated. A test is worth showing only if it has run."""
    if draft.unbound:
        return _not_run(draft, dialect, f"it needs your own {listed(sorted(draft.unbound), 3)}")
    fallback = None
    for _ in range(MAX_RUNS):
        try:
            outcome = _outcome(draft.statements, dialect)
        except UsageError as error:
            return _not_run(draft, dialect, error.message[0].lower() + error.message[1:-1])
        if not (outcome.error or outcome.lacks):
            return Example(_code(draft, outcome, dialect), True, _uncalled(draft), draft.location)
        if outcome.lacks:
            fallback = fallback or _not_run(draft, dialect, outcome.lacks)
        failed = draft.statements[outcome.reached :][:1] if outcome.reached >= 0 else []
        if not (shorter := draft.without(failed[0]) if failed else None):
            break
        draft = shorter
    return fallback


def _outcome(statements: list[Statement], dialect: Dialect) -> Outcome:
    cache = Cache("examples-3")
    key = dialect.installation, [each.text for each in statements]
    if not (outcome := cache.load(key, Outcome)):
        outcome = dialect.run(statements)
        if outcome.error != NO_REPORT:  # The interpreter may not have started, which can be mended.
            cache.store(key, outcome)
    return outcome


def _uncalled(draft: Draft) -> str:
    """A run that only defines a function shows little about what is in it."""
    used = {name for each in draft.statements for name in each.needs}
    functions = (each.binds for each in draft.shown if _FUNCTION.search(each.text))
    names = [name for binds in functions for name in binds if name not in used]
    return f"nothing calls {listed(names, 3)}" if names else ""


def _not_run(draft: Draft, dialect: Dialect, reason: str) -> Example | None:
    example = Example(_code(draft, Outcome(), dialect), location=draft.location)
    return None if draft.is_test else replace(example, note=one_line(printable(reason), 120))


def _code(draft: Draft, outcome: Outcome, dialect: Dialect) -> str:
    statements = draft.statements
    lines = dialect.joined([each.text for each in statements if each.is_import])
    is_apart = bool(lines)
    for position, statement in enumerate(statements):
        if statement.is_import:
            continue
        is_block = bool(
            re.match(r"(?:async |export )?(?:def|class|function) |[@#]", statement.text)
        )
        result = outcome.printed.get(position, "").strip("\n") or outcome.values.get(position, "")
        if statement.text.isidentifier() and (not result or _ADDRESS.search(result)):
            continue  # A mere name does nothing, and this one shows nothing.
        lines += [""] * (is_apart or (is_block and bool(lines)))
        lines += _with_result(statement.text, result, dialect.comment)
        is_apart = is_block
    return "\n".join(lines)


def _with_result(code: str, result: str, comment: str) -> list[str]:
    # Any kind of line end would close the comment.
    lines = printable("\n".join(_ADDRESS.sub("", result).splitlines())).split("\n")
    if not result.strip():
        return [code]
    if not lines[1:] and len(code.rpartition("\n")[2] + lines[0]) + 5 <= MAX_WIDTH:
        return [f"{code}  {comment} {lines[0]}"]
    lines[MAX_RESULT_LINES:] = ["..."] if lines[MAX_RESULT_LINES:] else []
    cut = (line if len(line) <= MAX_WIDTH else f"{line[: MAX_WIDTH - 3]}..." for line in lines)
    return [code, *(f"{comment} {line}".rstrip() for line in cut)]
