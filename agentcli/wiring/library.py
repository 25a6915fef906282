"""The library of packages, kept apart so that commands with no model load quickly."""

from pathlib import Path

from agentcli.config.schema import Settings
from agentcli.environment.installed import Installed
from agentcli.feedback import Feedback
from agentcli.http import Http
from agentcli.library.library import Library
from agentcli.packages.checker import PackageChecker
from agentcli.packages.fetcher import Fetcher


def open_library(
    settings: Settings, http: Http, feedback: Feedback, *, offline: bool, python: Path | None
) -> Library:
    installed, fetcher = Installed(python), Fetcher(http, offline=offline)
    packages = PackageChecker(settings.packages, fetcher, installed)
    return Library(installed, packages, fetcher, feedback)
