"""Checks the packages of a command, and runs it on the real project."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from agentcli.agent.events import Output
from agentcli.agent.host import Host
from agentcli.agent.tools.base import Context
from agentcli.base.errors import UsageError
from agentcli.base.http import Http
from agentcli.base.secrets import hide_secrets
from agentcli.frontends.hooks.bad_packages import bad_packages
from agentcli.frontends.hooks.installs import Installs
from agentcli.project.editing.saved import FileEdit, SavedFile
from agentcli.project.files.gate import Gate
from agentcli.project.git.committing import Committer
from agentcli.project.git.repository import Repository, has_repository
from agentcli.project.project import Project
from agentcli.project.sandbox.sandbox import in_shell
from agentcli.project.sandbox.watch import Finished, Limits, watch
from agentcli.registries.fetcher import Fetcher

MAX_NOTED_FILES = 2000


def require_sound_packages(command: str, context: Context, http: Http) -> None:
    """Raise `UsageError` if it would install a package that is missing or unsafe."""
    settings, folder = context.settings, context.project.folder
    installs = Installs.of(command, folder)
    if not installs.is_whole:
        raise UsageError("The command is too complex to check.", "Run its parts one by one.")
    saved = Project.open(folder, settings.files.allow)  # The command does not see the drafts.
    errors = bad_packages(installs.found, saved, settings.packages, Fetcher(http), context.feedback)
    if errors:
        raise UsageError("It was not run.", " ".join(error.advice for error in errors))


def run_on_project(command: str, context: Context, host: Host) -> Finished:
    """The project's own environment comes first, so that an install goes there."""
    variables = dict(os.environ)
    if python := context.project.environments.python:
        programs = python.prefix / ("Scripts" if os.name == "nt" else "bin")
        variables["PATH"] = os.pathsep.join([str(programs), variables.get("PATH", os.defpath)])
        if (python.prefix / "pyvenv.cfg").exists():
            variables["VIRTUAL_ENV"] = str(python.prefix)
    finished = watch(
        in_shell(command),
        context.project.folder,
        variables,
        Limits(context.settings.run.command_timeout, None),
        lambda text: host.emit(Output(hide_secrets(text))),
    )
    return replace(finished, output=hide_secrets(finished.output))


@contextmanager
def noting_changes(gate: Gate, note: Callable[[list[FileEdit]], None]) -> Iterator[None]:
    """Note what the block changes in the files that git watches, such as a lock file."""
    committer = before = None
    with suppress(UsageError):  # Without git there is nothing to commit.
        committer = Committer(Repository(gate)) if has_repository(gate.root) else None
        before = _read(_changed_names(committer), gate) if committer else None
    try:
        yield
    finally:
        with suppress(UsageError):
            if committer and before is not None:
                names = before.keys() | _changed_names(committer)
                edits = [
                    FileEdit(
                        before.get(name) or replace(now, content=committer.committed(name)), now
                    )
                    for name, now in _read(names, gate).items()
                ]
                note([edit for edit in edits if edit.before.data != edit.after.data])


def _changed_names(committer: Committer) -> set[str]:
    if len(names := committer.changed_names()) > MAX_NOTED_FILES:
        raise UsageError("Too many files have changed.")
    return names


def _read(names: set[str], gate: Gate) -> dict[str, SavedFile]:
    files = {}
    for name in (name for name in sorted(names) if gate.allows(gate.root / name)):
        with suppress(UsageError):  # It is too large.
            files[name] = SavedFile.at(gate.root / name, name)
    return files
