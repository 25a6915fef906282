"""`Documentation` for packages that are read from their READMEs and declarations."""

from collections.abc import Iterator
from dataclasses import dataclass

from agentcli.apis.entry import Docs, Entry
from agentcli.apis.releases import Releases
from agentcli.apis.search.meaning import Meaning
from agentcli.base.feedback import Feedback
from agentcli.base.messages import Source
from agentcli.project.project import Project
from agentcli.registries.spec import Ecosystem, PackageSpec


@dataclass(frozen=True)
class DeclarationDocumentation:
    """Looks up the docs of npm packages or crates. It does not look for names in a question."""

    ecosystem: Ecosystem
    project: Project
    releases: Releases
    meaning: Meaning
    feedback: Feedback

    def look_up(self, query: str, package: PackageSpec | None, count: int) -> Docs:
        from agentcli.languages.declarations.lookup import find_sources, look_up

        sources = find_sources(self.project, self.releases, self.ecosystem, query, package)
        return look_up(sources, self.ecosystem, query, count, self.meaning, self.feedback)

    def packages_in(self, question: str) -> list[Source]:
        return []

    def entries_for(self, question: str) -> Iterator[Entry]:
        return iter(())

    def names_missing_in(self, output: str) -> list[str]:
        return []

    def names_in(self, question: str) -> list[str]:
        return []
