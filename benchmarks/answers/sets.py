"""The sets of tasks, and the libraries that each needs."""

import json
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from agentcli.base.paths import cache_dir
from benchmarks.answers.public import READERS

STORE = cache_dir() / "benchmarks"
FOLDER = Path(__file__).parent.with_name("tasks")
HELD_OUT = "held-out"
SETS = {  # with the file that pins the set's Python libraries
    "tuning": "requirements.txt",
    HELD_OUT: "requirements.txt",
    "earlier": "earlier.txt",
    "famous": "famous.txt",
    "ds1000": "famous.txt",
    "ndonnx": "ndonnx.txt",
}


@dataclass(frozen=True)
class Task:
    id: str
    question: str
    test: str
    requirements: str
    library: str = ""
    language: str = "python"
    style: str = ""  # of the wording
    function: str = ""  # the name that the test calls. The question need not give it.
    reference: str = ""  # an answer that passes


def read(name):
    file = (
        STORE / f"{name}.jsonl" if name in READERS else FOLDER / f"{name}.jsonl".replace("-", "_")
    )
    if not file.exists():
        sys.exit(f"First give its published file: add {name} FILE")
    rows = map(json.loads, file.read_text(encoding="utf-8").splitlines())
    rows = filter(None, map(READERS[name], rows)) if name in READERS else rows
    return [Task(requirements=SETS[name], **row) for row in rows]


def add(name, published):
    STORE.mkdir(parents=True, exist_ok=True)
    shutil.copy(published, STORE / f"{name}.jsonl")
