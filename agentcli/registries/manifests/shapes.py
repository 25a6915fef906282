"""The common form that every kind of manifest is read into."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from agentcli.base.errors import UsageError
from agentcli.base.http import host_of, is_web_address
from agentcli.base.text import one_line
from agentcli.registries.routing.python_indexes import PythonIndexes
from agentcli.registries.spec import (
    Ecosystem,
    PackageSpec,
    parse_requirement,
    with_range,
    without_login,
)

T = TypeVar("T")

MAX_ENTRIES = 20_000  # with repeats; far fewer packages are checked in one run
NOT_FROM_A_REGISTRY = "it comes from a path, a URL or git"
IN_THE_WORKSPACE = "it is part of this workspace"


@dataclass
class Manifest:
    """The dependencies of one file: those to check, and those that were skipped."""

    folder: Path
    wanted: list[PackageSpec] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # what, and why
    indexes: PythonIndexes = field(default_factory=PythonIndexes)
    path: Path | None = None  # `None` for names that were typed

    def add(self, place: str | Path, parse: Callable[..., PackageSpec], *arguments: Any) -> None:
        """Add the spec that `parse(*arguments)` returns. An error message starts with `place`."""
        if len(self.wanted) == MAX_ENTRIES:
            cause = f"{place}: that is more than {MAX_ENTRIES:,} dependencies."
            raise UsageError(cause, "Check them in parts.")
        try:
            self.wanted.append(parse(*arguments))
        except UsageError as error:
            raise UsageError(f"{place}: {error.message}", error.hint) from None

    def lock(
        self, place: Path, ecosystem: Ecosystem, name: str, version: str, url: str = ""
    ) -> None:
        """Add a package in its exact version. `url` is where the lock takes it from."""
        if ecosystem is Ecosystem.PYPI:
            self.add(place, parse_requirement, f"{name}=={version}")
        else:
            exact = f"={version}" if ecosystem is Ecosystem.CRATES else version
            self.add(place, with_range, ecosystem, name, exact)
        host = host_of(url) if is_web_address(url) else ""
        self.wanted[-1] = replace(self.wanted[-1], is_never_built_in=True, locked_host=host)

    def skip(self, what: str, why: str) -> None:
        """Record that an entry is not checked, and why. Credentials in a URL are hidden."""
        self.skipped[one_line(without_login(what).partition("?")[0], 80)] = why


def as_shape(document: object, shape: type[T], file: Path) -> T:
    """Convert a parsed file to the type `shape`. Raise `UsageError` if it does not fit."""
    try:
        return msgspec.convert(document, shape)
    except msgspec.ValidationError as error:
        raise UsageError(f"{file}: {error}.", "Correct that entry.") from None
