"""The verdict on one package."""

from dataclasses import dataclass, field
from enum import StrEnum

from msgspec import Struct

from agentcli.registries.spec import PackageSpec


class Status(StrEnum):
    """The outcome of a check, ordered from the best to the worst."""

    OK = "ok"
    WARNING = "warning"
    STDLIB = "stdlib"
    UNKNOWN = "unknown"
    MISSING = "missing"
    UNSAFE = "unsafe"


class Reason(Struct, frozen=True):
    """One warning or remark about a package."""

    code: str
    message: str
    status: Status = Status.WARNING  # `OK` marks a remark that does not change the verdict


@dataclass
class Verdict:
    """The facts and warnings that a check found for one package."""

    wanted: PackageSpec
    exists: bool | None = None  # whether the name exists, in any version
    version: str | None = None  # the release that was judged
    released: str | None = None
    latest: str | None = None
    installed: str | None = None
    summary: str | None = None
    license: str | None = None
    requires: str | None = None
    url: str | None = None
    links: dict[str, str] = field(default_factory=dict)
    warnings: list[Reason] = field(default_factory=list)
    suggestions: list[str] = field(default_factory=list)

    @property
    def status(self) -> Status:
        statuses = (reason.status for reason in self.warnings)
        return max(statuses, key=list(Status).index, default=Status.OK)

    @property
    def title(self) -> str:
        title = f"{self.wanted.name} {self.version}" if self.version else str(self.wanted)
        return f"{title}; {self.wanted.marker}" if self.wanted.marker else title

    def in_words(self) -> str:
        """Describe the verdict in a few short sentences for a model to read."""
        sentences = []
        if self.latest:
            where = self.wanted.ecosystem.label
            sentences.append(
                f"{self.wanted.name} exists on {where}. Latest version: {self.latest}."
            )
        if self.installed:
            sentences.append(f"Installed version: {self.installed}.")
        sentences += [reason.message for reason in self.warnings if reason.status is not Status.OK]
        if self.suggestions:
            sentences.append(f"Did you mean {' or '.join(self.suggestions)}?")
        if self.summary:
            sentences.append(f"Summary: {self.summary}")
        return " ".join(sentences)
