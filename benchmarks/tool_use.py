"""How often a model picks the right tool, and then answers from its result.

Usage: python -m benchmarks.tool_use [hf:OWNER/NAME]

The questions are model-written. Unaided, the model must call each tool itself. Aided is how users
meet it: the files and sums in a question are given to the model unasked; only answers count.
"""

import os
import re
import sys
import tempfile
import time
from pathlib import Path

from agentcli.agent.question import Aids
from agentcli.models.setup.models import FALLBACK
from benchmarks.asking import ask
from benchmarks.native_twin import create_native_twin

FILES = {
    "server.yaml": "host: localhost\nport: 7311\n",
    "CHANGES.md": "# Changes\n\nRelease 4.2 adds the walrus exporter.\n",
    "src/limits.py": "MAX_RETRIES = 19\nTIMEOUT = 45\n",
    "owners.txt": "The billing service belongs to team Kestrel.\n",
}
AIDED, UNAIDED = Aids(verify=False), Aids(files=False, facts=False, verify=False)
LATEST = object()  # The answer must repeat the version that the tool reported.
QUESTIONS = [
    ("What is 8347 * 219?", "calculate", "1827993"),
    ("Divide 98765 by 25.", "calculate", "3950.6"),
    ("What is the square root of 15129?", "calculate", "123"),
    ("How much is 3 to the power of 17?", "calculate", "129140163"),
    ("Which port does server.yaml use?", "read_file", "7311"),
    ("According to CHANGES.md, what does release 4.2 add?", "read_file", "walrus"),
    ("What is MAX_RETRIES in src/limits.py?", "read_file", "19"),
    ("Read owners.txt and tell me who owns billing.", "read_file", "kestrel"),
    ("What is the newest version of the rich package?", "check_package", LATEST),
    ("Which version of express is current on npm?", "check_package", LATEST),
    ("Does fastapi exist on PyPI, and at what version?", "check_package", LATEST),
    ("Look up the latest release of httpx.", "check_package", LATEST),
    ("Write a Python function that checks for a palindrome.", None, "def "),
    ("How do I remove duplicates from a list in Python?", None, "set"),
    ("Explain what a decorator is.", None, "function"),
    ("Write a JavaScript function that sums an array.", None, "sum"),
]


def judge(reply, tool, expected):
    results = [step["result"] for step in reply["steps"] if step["tool"] == tool and step["ok"]]
    if expected is LATEST:
        version = re.search(r"Latest version: (\S+)\.", " ".join(results))
        expected = version[1] if version else "no version"
    chose_well = bool(results) if tool else bool(reply["answer"]) and not reply["steps"]
    return chose_well, chose_well and expected in reply["answer"].lower().replace(",", "")


def measure(label, folder, model):
    scores = {}
    for question, tool, expected in QUESTIONS:
        started = time.monotonic()
        reply = ask(folder, model, question, UNAIDED)
        score = judge(reply, tool, expected)
        scores.setdefault(tool or "no tool", []).append(score)
        calls = [(step["tool"], step["arguments"]) for step in reply["steps"]]
        seconds = time.monotonic() - started
        print(f"  {score} {seconds:.0f} s {calls} {reply['answer'][:70]!r}", file=sys.stderr)
    for tool, rows in scores.items():
        choices, answers = map(sum, zip(*rows, strict=True))
        print(f"{label:9}{tool:14} right choice {choices}/{len(rows)}, and answer {answers}")
    aided = [row for row in QUESTIONS if row[1] in ("calculate", "read_file")]
    answers = (
        (ask(folder, model, asked, AIDED)["answer"], expected) for asked, _, expected in aided
    )
    right = sum(expected in answer.lower().replace(",", "") for answer, expected in answers)
    print(f"{label:9}sums and files, aided: right answer {right}/{len(aided)}", flush=True)


def main():
    model = sys.argv[1] if sys.argv[1:] else FALLBACK
    os.environ["AGENTCLI_WEB_SEARCH"] = "off"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, text in FILES.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
        measure("prompted", folder, model)
        measure("native", folder, create_native_twin(model))


if __name__ == "__main__":
    main()
