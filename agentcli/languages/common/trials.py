"""Reads a harness's report of a run, and tells a fault of the answer from one of its call."""

import re
from mimetypes import types_map
from pathlib import PurePosixPath

import msgspec
from msgspec import Struct, structs

from agentcli.base.secrets import hide_secrets
from agentcli.base.text import one_line
from agentcli.languages.trial import AnswerCode, Crash, Trial
from agentcli.project.sandbox.watch import Finished

MAX_ERROR, MAX_VALUE = 300, 100  # characters
_DATA_SUFFIXES = ".cfg .db .env .ini .log .parquet .pkl .sqlite .toml .xlsx .yaml .yml".split()
_READ_PATH = re.compile(r"""(?:['"]|:///)([\w~/.-]{1,200}\.\w{2,7})['"](?!, *['"][wax])""")
_IMPORTED = re.compile(r"""\b(?:from|import|require) ?\(?['"][^'"\n]*['"]""")  # as in "decimal.js"
_SURROUNDINGS = {  # by what the code has, what an error may be for want of
    r"\bargv\b|\bstdin\b": "input or arguments",
    r"\b(?:r?glob|listdir|scandir|iterdir|readdir\w*|os\.walk)\(": "your files",
    r"\bsubprocess\b|\bchild_process\b": "your programs and files",
    r"[(\[]\.\.\.[)\]]|= \.\.\.": "your own values in place of the dots",
}
_ECHO = re.compile(r"^(?:>>>|\.\.\.) .*\n?", re.MULTILINE)


class _Step(Struct):
    """One statement on the top level."""

    is_own: bool  # It is of the answer, and not of the example.
    called: str = ""  # the function of the answer that it has entered
    crash: Crash | None = None


class _Report(Struct):
    steps: list[_Step]
    lacks: str  # what the code asked for in vain, whether or not it then raised
    files: list[str] = []  # in its folder, at the end
    unreached: tuple[int, ...] = ()


def trial_of(finished: Finished, code: AnswerCode, example: str, has_functions: bool) -> Trial:
    """A trial that `ran` has a crash if every call ended in one that the answer caught."""
    if finished.stopped:
        return Trial("unfinished", "", f"Stopped: {finished.stopped}.", example)
    try:
        report = msgspec.json.decode(finished.marker_text, type=_Report)
    except msgspec.DecodeError:  # The interpreter itself has given up, or did not start.
        said = finished.output.rpartition("\n")[2] or f"It ended with exit code {finished.code}."
        return Trial("unfinished", "", said, example)
    worked = {step.called for step in report.steps if step.called and not step.crash}
    crashes = [
        (step, _with_cause(_without_secrets(step.crash), report, code.text, example))
        for step in report.steps
        if step.crash
    ]
    for step, crash in crashes:
        if not crash.lacks and (crash.is_certain or (step.is_own and not crash.is_caught)):
            return Trial("failed", "", _described(crash, code.text), example, crash)
    # One call of a function may be meant to raise.
    unexplained = [crash for step, crash in crashes if step.is_own or step.called not in worked]
    for crash in (crash for crash in unexplained if not crash.is_caught):
        if crash.lacks and (crash.line or not worked):
            return Trial("unfinished", "", f"It needs {crash.lacks}.", example, crash)
        if crash.line:
            return Trial("raised", "", _described(crash, code.text), example, crash)
    caught = next((crash for crash in unexplained if crash.is_caught), None)
    has_own_run = not (example and code.uncalled) and all(it.is_caught for it in unexplained)
    if worked or caught or (has_own_run and (not has_functions or _has_used_them(finished, code))):
        output = _ECHO.sub("", finished.output).rstrip("\n") if example else finished.output
        return Trial("ran", "", output, example, caught, finished.output, report.unreached)
    first = crashes[0][1] if crashes else None  # It is the call's own.
    return Trial("loaded", "", first.error if first else "", example, first)


def _has_used_them(finished: Finished, code: AnswerCode) -> bool:
    """A call in another process is not seen, but what it prints is."""
    return bool(finished.output) and not code.uncalled


def _without_secrets(crash: Crash) -> Crash:
    """With --run, the code may have read one from the project."""
    values = tuple(one_line(hide_secrets(value), MAX_VALUE) for value in crash.values)
    error = one_line(hide_secrets(crash.error), MAX_ERROR)
    return structs.replace(crash, error=error, values=values)


def _with_cause(crash: Crash, report: _Report, answer: str, example: str) -> Crash:
    """Where a file, a key or an input is missing, code may go on and raise any error at all."""
    if crash.lacks or crash.is_certain or crash.undefined or not crash.line:
        return crash
    code = f"{answer}\n{example}"
    needs = (need for sign, need in _SURROUNDINGS.items() if re.search(sign, code))
    if lacks := report.lacks or next(needs, ""):
        return structs.replace(crash, lacks=lacks)
    # A file that only the call names, and that a library has then made, was not missed.
    named = _READ_PATH.findall(_IMPORTED.sub("", code))
    paths = [it for it in named if it in answer or it not in report.files]
    files = (it for it in paths if PurePosixPath(it).suffix in (*types_map, *_DATA_SUFFIXES))
    file = next((it for it in files if code.count(it) == 1), "")  # Else it is written first.
    return structs.replace(crash, lacks=file and f"the file {file}", file=file)


def _described(crash: Crash, code: str) -> str:
    lines = code.split("\n")[crash.line - 1 :][:1] if crash.line else []
    return "\n".join([*(f"line {crash.line}: {it.strip()}" for it in lines if it), crash.error])
