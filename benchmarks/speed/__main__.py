"""Measures every target of speed, and draws docs/speed.svg.

Usage: python -m benchmarks.speed LLM [start-up] [streaming] [growth]

LLM is the `llm` command, installed with llm-ollama in an environment of its own. Streaming needs
a running Ollama that has the 1.7B model. Naming parts runs only those, and draws no chart.
"""

import compileall
import contextlib
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.speed import growth, start_up, streaming
from benchmarks.speed.chart import as_svg
from benchmarks.timing import compile_bytecode

CHART = Path(__file__).parents[2] / "docs" / "speed.svg"


def main(llm, *named):
    llm = Path(llm).absolute()
    parts = {
        "start-up": partial(start_up.measure, llm),
        "streaming": streaming.measure,
        "growth": growth.measure,
    }
    compile_bytecode()
    compileall.compile_dir(llm.resolve().parents[1] / "lib", quiet=2, workers=0)
    results = []
    for name in named or parts:
        with _new_user():
            for result in parts[name]():
                print(result, flush=True)
                results.append(result)
    if not named:
        CHART.write_text(as_svg(results), encoding="utf-8")


@contextlib.contextmanager
def _new_user():
    """Default settings, empty caches and an empty project, for both programs."""
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as project:
        os.environ.pop("AGENTCLI_CONFIG", None)
        os.environ.update(AGENTCLI_HOME=home, LLM_USER_PATH=home, VIRTUAL_ENV=sys.prefix)
        with contextlib.chdir(project):
            yield


main(*sys.argv[1:])
