import sys

import pytest

from agentcli.languages.python.docs import catalogue


@pytest.fixture
def docs(agent, site, registry):
    return lambda *arguments: agent("docs", "--json", *arguments).json


@pytest.fixture(autouse=True)
def _small_standard_library(monkeypatch):
    """Indexing all of it takes seconds."""
    left_out = catalogue._INTERNAL_STDLIB | set(sys.stdlib_module_names) - {"shutil", "time"}
    monkeypatch.setattr(catalogue, "_INTERNAL_STDLIB", left_out)
