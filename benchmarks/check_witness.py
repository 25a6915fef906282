"""The library as witness: no attribute or keyword that exists at run time may be an error.

Usage: python -m benchmarks.check_witness ENVIRONMENT [tuning|held-out|PACKAGE]...

It imports each package in another process, writes programs with one use on each line, and checks
them. A use counts as ok if the report says nothing about its line but that it is deprecated.
The environment is made if it does not exist. This needs Linux or macOS.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.check_setup import (
    fresh_home,
    interpreter,
    prepare_environment,
    read_table,
    run_check,
)

TABLE = read_table("check_witness.toml")
MODULES = TABLE["tuning"] | TABLE["held-out"]
PROBE = Path(__file__).with_name("check_witness_probe.py")
OUTCOMES = ("ok", "unknown", "warning", "error")
USES_PER_PROGRAM = 1_000
PROBE_SECONDS = 900
# Each program ends with a real fault. If that is not found, silence about the rest means nothing.
FAULT = "json.no_such_function"


def survey(environment, package):
    """Return the groups of uses that the probe finds in a package."""
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "uses.json")
        done = subprocess.run(
            [interpreter(environment), "-I", PROBE, MODULES[package], output],
            cwd=scratch,
            env={"HOME": scratch, "TMPDIR": scratch, "MPLBACKEND": "agg"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=PROBE_SECONDS,
        )
        if not output.exists():
            problem = done.stderr.decode(errors="replace")[-2000:]
            raise RuntimeError(f"The probe of {package} ended with {done.returncode}:\n{problem}")
        return json.loads(output.read_text(encoding="utf-8"))


def sample(groups, size):
    """Keep a seeded, uniform sample of about this many uses."""
    share, chance = size / sum(len(group["uses"]) for group in groups), random.Random(0)
    return [
        group | {"uses": [use for use in group["uses"] if chance.random() < share]}
        for group in groups
    ]


def write_programs(groups, folder):
    """Write the programs. Return each use by its file and line, and the places of the faults."""
    uses, faults = {}, set()
    for group in groups:
        for start in range(0, len(group["uses"]), USES_PER_PROGRAM):
            name = f"program_{len(faults)}.py"
            lines = ["import json", group["imports"], "def use(value):", f"    {group['setup']}"]
            lines.append("    return [")
            for use in group["uses"][start : start + USES_PER_PROGRAM]:
                lines.append(f"        {use},")
                uses[name, len(lines)] = use
            lines += [f"        {FAULT},", "    ]"]
            faults.add((name, len(lines) - 1))
            (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return uses, faults


def measure(environment, package, variables, sample_size=None, shown=("error",)):
    """Check the uses of a package, print its errors, and return the count of each outcome."""
    groups = survey(environment, package)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        uses, faults = write_programs(
            sample(groups, sample_size) if sample_size else groups, folder
        )
        report = run_check(folder, ["--offline", "--python", environment, "."], variables)
        outcomes = outcomes_by_line(report)
        for (name, line), (outcome, message) in outcomes.items():
            if outcome in shown and (name, line) not in faults:
                lines = (folder / name).read_text(encoding="utf-8").splitlines()
                context = lines[1].partition(";")[0]
                print(f"  {outcome}: {context}; {lines[line - 1].strip(' ,')}  # {message}")
    unread = {name for name, line in faults if outcomes.pop((name, line), ("ok",))[0] != "error"}
    counts = Counter(outcome for outcome, _ in outcomes.values())
    counts.update("unread" if place[0] in unread else "ok" for place in uses.keys() - outcomes)
    print(f"{package}: {in_words(counts)}", flush=True)
    return counts


def outcomes_by_line(report):
    """Return the worst outcome of each line that is not ok, with its message."""
    found = {
        (entry["path"], entry["line"]): ("unknown", entry["reason"])
        for entry in report["unchecked"]
    }
    for finding in sorted(report["findings"], key=lambda finding: finding["severity"] == "error"):
        if finding["kind"] != "deprecated" or finding["severity"] == "error":
            found[finding["path"], finding["line"]] = (finding["severity"], finding["message"])
    return found


def in_words(counts):
    labels = [*OUTCOMES, *["unread"] * bool(counts["unread"])]
    return ", ".join(f"{label} {counts[label]:,}" for label in labels)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environment", type=Path)
    parser.add_argument("names", nargs="*", default=["tuning"], help="sets or packages")
    parser.add_argument("--python", default="python3.12", help="if the environment is not yet made")
    parser.add_argument("--sample", type=int, help="check about this many uses of each package")
    parser.add_argument("--show", action="append", default=["error"], choices=OUTCOMES[1:])
    options = parser.parse_args()
    sets = {name: list(TABLE[name]) for name in ("tuning", "held-out")}
    packages = [package for name in options.names for package in sets.get(name, [name])]
    if strangers := set(packages) - set(MODULES):
        sys.exit(f"There is no witness named {', '.join(sorted(strangers))}.")
    environment = options.environment.absolute()
    prepare_environment(environment, TABLE["requirements"].split(), options.python)
    total = Counter()
    with fresh_home() as variables:
        for package in packages:
            total += measure(environment, package, variables, options.sample, options.show)
    print(f"\nAll {len(packages)} packages: {in_words(total)} (target: no error)")


if __name__ == "__main__":
    main()
