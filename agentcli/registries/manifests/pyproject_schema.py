"""The parts of pyproject.toml and uv.toml that name dependencies or indexes."""

from collections.abc import Iterator
from typing import Any, TypeVar

from msgspec import Struct, field

T = TypeVar("T")


class PackageSource(Struct):
    """Where uv or Poetry gets one dependency."""

    version: str = "*"
    index: str = ""
    source: str = ""
    git: str = ""
    path: str = ""
    url: str = ""
    workspace: Any = False


class NamedIndex(Struct):
    """An entry of [[tool.uv.index]] or [[tool.poetry.source]]."""

    url: str = ""
    name: str = ""
    default: bool = False
    explicit: bool = False
    priority: str = "primary"


class UvPip(Struct, rename="kebab"):
    index_url: str = ""
    extra_index_url: list[str] = []


class Uv(UvPip, rename="kebab"):
    index: list[NamedIndex] = []
    sources: dict[str, PackageSource | list[PackageSource]] = {}
    dev_dependencies: list[str] = []
    pip: UvPip = field(default_factory=UvPip)


class PoetryGroup(Struct, rename="kebab"):
    dependencies: dict[str, str | PackageSource | list[PackageSource]] = {}


class Poetry(PoetryGroup, rename="kebab"):
    dev_dependencies: dict[str, str | PackageSource | list[PackageSource]] = {}
    group: dict[str, PoetryGroup] = {}
    source: list[NamedIndex] = []

    def all_dependencies(self) -> Iterator[tuple[str, PackageSource]]:
        """Yield the name and source of each dependency in every group, except Python itself."""
        groups = (group.dependencies for group in self.group.values())
        for table in (self.dependencies, self.dev_dependencies, *groups):
            for name, value in table.items():
                sources = [PackageSource(value)] if isinstance(value, str) else as_list(value)
                yield from ((name, source) for source in sources if name.lower() != "python")


class Tools(Struct):
    uv: Uv = field(default_factory=Uv)
    poetry: Poetry = field(default_factory=Poetry)


class Project(Struct, rename="kebab"):
    name: str = ""
    dependencies: list[str] = []
    optional_dependencies: dict[str, list[str]] = {}
    dynamic: list[str] = []


class BuildSystem(Struct):
    requires: list[str] = []


class Pyproject(Struct, rename="kebab"):
    project: Project = field(default_factory=Project)
    build_system: BuildSystem = field(default_factory=BuildSystem)
    dependency_groups: dict[str, list[str | dict[str, str]]] = {}
    tool: Tools = field(default_factory=Tools)


def as_list(value: T | list[T]) -> list[T]:
    return value if isinstance(value, list) else [value]
