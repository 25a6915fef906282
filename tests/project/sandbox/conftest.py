import shutil

import pytest

from tests.support.ollama import call


@pytest.fixture(autouse=True)
def _needs_bubblewrap():
    if not shutil.which("bwrap"):
        pytest.skip("These use real bubblewrap.")


@pytest.fixture
def shell(agent, ollama):
    def run(command):
        ollama.will(call("run_command", command=command), "Done.")
        return agent("ask", "--run", "--json", "Go on.").json["steps"][0]

    return run
