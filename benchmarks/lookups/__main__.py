"""Usage: python -m benchmarks.lookups {questions|tasks} {tuning|held-out} [OPTIONS]

  questions   How often the first three results answer a question, or rightly there are none.
  tasks       How often their examples hold every library name that a task's reference needs.

Both then paste each example that was shown as run into an empty file, and run it in bubblewrap.
Misses are listed for the tuning set only.
"""

import argparse
import json
import re
from pathlib import Path
from statistics import median

from benchmarks.answers import sets
from benchmarks.lookups.asking import Asker
from benchmarks.lookups.needs import needed_names

FOLDER = Path(__file__).parent


def questions(name, asker):
    lines = (FOLDER / f"{name.replace('-', '_')}.jsonl").read_text(encoding="utf-8").splitlines()
    answered, refused = {}, {}
    for row in map(json.loads, lines):
        shown, entries = asker.ask(row["question"], row["language"], FOLDER / "requirements.txt")
        if row["answers"]:
            answered[row["question"]] = any(re.search(each, shown) for each in row["answers"])
        else:
            refused[row["question"]] = not entries
    return {"answered in the first three": answered, 'told "nothing relevant"': refused}


def tasks(name, asker):
    covered = {}
    for task in sets.read(name):
        _, entries = asker.ask(task.question, task.language, sets.FOLDER / task.requirements)
        code = "\n".join(entry["example"]["code"] for entry in entries if entry["example"])
        missing = needed_names(task) - set(re.findall(r"[\w$]+", code))
        covered[f"{task.id} ({task.style}): {' '.join(sorted(missing))}"] = not missing
    return {"have examples of every needed name": covered}


def main():
    parser = argparse.ArgumentParser(usage=__doc__.removeprefix("Usage: "))
    parser.add_argument("measure", choices=["questions", "tasks"])
    parser.add_argument("set", choices=["tuning", sets.HELD_OUT])
    parser.add_argument("--words-only", action="store_true", help="use no embedding model")
    parser.add_argument("--repositories", action="store_true", help="read guides from them too")
    parser.add_argument("--no-pasting", action="store_true")
    options = parser.parse_args()
    asker = Asker(options.words_only, options.repositories)
    figures = {"questions": questions, "tasks": tasks}[options.measure](options.set, asker)
    if not options.no_pasting:
        figures["examples run when pasted"] = asker.pasted()
    for label, outcomes in figures.items():
        for miss in (it for it, is_met in outcomes.items() if not is_met):
            if options.set != sets.HELD_OUT:
                print(f"  missed: {miss}")
        print(f"{sum(outcomes.values())} of {len(outcomes)} {label}")
    print(f"The median look-up took {median(asker.seconds):.2f} s, without start-up.")


if __name__ == "__main__":
    main()
