"""Installs a program from conda-forge into our data folder."""

import shutil
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from msgspec import Struct

from agentcli.base.errors import ServiceError, UsageError
from agentcli.base.extras import how_to_add
from agentcli.base.feedback import Feedback
from agentcli.base.locks import exclusively
from agentcli.base.paths import cache_dir, data_dir
from agentcli.base.text import duration, one_line, redact
from agentcli.base.threads import Task

MAX_SECONDS = 3600
_FINISHED = ".finished"


class Program(Struct, frozen=True):
    """A program that conda-forge builds."""

    title: str
    package: str
    command: str
    by_hand: str  # how the user can install it instead
    build_for: Callable[[bool], str] = lambda _has_cuda: "*"

    @property
    def prefix(self) -> Path:
        return data_dir() / self.package

    def find(self) -> Path | None:
        """Return the copy that we installed, or None if no install has finished."""
        if not (self.prefix / _FINISHED).exists():
            return None
        names = (
            f"bin/{self.command}",
            f"bin/{self.command}.exe",
            f"Library/bin/{self.command}.exe",
        )
        return next(filter(Path.exists, map(self.prefix.joinpath, names)), None)

    def install(self, feedback: Feedback) -> Path:
        """Ask for consent, install the program and return its path."""
        if not find_spec("rattler"):
            hint = f"{self.by_hand}, or {how_to_add('setup')}."
            raise UsageError(f"{self.title} is not installed.", hint)
        feedback.require_consent(
            f"{self.title} is not installed. Install conda-forge's build into {self.prefix}?",
            f"{self.by_hand}.",
        )
        with exclusively(data_dir() / f"{self.package}.install.lock", "installing it", feedback):
            if not self.find():  # Another run may have installed it while we waited.
                feedback.status(f"Installing {self.title} from conda-forge")
                self._install_in_time()
        if program := self.find():
            return program
        cause = f"conda-forge's package holds no {self.command} program."
        raise ServiceError(cause, f"{self.by_hand}.")

    def _install_in_time(self) -> None:
        shutil.rmtree(self.prefix, ignore_errors=True)  # what an interrupted install has left
        try:
            Task(self._install).result(MAX_SECONDS)
        except Exception as error:  # rattler's exceptions share no base class.
            cause = one_line(redact(str(error))) or f"it took over {duration(MAX_SECONDS)}"
            raise ServiceError(
                f"Installing {self.title} failed: {cause.rstrip('.')}.", f"{self.by_hand}."
            ) from error
        (self.prefix / _FINISHED).touch()

    def _install(self) -> None:
        import asyncio

        from rattler import Gateway, VirtualPackage, install, solve

        cache = cache_dir() / "conda"
        machine = VirtualPackage.detect()
        has_cuda = any(package.into_generic().name.normalized == "__cuda" for package in machine)

        async def solve_and_install() -> None:
            records = await solve(
                ["conda-forge"],
                [f"{self.package} * {self.build_for(has_cuda)}"],
                gateway=Gateway(cache_dir=cache / "index"),
                virtual_packages=machine,
            )
            await install(records, self.prefix, cache_dir=cache / "packages", show_progress=False)

        asyncio.run(solve_and_install())
