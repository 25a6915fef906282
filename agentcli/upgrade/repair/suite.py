"""Runs the user's tests on unsaved texts."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from agentcli.base.errors import UsageError
from agentcli.base.text import one_line
from agentcli.check.documents import Document
from agentcli.check.fixing import Rewritable
from agentcli.languages.protocol import TEST_LOG, Repairer
from agentcli.languages.repairs import Failure, Observed
from agentcli.languages.trial import Trial
from agentcli.project.editing.saved import FileEdit
from agentcli.project.sandbox.sandbox import CANNOT_START, Job, Sandbox, in_shell
from agentcli.project.sandbox.tally import Tally, has_failed, tally_of

KEPT_LINES = 15
_NO_RUNNER = re.compile(
    r"\S*python[\d.]*(?:\.exe)?: (?:No module named|can't open file) .*"
    r"|ERROR: (?:file or directory not found|usage): .*|npm (?:error|ERR!) Missing script.*"
    r"|^\S*sh: .*(?:[Ss]yntax error|unexpected EOF).*"
)
_OWN_PATH = re.compile(r"(?<![^\s;&(])PYTHONPATH=(?=[^\s;])")


@dataclass(frozen=True)
class Run:
    trial: Trial
    tally: Tally | None
    seen: Observed
    stopped: str = ""  # why, if a limit has ended it

    @property
    def has_passed(self) -> bool:
        return self.trial.status == "passed"

    @property
    def passes(self) -> int:
        return len(self.seen.passed) or (self.tally.passed if self.tally else int(self.has_passed))

    @property
    def uncaught(self) -> list[Failure]:
        return [each for each in self.seen.failures if not each.is_caught]

    def harms(self, earlier: "Run") -> bool:
        """Return whether a test that passed no longer does, or one that failed is skipped."""
        seen, before = self.seen, earlier.seen
        if self.stopped or self.passes < earlier.passes or seen.skipped & before.failed:
            return True
        if before.passed or not (self.tally and earlier.tally):
            return not before.passed <= seen.passed
        has_same_tests = sum(self.tally) <= sum(earlier.tally)
        has_more_skips = self.tally.skipped > earlier.tally.skipped
        is_worse = has_more_skips or (earlier.passes > 0 and not seen.failed <= before.failed)
        return has_same_tests and is_worse


@dataclass(eq=False)
class Suite:
    command: str
    sandbox: Sandbox
    repairer: Repairer
    documents: Mapping[str, Document]  # as they are saved
    rewritable: Rewritable
    runs: int = 0

    def edits(self, texts: Mapping[str, str]) -> list[FileEdit]:
        files = self.rewritable.files
        return [
            files[name].edited(text) for name, text in texts.items() if files[name].text != text
        ]

    def run(self, texts: Mapping[str, str]) -> Run:
        """Raise `UsageError` if the command cannot start."""
        self.runs += 1
        edits = self.edits(texts)
        files = {str(edit.before.path): edit.data for edit in edits}
        # A command's own search path would hide the witness and any new versions.
        command = _OWN_PATH.sub('PYTHONPATH="$AGENTCLI_PATH":', self.command)
        shell = in_shell(self.command if os.name == "nt" else command)
        seconds = self.sandbox.settings.test_timeout
        finished = self.sandbox.run(Job(shell, self.command, seconds, files, TEST_LOG, edits))
        tally = tally_of(finished.output)
        refusal = (
            finished.code and not (tally and any(tally)) and _NO_RUNNER.search(finished.output)
        )
        if refusal or finished.code in CANNOT_START:
            cause = one_line(refusal[0] if refusal else finished.output)
            raise UsageError(
                f"The test command cannot start: {cause}",
                "Check it, install it in your environment, or list its folder as `readable` "
                "under [run].",
            )
        lines = finished.output.split("\n")[-KEPT_LINES:]
        lines += [f"Stopped: {finished.stopped}."] if finished.stopped else []
        seen = self.repairer.observe(finished, self._name_of)
        if has_failed(finished, tally):
            trial = Trial("failed", self.command, "\n".join(lines))
            return Run(trial, tally, seen, finished.stopped)
        trial = Trial("passed", self.command, "\n".join(lines))
        if tally and not tally.passed:
            trial = Trial("not-run", self.command, "Every test was skipped, or none was found.")
        return Run(trial, tally, replace(seen, failures=()))  # A test may expect an error.

    def _name_of(self, path: str) -> str:
        """A path may be absolute, or start from the user's folder or from the project's root."""
        project = self.sandbox.project
        places = (os.path.normpath(folder / path) for folder in (project.folder, project.root))
        if name := next(filter(None, map(self._names.get, places)), ""):
            return name
        ending = os.path.normpath(f"/{path}")  # A runner may have a root of its own.
        found = [name for place, name in self._names.items() if place.endswith(ending)]
        return found[0] if len(found) == 1 and "node_modules" not in path else ""

    @cached_property
    def _names(self) -> dict[str, str]:
        folder, named = self.sandbox.project.folder, self.documents.items()
        return {
            os.path.normpath(folder / name): name for name, it in named if it.format == "source"
        }
