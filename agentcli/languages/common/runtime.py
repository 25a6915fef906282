"""The parts of a `Runtime` that need no knowledge of the language."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from agentcli.base.messages import Attachment
from agentcli.project.sandbox.sandbox import Job, Sandbox, in_shell
from agentcli.project.sandbox.watch import Finished

MAX_FAILURE_LINES = 30
_HARMLESS_VARIABLES = ("LANG", "LC_ALL", "TZ", "SYSTEMROOT", "COMSPEC", "PATHEXT")


@dataclass(frozen=True)
class PlainToolchain:
    programs: list[Path]  # folders for PATH
    readable: list[Path]
    own_variables: dict[str, str] = field(default_factory=dict)
    replaced: dict[Path, Path] = field(default_factory=dict)

    def readable_folders(self) -> list[Path]:
        return [folder for folder in self.readable if folder.exists()]

    def variables(self, project: Path, temporary: Path) -> dict[str, str]:
        path = [*map(str, self.programs), os.environ.get("PATH", os.defpath)]
        return {name: os.environ[name] for name in _HARMLESS_VARIABLES if name in os.environ} | {
            **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), str(temporary)),
            "PATH": os.pathsep.join(path),
            "NO_COLOR": "1",
            **self.own_variables,
        }


class PlainRuntime:
    """The user's tests run on edits only: they cannot import an answer."""

    def run_tests(self, sandbox: Sandbox, command: str, code: str) -> Finished:
        return sandbox.run(Job(in_shell(command), command, sandbox.settings.test_timeout))

    def tests_can_use_answer(self, command: str) -> bool:
        return False

    def names_answer(self, command: str) -> bool:
        return False

    def explain_failure(self, finished: Finished, code: str) -> str:
        end = "\n".join(finished.output.rstrip().split("\n")[-MAX_FAILURE_LINES:])
        if finished.stopped:
            return f"{end}\nStopped: {finished.stopped}.".lstrip()
        return end or f"Exit code {finished.code}."

    def suspects(self, failure: str, question: str) -> list[Attachment]:
        return []
