"""Measures start-up, streaming, and how time grows with the size of a job.

Usage: python -m benchmarks.speed LLM [start-up] [streaming] [growth]

LLM is the `llm` command, installed with llm-ollama in an environment of its own. Streaming needs
a running Ollama that has the 1.7B model. Naming parts runs only those.
"""

import compileall
import contextlib
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.speed import growth, start_up, streaming
from benchmarks.timing import compile_bytecode


def main(llm, *named):
    llm = Path(llm).absolute()
    parts = {
        "start-up": partial(start_up.measure, llm),
        "streaming": streaming.measure,
        "growth": growth.measure,
    }
    compile_bytecode()
    compileall.compile_dir(llm.resolve().parents[1] / "lib", quiet=2, workers=0)
    for name in named or parts:
        with _new_user():
            for result in parts[name]():
                print(result, flush=True)


@contextlib.contextmanager
def _new_user():
    """Default settings, empty caches and an empty project, for both programs."""
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as project:
        os.environ.pop("AGENTCLI_CONFIG", None)
        os.environ.update(AGENTCLI_HOME=home, LLM_USER_PATH=home, VIRTUAL_ENV=sys.prefix)
        with contextlib.chdir(project):
            yield


main(*sys.argv[1:])
