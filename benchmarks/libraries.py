"""The library layer, wired up for a benchmark."""

from pathlib import Path

from agentcli.config.load import load_config
from agentcli.http import Http
from agentcli.ui.screen import Screen
from agentcli.wiring import library


def open_library(environment):
    settings, python = load_config().settings, Path(environment).absolute()
    return library.open_library(settings, Http(), Screen(quiet=True), offline=False, python=python)
