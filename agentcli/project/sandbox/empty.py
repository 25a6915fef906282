"""The sandbox that needs no consent: it holds an interpreter, its packages and an empty folder."""

import tempfile
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from msgspec import Struct

from agentcli.base.config.schema import RunSettings
from agentcli.base.text import MEGABYTE, one_line, read_utf8
from agentcli.project.sandbox.isolation import Layout, NoSandboxError, isolation_for
from agentcli.project.sandbox.sandbox import Job, Toolchain
from agentcli.project.sandbox.watch import Finished, Limits, watch

MAX_MEGABYTES = 2048
MAX_REPORT_BYTES = 20 * MEGABYTE
REPORT = "report.json"  # in the temporary folder
_probing = threading.Lock()


class EmptySandbox(Struct, frozen=True):
    """It has no network and no home, and the project's folder is hidden."""

    root: Path  # of the project
    toolchain: Toolchain
    links: Mapping[str, Path] = {}  # to make in the working folder
    settings = RunSettings(timeout=10, memory_mb=MAX_MEGABYTES)

    def report_of(
        self, command: Sequence[str], files: Mapping[str, str], seconds: float
    ) -> Finished:
        """Run a command that leaves a report, which is then its `marker_text`."""
        data = {name: text.encode(errors="replace") for name, text in files.items()}
        return self.run(Job(command, "", seconds, data, REPORT))

    def run(self, job: Job) -> Finished:
        """Raise `NoSandboxError` if there is no sandbox."""
        with _probing:  # Runs that start together need only one probe.
            require_confinement(self.root)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
            scratch = _laid_out(name)
            folder = scratch / "tmp" / "work"
            for path, data in job.files.items():
                (folder / path).write_bytes(data or b"")
            for path, target in self.links.items():
                (folder / path).symlink_to(target)
            isolation = isolation_for(Layout(scratch, self.root, self.toolchain.readable_folders()))
            inside = isolation.temporary / folder.name
            chdir = [] if inside == folder else ["--chdir", str(inside)]
            variables = self.toolchain.variables(inside, isolation.temporary)
            command = [*isolation.prefix, *chdir, *job.command]
            finished = watch(command, folder, variables, Limits(job.seconds, MAX_MEGABYTES))
            report = scratch / "tmp" / job.marker
            is_plain = report.is_file() and not report.is_symlink()
            is_read = is_plain and report.stat().st_size <= MAX_REPORT_BYTES
            return replace(finished, marker_text=read_utf8(report) if is_read else "")


def _laid_out(name: str) -> Path:
    scratch = Path(name).resolve()
    (scratch / "project").mkdir()
    (scratch / "tmp" / "work").mkdir(parents=True)
    return scratch


@cache
def require_confinement(root: Path) -> None:
    """Show that a command in the sandbox can neither read nor write a file outside it."""
    with tempfile.TemporaryDirectory() as name:
        scratch = _laid_out(name)
        with tempfile.NamedTemporaryFile("w+") as outside:
            print("leaked", file=outside, flush=True)
            probe = ["/bin/sh", "-c", 'cat "$0"; echo >> "$0"; echo started', outside.name]
            prefix = isolation_for(Layout(scratch, root, [])).prefix
            said = watch([*prefix, *probe], scratch / "tmp", {}, Limits(10, MAX_MEGABYTES)).output
            if "leaked" in said or Path(outside.name).read_text() != "leaked\n":
                raise NoSandboxError("The sandbox does not confine.", "Please report this.")
    if not said.endswith("started"):
        raise NoSandboxError(f"The sandbox does not start: {one_line(said)}", "Please report this.")
