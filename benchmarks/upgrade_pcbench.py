"""Detects and mends the calls of PCBench whose parameters changed.

Usage: python -m benchmarks.upgrade_pcbench ENVIRONMENT pcbench.jsonl [PACKAGE...]

A case counts as detected if it gets an error, and one that cannot be checked counts as clean.
The mended cases are run, so use a machine that you can spare. Each case goes to standard
error as JSON.
"""

import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from uv import find_uv_bin

from benchmarks.timing import AGENT


def upgrade(folder, environment, case, *flags):
    pins = [f"{case['package']}=={case['new']}", f"--from={case['package']}=={case['old']}"]
    command = [AGENT, "upgrade", "--json", "--python", environment, *pins, *flags]
    return json.loads(subprocess.run(command, cwd=folder, capture_output=True).stdout or "{}")


def judge(environment, cases):
    """Add to each case of one pair of versions its findings, and its code after `--fix`."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"case{number}.py") for number in range(len(cases))]
        for file, case in zip(files, cases, strict=True):
            file.write_text(case["code"], encoding="utf-8")
        before = upgrade(folder, environment, cases[0])
        after = upgrade(folder, environment, cases[0], "--fix")
        for file, case in zip(files, cases, strict=True):
            found, left = (
                [finding for finding in report.get("findings", []) if finding["path"] == file.name]
                for report in (before, after)
            )
            case["findings"] = [(finding["kind"], finding["message"]) for finding in found]
            case["is_detected"] = any(finding["severity"] == "error" for finding in found)
            is_about_place = any(finding["message"].startswith("Argument") for finding in found)
            case["is_flagged"] = case["is_detected"] or is_about_place
            case["fixed"] = file.read_text(encoding="utf-8")
            is_clean = all(finding["severity"] != "error" for finding in left)
            case["is_mended"] = is_clean and case["fixed"] != case["code"]
            case["error"] = before.get("error")
        run_mended([case for case in cases if case["is_mended"]], Path(folder))
    sys.stderr.write("".join(json.dumps(case) + "\n" for case in cases))


def run_mended(cases, folder):
    """Run the mended code with the new version, if that has a wheel for this Python."""
    pins = [f"{case['package']}=={case['new']}" for case in cases[:1]]
    install = [find_uv_bin(), "pip", "install", "--only-binary=:all:", "--python", sys.executable]
    install += ["--target", "site", "numpy<2", *pins]
    if not cases or subprocess.run(install, cwd=folder, capture_output=True).returncode:
        return
    run = partial(subprocess.run, cwd=folder / "site", capture_output=True, text=True, timeout=120)
    python = [sys.executable, "-S", "-c"]
    module = {"scikit-learn": "sklearn"}.get(cases[0]["package"], cases[0]["package"])
    for case in () if run([*python, f"import {module}"]).returncode else cases:
        done = run([*python, case["fixed"]])
        case["failure"] = done.stderr.splitlines()[-1] if done.returncode else ""


def scores(cases, field):
    breaking = [case for case in cases if case["label"] != "compatible"]
    hits, alarms = (sum(case[field] for case in group) for group in (breaking, cases))
    f1 = 2 * hits / (alarms + len(breaking))
    return f"F1 {f1:.3f} ({hits} of {len(breaking)}, and {alarms - hits} false)"


def main(environment, path, *packages):
    groups = defaultdict(list)
    for case in map(json.loads, Path(path).read_text(encoding="utf-8").splitlines()):
        if case["package"] in packages or not packages:
            groups[case["package"], case["old"], case["new"]].append(case)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(partial(judge, Path(environment).absolute()), groups.values()))
    cases = [case for group in groups.values() for case in group]
    print("errors:", scores(cases, "is_detected"))
    print("with warnings about positions:", scores(cases, "is_flagged"))
    breaking = [case for case in cases if case["label"] != "compatible"]
    print(f"mended: {sum(case['is_mended'] for case in breaking)} of {len(breaking)}")
    failures = [case["failure"] for case in cases if "failure" in case]
    print(f"run after mending: {failures.count('')} of {len(failures)} work")


if __name__ == "__main__":
    main(*sys.argv[1:])
