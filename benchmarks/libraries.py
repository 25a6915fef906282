"""The lower layers, wired up for a benchmark."""

from pathlib import Path

from agentcli.apis.releases import Releases
from agentcli.apis.search.meaning import Meaning
from agentcli.base.config.load import load_config
from agentcli.base.http import Http
from agentcli.frontends.ui.screen import Screen
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.project.project import Project
from agentcli.registries.checker import PackageChecker
from agentcli.registries.fetcher import Fetcher


def open_releases(project):
    fetcher = Fetcher(Http())
    settings = load_config(project.folder).settings
    packages = PackageChecker(settings.packages, fetcher, project)
    return Releases(project, packages, fetcher, Screen(quiet=True), settings.search)


def open_project(environment):
    return Project.open(Path.cwd(), python=Path(environment))


def open_library(environment):
    project = open_project(environment)
    meaning = Meaning(load_config(project.folder).settings.documents.model)
    return PythonLibraries(project, open_releases(project), meaning, Screen(quiet=True))
