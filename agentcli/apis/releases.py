"""Finds the published releases of a package, in any ecosystem."""

from __future__ import annotations

from typing import TYPE_CHECKING

from agentcli.base.errors import NotFoundError, ServiceError
from agentcli.base.feedback import Feedback
from agentcli.project.project import Project
from agentcli.registries.checker import PackageChecker
from agentcli.registries.fetcher import Fetcher
from agentcli.registries.records import Release
from agentcli.registries.spec import PackageSpec

if TYPE_CHECKING:
    from agentcli.base.config.schema import SearchSettings
    from agentcli.registries.finder import Found
    from agentcli.sources.web.pages import Pages


class Releases:
    def __init__(
        self,
        project: Project,
        packages: PackageChecker,
        fetcher: Fetcher,
        feedback: Feedback,
        web: SearchSettings,
    ) -> None:
        self.fetcher = fetcher
        self._project = project
        self._packages = packages
        self._feedback = feedback
        self._web = web

    @property
    def may_use_web(self) -> bool:
        return self._web.is_on

    @property
    def pages(self) -> Pages:
        """The way to a package's repository, under the user's domain filters."""
        from agentcli.base.domains import DomainFilter
        from agentcli.sources.web.pages import Pages

        domains = DomainFilter(self._web.allowed_domains, self._web.blocked_domains)
        return Pages(self.fetcher.http, domains)

    def listing(self, spec: PackageSpec, *, cached_only: bool = False) -> Found:
        """Return what the project's index knows of a package."""
        return self._packages.find(spec, cached_only=cached_only)

    def choose(self, spec: PackageSpec) -> tuple[Found, Release]:
        """Return the release that fits `spec`, or the project's pin if `spec` has no version."""
        from agentcli.registries.manifests.declared import pinned

        spec = spec if spec.constraint else pinned(self._project, spec)
        self._feedback.status(f"Looking for {spec}")
        try:
            found = self.listing(spec)
        except ServiceError as error:
            raise ServiceError(f"{spec} cannot be fetched. {error.message}", error.hint) from error
        if not found.release:
            raise NotFoundError(
                f"There is no {spec} on {found.index.label(spec.ecosystem)}.",
                "`agent check-pkg` says what there is.",
            )
        return found, found.release
