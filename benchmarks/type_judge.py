"""What ty adds to the check of an answer that cannot be run, and how often it warns falsely.

Usage: python -m benchmarks.type_judge ENVIRONMENT BIGCODEBENCH.jsonl
"""

import json
import sys
from pathlib import Path

from agentcli import check_code
from agentcli.languages.python.running.type_mistakes import type_mistakes


def main(environment, solutions):
    lines = Path(__file__).with_name("type_mistakes.txt").read_text(encoding="utf-8").splitlines()
    wrong = [line.replace("⏎", "\n") for line in lines[1:]]
    ours = [bool(check_code(code, python=environment, offline=True).findings) for code in wrong]
    theirs = [bool(type_mistakes(code, environment)) for code in wrong]
    print(f"Of {len(wrong)} mistakes, the check finds {sum(ours)}", end=", ")
    print(f"and {sum(map(any, zip(ours, theirs, strict=True)))} with ty.")
    right = [json.loads(line)["code"] for line in solutions.read_text("utf-8").splitlines()]
    warnings = [found[0][1] for code in right if (found := type_mistakes(code, environment))]
    print(*warnings, f"{len(warnings)} of {len(right)} right solutions get a warning.", sep="\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
