"""The move of one package from a version to another."""

from dataclasses import dataclass

from agentcli.registries.spec import Ecosystem, PackageSpec


@dataclass(frozen=True)
class Move:
    ecosystem: Ecosystem
    name: str  # normalised
    old: str
    new: str
    needed_by: str = ""  # the package whose move brings this one with it

    @property
    def is_of_runtime(self) -> bool:
        return self.name == self.ecosystem.runtime.lower()

    def at(self, version: str) -> PackageSpec:
        sign = "==" if self.ecosystem is Ecosystem.PYPI else "="
        return PackageSpec(self.ecosystem, self.name, sign + version)

    def __str__(self) -> str:
        return f"{self.name} {self.old} → {self.new}"
