"""The indexes to ask about a name, in order."""

from functools import cached_property
from pathlib import Path

from agentcli.base.config import schema
from agentcli.project.project import Project
from agentcli.registries.index import Index, public_index
from agentcli.registries.routing.npmrc import NpmSettings
from agentcli.registries.routing.pip import pip_indexes
from agentcli.registries.routing.python_indexes import PythonIndexes, with_netrc
from agentcli.registries.routing.uv import uv_indexes
from agentcli.registries.spec import Ecosystem, PackageSpec


class Routes:
    """Chooses the indexes for a name. `declared` holds those that a requirements file names."""

    def __init__(
        self,
        settings: schema.PackageSettings,
        project: Project,
        folder: Path,
        declared: PythonIndexes,
    ) -> None:
        self._settings = settings
        self._project = project
        self._folder = folder
        self._declared = declared

    def indexes_for(self, spec: PackageSpec) -> list[Index]:
        """Return the indexes to ask about a package, in order.

        The default index comes late, and a public one last, so that they are not sent a name that a
        private index holds.
        """
        if spec.ecosystem is Ecosystem.NPM:
            return [self._npm.registry_for(spec.name, self._settings.npm_registry)]
        if spec.ecosystem is Ecosystem.CRATES:
            own = self._settings.crates_index
            return [Index.at(own) if own else public_index(Ecosystem.CRATES)]
        python = self._python
        if spec.key in python.pinned:
            indexes = python.pinned[spec.key]
        elif self._settings.pypi_index:
            indexes = [Index.at(self._settings.pypi_index)]
        else:
            indexes = [*python.extras, python.default or public_index(Ecosystem.PYPI)]
        return [with_netrc(index) for index in sorted(dict.fromkeys(indexes), key=_is_public)]

    def rival_of(self, index: Index, spec: PackageSpec) -> str | None:
        """Name another index that pip could take this package from, or return None.

        pip takes the highest version on any of its indexes, while uv stops at the first index.
        """
        *_, last = self.indexes_for(spec)
        if index == last or index.url.startswith("file:"):
            return None
        if last.is_pip_extra:  # The public index, as the extra of a private default.
            return last.label(spec.ecosystem)
        return "the default index" if index.is_pip_extra else None

    @cached_property
    def _python(self) -> PythonIndexes:
        python, start = self._project.environments.python, self._project.folder
        from_uv = uv_indexes(self._folder, start)
        return self._declared.over(from_uv).over(
            pip_indexes(python.prefix if python else None, start)
        )

    @cached_property
    def _npm(self) -> NpmSettings:
        return NpmSettings(self._folder, self._settings.trusted_hosts)


def _is_public(index: Index) -> bool:
    return index.is_public
