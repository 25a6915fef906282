"""Runs real projects' tests before and after `--fix --unsafe-fixes`, and lists those that break.

Usage: python -m benchmarks.fix_safety FOLDER tuning|held-out|upgrades [NAME...]

The projects of `check_projects` are fixed by `agent check` in their own environments. Those of
`upgrade_projects` are fixed by `agent upgrade`, and tested with the new versions on both sides.
Tests run in bubblewrap, with no network, and only if the fixes change the project's code. They
run on the fixed code first. Those that fail there are then run on the code as it was.
"""

import argparse
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from uv import find_uv_bin

from benchmarks import upgrade_projects
from benchmarks.check_setup import SETS, copy_of, interpreter, prepare_projects, read_table
from benchmarks.timing import AGENT

FIX = ["--fix", "--unsafe-fixes", "--yes"]
SECONDS = 3600


def passing_tests(root, environment, command):
    """Run pytest where it can write only to `root`, and return the names of the tests that pass."""
    sandbox = "bwrap --ro-bind / / --dev /dev --proc /proc --unshare-all --die-with-parent".split()
    sandbox += ["--tmpfs", "/var/tmp", "--bind", root, root, "--chdir", root]
    variables = {"HOME": "/var/tmp", "TMPDIR": "/var/tmp", "PYTHONPATH": f"{root}:{root}/src"}
    variables |= {"PATH": f"{environment}/bin:/usr/bin:/bin", "PYTHONDONTWRITEBYTECODE": "1"}
    report = root / ".junit.xml"
    report.unlink(missing_ok=True)
    options = ["--continue-on-collection-errors", f"--junitxml={report}"]
    run = [*sandbox, *shlex.split(command), *options]
    subprocess.run(run, env=variables, capture_output=True, timeout=SECONDS)
    cases = ElementTree.parse(report).iter("testcase") if report.exists() else ()
    return {
        f"{case.get('classname')}.{case.get('name')}"
        for case in cases
        if not any(part.tag in ("failure", "error", "skipped") for part in case)
    }


def code_of(root):
    files = (file for file in root.rglob("*.py") if ".venv" not in file.parts)
    return {file: file.read_bytes() for file in files if file.name != "setup.py"}


def agent(root, *arguments):
    done = subprocess.run([AGENT, *arguments, "--json"], cwd=root, capture_output=True)
    report = json.loads(done.stdout or "{}")
    if "findings" not in report:
        raise RuntimeError(f"It failed in {root}:\n{done.stdout}{done.stderr}")
    return report


def measure(name, root, arguments, test, environment_for):
    """Fix the project in `root`, and test it on both sides. Print and return its counts."""
    old_code, report = code_of(root), agent(root, *arguments)
    findings = report["findings"]
    counts = Counter(findings=len(findings), promised=sum(bool(each["fix"]) for each in findings))
    agent(root, *arguments, *FIX)
    changed = {file: data for file, data in code_of(root).items() if data != old_code[file]}
    if changed:
        environment = environment_for(report)
        after = passing_tests(root, environment, test)
        for file in changed:
            file.write_bytes(old_code[file])
        only_failed = " --last-failed --last-failed-no-failures=none" if after else ""
        before = passing_tests(root, environment, test + only_failed)
        for broken in sorted(before - after):
            print(f"  {name}: {broken} broke")
        counts.update({"projects changed": 1, "files changed": len(changed)})
        counts.update({"tests pass": len(after), "broken": len(before - after)})
    print(f"{name}: {in_words(counts)}", flush=True)
    return counts


def measure_check(project):
    with copy_of(project) as copy:
        arguments, environment = ["check", *copy.paths], copy.root / ".venv"
        test = shlex.join(["python", "-m", "pytest", *copy.paths[-1:]])
        return measure(copy.name, copy.root, arguments, test, lambda _: environment)


def measure_upgrade(folder, name, case):
    root = upgrade_projects.prepare(folder, name, case)

    def upgraded(report):
        pins = dict(pin.split("==") for pin in case["requirements"].split())
        pins |= {package["name"]: package["to"] for package in report["packages"]}
        environment = root / ".venv-new"
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
        install = [find_uv_bin(), "pip", "install", "-q", "--python", interpreter(environment)]
        subprocess.run([*install, *map("==".join, pins.items())], check=True)
        return environment

    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        copy = Path(shutil.copytree(root, Path(scratch, name), ignore=shutil.ignore_patterns(".*")))
        (copy / ".git").mkdir()
        arguments = ["upgrade", "--python", root / ".venv", *case["upgrade"].split()]
        return measure(name, copy, arguments, case["test"], upgraded)


def in_words(counts):
    return ", ".join(f"{count:,} {label}" for label, count in counts.items())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda text: Path(text).absolute())
    parser.add_argument("set", choices=[*SETS, "upgrades"])
    parser.add_argument("names", nargs="*", help="only these projects")
    parser.add_argument("--python", default="python3.12", help="for environments not yet made")
    options = parser.parse_args()
    if options.set == "upgrades":
        table = read_table("upgrade_projects.toml")
        results = (measure_upgrade(options.folder, it, table[it]) for it in options.names or table)
    else:
        projects = prepare_projects(options.folder, options.set, options.names, options.python)
        results = map(measure_check, projects)
    total = Counter(broken=0)
    for counts in results:
        total.update(counts)
    print(f"All: {in_words(total)}")
    sys.exit(total["broken"] > 0)


if __name__ == "__main__":
    main()
