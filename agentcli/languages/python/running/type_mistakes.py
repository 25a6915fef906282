"""Asks ty for those mistakes in an answer that are nearly always real."""

import re
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from agentcli.base.text import one_line

SECONDS = 10
_RULES = (
    "invalid-await missing-attribute not-callable not-iterable not-subscriptable "
    "unsupported-operator unused-coroutine"
).split()
_LINE = re.compile(r"^answer\.py:(\d+):\d+: \w+\[([\w-]+)\] (.*)", re.MULTILINE)
# Annotations are often narrower than what works, so only an argument of a plain kind is judged.
_PLAIN_ARGUMENT = re.compile(r"found `(?:Literal\[|None`|CoroutineType)")
# Our own check knows better what a module or a class has at run time.
_OF_NAMES = re.compile(r"(?:Module|Class|Function) `")


def type_mistakes(code: str, environment: Path) -> list[tuple[int, str]]:
    """Return the line and message of each. ty imports nothing, and sees no project."""
    from ty import find_ty_bin

    with suppress(OSError, subprocess.SubprocessError), tempfile.TemporaryDirectory() as folder:
        Path(folder, "answer.py").write_text(code, encoding="utf-8", errors="replace")
        Path(folder, "ty.toml").touch()
        options = ["--config-file", "ty.toml", "--output-format", "concise", "--color", "never"]
        printed = subprocess.run(
            [find_ty_bin(), "check", *options, "--python", str(environment), "answer.py"],
            cwd=folder,
            capture_output=True,
            timeout=SECONDS,
        ).stdout.decode(errors="replace")
        found = _LINE.findall(printed)
        if re.search(r"\b(?:global|nonlocal) ", code):  # ty misses what such a name becomes.
            found = [each for each in found if "`None`" not in each[2]]
        return [
            (int(line), f"{one_line(said, 240)}.")
            for line, rule, said in found
            if _is_real(rule, said)
        ]
    return []


def _is_real(rule: str, message: str) -> bool:
    """A value of several possible types is seldom of the one that would fail."""
    if rule == "invalid-argument-type":
        return bool(_PLAIN_ARGUMENT.search(message))
    is_union = re.search(r"`[^`\[(]* \| |\] \| |may not", message)
    return rule in _RULES and not (is_union or _OF_NAMES.match(message))
