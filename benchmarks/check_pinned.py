"""False errors on GitChameleon's solutions, each checked `--with` its pinned libraries.

Usage: python -m benchmarks.check_pinned ENVIRONMENT gitchameleon.jsonl
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.timing import AGENT

TOO_LARGE = {"torch", "spacy", "gradio"}


def check(folder, environment, pins):
    command = [
        AGENT,
        "check",
        "--json",
        "--python",
        environment,
        *(f"--with={pin}" for pin in pins),
    ]
    return json.loads(subprocess.run([*command, "."], cwd=folder, capture_output=True).stdout)


def main(environment, path):
    groups, counts = defaultdict(list), Counter()
    for row in map(json.loads, Path(path).read_text(encoding="utf-8").splitlines()):
        if row["library"] not in TOO_LARGE:
            others = re.findall(r"[\w.-]+==[\w.]+", row["additional_dependencies"] or "")
            groups[f"{row['library']}=={row['version']}", *others].append(row)
    for (pin, *others), rows in groups.items():
        with tempfile.TemporaryDirectory() as folder:
            for row in rows:
                code = row["starting_code"] + row["solution"]
                Path(folder, f"{row['example_id']}.py").write_text(code, encoding="utf-8")
            reply = check(folder, environment, [pin, *others])
            if "error" in reply:  # One of the others may have no wheel.
                reply = check(folder, environment, [pin])
        errors = [
            finding for finding in reply.get("findings", []) if finding["severity"] == "error"
        ]
        counts["not readable" if "error" in reply else "checked"] += len(rows)
        counts["with an error"] += len({error["path"] for error in errors})
        for problem in [reply["error"]] if "error" in reply else errors:
            print(
                f"  {pin} {problem.get('path', '')} {problem['message']}",
                file=sys.stderr,
                flush=True,
            )
    print(dict(counts), f"{counts['with an error'] / counts['checked']:.1%} (target 2%)")


if __name__ == "__main__":
    main(*sys.argv[1:])
