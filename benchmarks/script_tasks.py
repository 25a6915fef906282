"""How many TypeScript tasks pass their tests, from the bare model and with every aid.

Usage: python -m benchmarks.script_tasks FOLDER

FOLDER has the libraries of `check_scripts`, and tsx. The model's code is run without a sandbox.
"""

import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from agentcli.agent.question import Aids
from agentcli.base.markdown import main_code
from benchmarks.asking import ask
from benchmarks.end_to_end import BARE


def attempt(folder, aids, task):
    """Return whether it passed, and whether it died of a missing export with no finding."""
    answer = ask(folder, None, task["question"], aids)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        Path(scratch, "package.json").write_text('{"type": "module"}')
        Path(scratch, "answer.ts").write_text(main_code(answer["answer"]))
        Path(scratch, "test.ts").write_text(task["test"])
        command = ["timeout", "60", folder / "node_modules/.bin/tsx", "test.ts"]
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
    errors = [line for line in done.stderr.splitlines() if "Error" in line][:1]
    print(task["id"], done.returncode, errors, answer["findings"], file=sys.stderr)
    lacks_export = any("export named" in line and "answer.ts" not in line for line in errors)
    return not done.returncode, lacks_export and not answer["findings"]


def main():
    folder = Path(sys.argv[1]).absolute()
    lines = Path(__file__).with_name("tasks").joinpath("typescript.jsonl").read_text().splitlines()
    for row, aids in (("bare", BARE), ("normal", Aids())):
        with ThreadPoolExecutor(len(lines)) as pool:
            results = list(pool.map(partial(attempt, folder, aids), map(json.loads, lines)))
        passed, unflagged = map(sum, zip(*results, strict=True))
        print(f"{row}: {passed} of {len(lines)} pass; {unflagged} unflagged exports", flush=True)


if __name__ == "__main__":
    main()
