"""Reads a harness's report of a run, and tells a fault of the answer from one of its call."""

import re
from mimetypes import types_map
from pathlib import PurePosixPath

import msgspec
from msgspec import Struct, structs

from agentcli.languages.protocol import Crash, Trial
from agentcli.project.sandbox.watch import Finished

_DATA_SUFFIXES = ".cfg .db .env .ini .log .parquet .pkl .sqlite .toml .xlsx .yaml .yml".split()
_QUOTED_PATH = re.compile(r"""['"]([\w~/.-]{1,200}\.\w{2,7})['"]""")


class _Step(Struct):
    """One statement on the top level."""

    is_own: bool  # It is of the answer, and not of the example.
    has_called: bool = False  # one of the answer's functions
    crash: Crash | None = None


class _Report(Struct):
    steps: list[_Step]
    lacks: str  # what the code asked for in vain, whether or not it then raised


def trial_of(finished: Finished, code: str, example: str, has_functions: bool) -> Trial:
    if finished.stopped:
        return Trial("unfinished", "", f"Stopped: {finished.stopped}.", example)
    try:
        report = msgspec.json.decode(finished.marker_text, type=_Report)
    except msgspec.DecodeError:  # The interpreter itself has given up, or did not start.
        said = finished.output.rpartition("\n")[2] or f"It ended with exit code {finished.code}."
        return Trial("unfinished", "", said, example)
    crashes = [
        (step, _with_cause(step.crash, report, f"{code}\n{example}"))
        for step in report.steps
        if step.crash
    ]
    has_worked = any(step.has_called and not step.crash for step in report.steps)
    for step, crash in crashes:
        is_shown = crash.is_certain or (step.is_own and not crash.is_caught)
        if is_shown and not crash.lacks and (crash.line or step.is_own):
            return Trial("failed", "", _described(crash, code), example, crash)
    if has_worked or not (crashes or has_functions):
        return Trial("ran", "", finished.output, example)
    for _, crash in crashes:
        if crash.lacks:
            return Trial("unfinished", "", f"It needs {crash.lacks}.", example, crash)
        if crash.line:
            return Trial("raised", "", _described(crash, code), example, crash)
    return Trial("loaded", "", crashes[0][1].error if crashes else "", example)


def _with_cause(crash: Crash, report: _Report, code: str) -> Crash:
    """A library may answer a missing file, key or network with any error of its own."""
    if crash.lacks or crash.is_certain or crash.undefined or not crash.line:
        return crash
    paths = _QUOTED_PATH.findall(code)
    files = (it for it in paths if PurePosixPath(it).suffix in (*types_map, *_DATA_SUFFIXES))
    # One that is named twice has been written first.
    file = "" if report.lacks else next((it for it in files if paths.count(it) == 1), "")
    return structs.replace(crash, lacks=report.lacks or (file and f"the file {file}"), file=file)


def _described(crash: Crash, code: str) -> str:
    lines = code.split("\n")[crash.line - 1 :][:1] if crash.line else []
    return "\n".join(
        [*(f"line {crash.line}: {line.strip()}" for line in lines if line), crash.error]
    )
