"""Runs a command on a copy of the project."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from agentcli.base.config.schema import RunSettings
from agentcli.base.errors import DeclinedError, UsageError
from agentcli.base.feedback import Feedback
from agentcli.base.paths import expanded
from agentcli.base.secrets import hide_secrets
from agentcli.base.text import read_utf8
from agentcli.project.editing.content import NOTHING, Content
from agentcli.project.editing.saved import FileEdit
from agentcli.project.project import Project
from agentcli.project.sandbox.isolation import (
    Isolation,
    Layout,
    NoSandboxError,
    can_mount,
    isolation_for,
    no_isolation,
)
from agentcli.project.sandbox.scratch import make_folder
from agentcli.project.sandbox.shared_copy import SharedCopy
from agentcli.project.sandbox.watch import Finished, Limits, watch

CANNOT_START = (126, 127)  # a shell's exit codes
_NO_CACHE = re.compile(r"(?:EROFS|ENOENT): .*node_modules/\.(?:cache|vite)")


class Toolchain(Protocol):
    """What the programs of one language need in order to run."""

    @property
    def replaced(self) -> Mapping[Path, Path]:
        """The folders in whose places a program must see others."""

    def readable_folders(self) -> list[Path]:
        """Return the folders outside the copy that a program must be able to read."""

    def variables(self, project: Path, temporary: Path) -> dict[str, str]:
        """Return the environment variables, given where a program sees these two folders."""


class Job(Struct, frozen=True):
    """One command to run."""

    command: Sequence[str]
    shown: str  # what the user must agree to, if there is no sandbox
    seconds: float
    files: Mapping[str, bytes | None] = {}  # to add to the working folder
    marker: str = ""  # a file that the command may leave in its temporary folder
    edits: Sequence[FileEdit] = ()  # what `files` change, for a user who must agree


@dataclass(frozen=True)
class Sandbox:
    """Runs jobs in isolation and within limits, on a copy of the project that has the drafts."""

    project: Project
    toolchain: Toolchain
    settings: RunSettings
    feedback: Feedback
    agrees_unsandboxed: Callable[[Job], bool]  # asks the user, given what would run
    show_output: Callable[[str], None] | None = None  # of a command, while it runs
    _refused: list[str] = field(default_factory=list)  # A run could not write its cache.

    @cached_property
    def shared(self) -> SharedCopy:
        return SharedCopy(self.project, self.feedback)

    def run_shell(self, command: str) -> Finished:
        """Run a model's command on the copy that all its commands share."""
        return self._run(
            Job(in_shell(command), command, self.settings.command_timeout), self.shared
        )

    def run(self, job: Job) -> Finished:
        """Run the job on a fresh copy, so that it sees only what would be written."""
        with closing(SharedCopy(self.project, self.feedback)) as copy:
            return self._run(job, copy)

    def _run(self, job: Job, shared: SharedCopy) -> Finished:
        """Raise `DeclinedError` if the job may not run."""
        root, folder = self.project.root, self.project.folder
        drafts = self.project.drafts.contents() if self.project.drafts else {}
        layout = Layout(
            shared.scratch, root, self._readable(), self.toolchain.replaced, bool(self._refused)
        )
        if any(path.is_relative_to(other) for path in drafts for other in layout.readable):
            raise DeclinedError("An edit lies in a folder that the sandbox sees only as saved.")
        isolation = self._isolation(layout, job)
        added = {
            folder / name: NOTHING if data is None else Content("file", data)
            for name, data in job.files.items()
        }
        copy, subfolder = layout.scratch / "project", folder.relative_to(root)
        has_mounts = isolation.project != copy
        shared.update({**drafts, **added}, layout.readable, needs_links=not has_mounts)
        for needed in (copy / subfolder, layout.scratch / "tmp"):
            make_folder(needed)
        working_folder = isolation.project / subfolder
        chdir = ["--chdir", str(working_folder)] if has_mounts else []
        finished = watch(
            [*isolation.prefix, *chdir, *job.command],
            copy / subfolder,
            self.toolchain.variables(isolation.project, isolation.temporary),
            Limits(job.seconds, self.settings.memory_mb),
            self.show_output,
        )
        if not self._refused and finished.code and (cache := _NO_CACHE.search(finished.output)):
            self._refused.append(cache[0])
            return self._run(job, shared)
        marker = layout.scratch / "tmp" / job.marker
        left_marker = marker.is_file() and not marker.is_symlink()
        text = read_utf8(marker) if left_marker else ""
        output = hide_secrets(finished.output.replace(f"{working_folder}{os.sep}", ""))
        return replace(finished, output=output, left_marker=left_marker, marker_text=text)

    def _readable(self) -> list[Path]:
        root = self.project.root
        folders = [root / expanded(name) for name in self.settings.readable]
        if not (root / "node_modules").is_symlink():
            folders.append(root / "node_modules")
        return [*self.toolchain.readable_folders(), *filter(Path.exists, folders)]

    def _isolation(self, layout: Layout, job: Job) -> Isolation:
        """Return the system's isolation. If there is none, ask the user whether to run without."""
        if layout.replaced and not can_mount(layout.root):
            hint = "Install them, and run `agent fix --test COMMAND`."
            raise UsageError("These versions can be tried only in Linux's sandbox.", hint)
        try:
            return isolation_for(layout)
        except NoSandboxError as error:
            self.feedback.notice(str(error), once=True)
            if self.agrees_unsandboxed(job):
                return no_isolation(layout)
            raise DeclinedError("With no sandbox, a run needs your yes at a terminal.") from error


def in_shell(command: str) -> list[str]:
    """Return the arguments that run a command line in the system's shell."""
    return ["cmd", "/c", command] if os.name == "nt" else ["/bin/sh", "-c", command]
