"""What `agent check` catches, and its false errors, beside ty and ghostcall-lint.

Usage: python -m benchmarks.check_accuracy ENVIRONMENT [bigcodebench.jsonl]

Our own snippets are run, to confirm that each is wrong or right. BigCodeBench's are never run.
"""

import ast
import json
import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from agentcli.base.threads import in_parallel
from benchmarks.check_setup import TY
from benchmarks.libraries import open_library
from benchmarks.timing import AGENT, compile_bytecode, medians, report, seconds

GHOSTCALL = Path(sys.executable).with_name("ghostcall")
TY_NAME_RULES = re.compile(
    r"(\d+)\.py:\d+:\d+: error\[(?:import-not-found|missing-|unknown-argument|unresolved-|too-many)"
)


def snippets(name):
    lines = Path(__file__).with_name(name).read_text().splitlines()
    return [
        re.sub(r"(?<!\\)\\n", "\n", line).replace("\\\\n", "\\n")
        for line in lines
        if line[0] != "#"
    ]


def save(programs, folder):
    folder.mkdir()
    for number, code in enumerate(programs):
        (folder / f"{number}.py").write_text(code, encoding="utf-8")
    return [folder / f"{number}.py" for number in range(len(programs))]


def confirm(files, environment, should_fail):
    def fails(file):
        run = subprocess.run(
            [environment / "bin/python", file], capture_output=True, cwd=file.parent
        )
        return bool(run.returncode)

    outcomes = in_parallel([partial(fails, file) for file in files], 2)
    odd = [
        file.read_text()
        for file, failed in zip(files, outcomes, strict=True)
        if failed != should_fail
    ]
    assert not odd, odd


def output(*command, folder):
    return subprocess.run(command, capture_output=True, text=True, cwd=folder).stdout


def alarms(files, environment):
    """For each tool, the numbers of the files in which it finds an error."""
    folder, where = files[0].parent, ("--python", environment / "bin/python")
    ours = json.loads(output(AGENT, "check", "--json", *where, ".", folder=folder))["findings"]
    errors = [finding for finding in ours if finding["severity"] == "error"]
    ty = output(TY, "check", "--output-format=concise", *where, ".", folder=folder)
    found = {
        "agent check": {int(Path(error["path"]).stem) for error in errors},
        "agent check, with warnings": {int(Path(finding["path"]).stem) for finding in ours},
        "ty's name and call rules": set(map(int, TY_NAME_RULES.findall(ty))),
    }
    if GHOSTCALL.exists():
        printed = output(GHOSTCALL, "check", "--format", "github", *where, ".", folder=folder)
        found["ghostcall-lint"] = set(map(int, re.findall(r"::error file=\D*(\d+)\.py", printed)))
    return found, errors


def measure(label, files, environment, are_wrong):
    found, errors = alarms(files, environment)
    print(f"{label} ({len(files)})")
    for tool, numbers in found.items():
        print(f"  {tool}: {len(numbers)} ({len(numbers) / len(files):.1%})", flush=True)
    missed = (file.read_text() for file in files if int(file.stem) not in found["agent check"])
    shown = (f"{error['path']}:{error['line']} {error['message']}" for error in errors)
    print(
        *(f"    {text!r}" for text in (missed if are_wrong else shown)), sep="\n", file=sys.stderr
    )


def has_its_libraries(code, library):
    imports = [
        node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Import | ast.ImportFrom)
    ]
    names = (
        getattr(node, "module", None) or alias.name for node in imports for alias in node.names
    )
    return all(map(library.owner_of, names))


def speed(file, environment):
    compile_bytecode()
    where = ("--python", environment, file)
    runs = {
        "ours": lambda: seconds([AGENT, "check", *where]),
        "ty": lambda: seconds([TY, "check", "--exit-zero", *where]),
    }
    times = medians(runs)
    report("a warm check of one pandas snippet, against ty", times["ours"], times["ty"], 3)


def main(scratch, environment, public_set=None):
    environment = Path(environment).absolute()
    for name, are_wrong in (("wrong_snippets", True), ("dynamic_snippets", False)):
        files = save(snippets(f"{name}.txt"), scratch / name)
        confirm(files, environment, should_fail=are_wrong)
        measure(name, files, environment, are_wrong)
    speed(files[0], environment)
    if public_set:
        library = open_library(environment)
        rows = map(json.loads, Path(public_set).read_text(encoding="utf-8").splitlines())
        programs = [row["code"] for row in rows if has_its_libraries(row["code"], library)]
        measure("BigCodeBench", save(programs, scratch / "public"), environment, are_wrong=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), *sys.argv[1:])
