"""A stored run: for each task, the answer, its scores, and every request and reply."""

import json
import re
import sys

from agentcli.base.atomic import write_atomically
from benchmarks.answers import sets
from benchmarks.answers.sets import STORE


class Run:
    """Its name is SET/SOLVER, where the solver's label has its commit, model and flags."""

    def __init__(self, name):
        self.name = name
        self.set = name.partition("/")[0]
        self._folder = STORE / "runs" / name
        if not self._folder.is_dir():
            stored = (each.relative_to(STORE / "runs") for each in STORE.glob("runs/*/*"))
            sys.exit(f"There is no run {name}. These are stored: {', '.join(map(str, stored))}")

    @classmethod
    def named(cls, set_name, label):
        name = f"{set_name}/" + re.sub(r"[^\w.=-]", "_", label)
        (STORE / "runs" / name).mkdir(parents=True, exist_ok=True)
        return cls(name)

    def add(self, task, answer, scores, exchanges):
        record = {"answer": answer, "scores": scores, "exchanges": exchanges}
        write_atomically(self._folder / f"{task.id}.json", json.dumps(record, indent=1).encode())

    def records(self):
        files = sorted(self._folder.glob("*.json"))
        return {file.stem: json.loads(file.read_bytes()) for file in files}

    def rescore(self, score):
        records = self.records()
        for task in sets.read(self.set):
            if record := records.get(task.id):
                self.add(task, record["answer"], score(task, record["answer"]), record["exchanges"])
