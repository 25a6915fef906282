"""Tries the limits of docs/limits.md, each in a whole process under a cap on memory and time.

    python -m benchmarks.limits [WORD...]   # only the cases whose names have one of the words

It needs Linux or macOS, a sandbox, and no network or model. A process starts with
this script's own memory, some 45 MB, so no peak is shown as less.
"""

import os
import resource
import signal
import subprocess
import sys
import tempfile
import threading
import time
import venv
from contextlib import closing, suppress
from pathlib import Path

from benchmarks.limits_cases import CASES
from benchmarks.timing import AGENT
from tests.support.files import write
from tests.support.ollama import FakeOllama
from tests.support.registry import FakeRegistry

MAX_SECONDS = 60
MAX_BYTES = 2 << 30
SETTINGS = '[search]\nbackend = "off"\n[documents]\nmodel = "off"\n'


def run_capped(arguments, **options):
    """The exit code, the seconds and the peak memory in MB."""
    started = time.perf_counter()
    process = subprocess.Popen(
        [AGENT, *arguments],
        start_new_session=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MAX_BYTES, MAX_BYTES)),
        **options,
    )
    timer = threading.Timer(MAX_SECONDS, os.killpg, [process.pid, signal.SIGKILL])
    timer.start()
    _, status, usage = os.wait4(process.pid, 0)
    timer.cancel()
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.returncode = os.waitstatus_to_exitcode(status)
    megabytes = usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    return process.returncode, time.perf_counter() - started, megabytes


def attempt(case, scratch, cache):
    """What `run_capped` gives, and all that was printed."""
    project, output = scratch / "project", scratch / "output"
    (project / ".git").mkdir(parents=True)
    venv.create(scratch / "env", symlinks=True)
    write(project, {"stdin": ""})
    for name, make in case.files.items():
        if (content := make(project / name)) is not None:
            write(project, {name: content})
    with closing(FakeOllama()) as ollama, closing(FakeRegistry()) as registry:
        ollama.will(*case.replies, "Done.", "Done.", "Done.")
        write(scratch, {"config.toml": SETTINGS + registry.settings + case.settings})
        variables = {
            "PATH": os.environ["PATH"],
            "HOME": str(scratch / "user"),
            "AGENTCLI_HOME": str(cache),
            "AGENTCLI_CONFIG": str(scratch / "config.toml"),
            "OLLAMA_HOST": ollama.url,
            "VIRTUAL_ENV": str(scratch / "env"),
            "COLUMNS": "1000",
        }
        with output.open("wb") as sink, (project / case.stdin).open("rb") as source:
            streams = {"stdin": source, "stdout": sink, "stderr": sink}
            figures = run_capped(case.arguments, cwd=project, env=variables, **streams)
    with output.open(errors="replace") as printed:
        return *figures, printed.read(1_000_000)


def main(words):
    wrong = 0
    chosen = [case for case in CASES if not words or any(word in case.name for word in words)]
    with tempfile.TemporaryDirectory() as cache:
        for case in chosen:
            with tempfile.TemporaryDirectory() as scratch:
                code, seconds, megabytes, printed = attempt(case, Path(scratch), cache)
            is_right = code == case.code and case.says in printed and "Traceback (" not in printed
            figures = f"exit {code:2} {seconds:5.1f} s {megabytes:5} MB"
            print(f"{'ok' if is_right else 'WRONG':5} {case.name:44} {figures}", flush=True)
            if not is_right:
                wrong += 1
                print(f"      wanted exit {case.code} and {case.says!r}: {printed[-300:]!r}")
    print(f"{len(chosen) - wrong} of {len(chosen)} are right.")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
