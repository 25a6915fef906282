"""Builds the languages of a project. A new language is listed here."""

from agentcli.apis.releases import Releases
from agentcli.apis.search.meaning import Meaning
from agentcli.base.config.schema import Settings
from agentcli.base.feedback import Feedback
from agentcli.languages.languages import Languages
from agentcli.languages.python.language import Python
from agentcli.languages.rust.language import Rust
from agentcli.languages.typescript.language import TypeScript
from agentcli.project.project import Project
from agentcli.registries.checker import PackageChecker
from agentcli.registries.fetcher import Fetcher

LANGUAGES = (Python, TypeScript, Rust)


def open_languages(
    project: Project, settings: Settings, fetcher: Fetcher, feedback: Feedback
) -> tuple[Languages, PackageChecker]:
    """Return the languages, and the checker of package names that they share."""
    packages = PackageChecker(settings.packages, fetcher, project)
    releases = Releases(project, packages, fetcher, feedback, settings.search)
    meaning = Meaning(settings.documents.model)
    languages = [language(project, packages, releases, meaning, feedback) for language in LANGUAGES]
    return Languages(languages, project), packages
