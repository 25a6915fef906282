"""`agent check-pkg` against `pip index versions`, and many names against one at a time.

Usage: python -m benchmarks.check_pkg_speed [NAME]
"""

import os
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.timing import AGENT, compile_bytecode, medians, report, seconds
from tests.support.registry import FakeRegistry

DELAY_SECONDS = 0.1
MANY = [f"made-up-{number}" for number in range(200)]
ONE_AT_A_TIME = """
import sys
from pathlib import Path
from agentcli.base.config.load import load_config
from agentcli.base.http import Http
from agentcli.project.project import Project
from agentcli.registries.checker import PackageChecker
from agentcli.registries.fetcher import Fetcher
from agentcli.registries.spec import parse_spec

_, _, _, settings_file, *names = sys.argv
settings = load_config(Path.cwd(), Path(settings_file)).settings.packages
checker = PackageChecker(settings, Fetcher(Http()), Project.open(Path.cwd()))
for name in names:
    checker.check(parse_spec(name))
"""


class SlowRegistry(FakeRegistry):
    def respond(self, request):
        time.sleep(DELAY_SECONDS)
        return super().respond(request)


def check(names, home, agent=(AGENT,)):
    return seconds([*agent, "check-pkg", *names], env=os.environ | {"AGENTCLI_HOME": str(home)})


def one_name(name, scratch):
    pip = [sys.executable, "-m", "pip", "index", "versions", name]
    check([name], scratch / "warm")
    times = medians(
        {
            "pip": lambda: seconds(pip),
            "uncached": lambda: check([name], tempfile.mkdtemp(dir=scratch)),
            "cached": lambda: check([name], scratch / "warm"),
        }
    )
    report("uncached, against pip", times["uncached"], times["pip"], 0.6)
    report("cached, against pip", times["cached"], times["pip"], 0.3)


def many_names(scratch):
    with closing(SlowRegistry()) as registry:
        for name in MANY:
            registry.add_pypi(name)
        (scratch / "slow.toml").write_text(registry.settings)
        arguments = ["--config", scratch / "slow.toml", *MANY]
        parallel = check(arguments, scratch / "parallel")
        serial = check(arguments, scratch / "serial", [sys.executable, "-c", ONE_AT_A_TIME])
    report(f"{len(MANY)} names, against serial", parallel, serial, 0.25)


if __name__ == "__main__":
    compile_bytecode()
    with tempfile.TemporaryDirectory() as folder:
        one_name(sys.argv[1] if sys.argv[1:] else "fastapi", Path(folder))
        many_names(Path(folder))
