"""A warm look-up by name against pydoc, the first one in Django, and new questions after it.

Usage: python -m benchmarks.docs_speed ENVIRONMENT

The environment has pandas and Django.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.timing import AGENT, compile_bytecode, medians, report, seconds

NAME = "pandas.DataFrame.ffill"
QUESTIONS = [
    "django keep database connections open",
    "django send an email with an attachment",
    "django paginate a list",
    "django make a slug of a title",
    "django sign a value",
    "django cache a view",
]


def main(environment, scratch):
    python = Path(environment, "bin", "python")
    docs = [AGENT, "docs", "--python", environment]
    home = os.environ | {"AGENTCLI_HOME": scratch}
    seconds([*docs, "--yes", NAME], env=home)
    times = medians(
        {
            "warm": lambda: seconds([*docs, NAME], env=home),
            "pydoc": lambda: seconds([python, "-m", "pydoc", NAME]),
        },
        rounds=5,
    )
    report("warm look-up, against pydoc", times["warm"], times["pydoc"], 1)
    started, quiet = time.monotonic(), {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    _, _, usage = os.wait4(subprocess.Popen([*docs, QUESTIONS[0]], env=home, **quiet).pid, 0)
    print(f"The first look-up: {time.monotonic() - started:.1f} s, {usage.ru_maxrss // 1024} MB")
    for label in ("A new question", "A repeated one"):
        print(f"{label}: {median(seconds([*docs, it], env=home) for it in QUESTIONS[1:]):.2f} s")


if __name__ == "__main__":
    compile_bytecode()
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], folder)
