"""The time of a hook and of an upgrade's report, and the memory for a large lock file.

Usage: python -m benchmarks.guard_speed PROJECT FILE PACKAGE==VERSION

PROJECT has its environment in .venv. FILE is the one that the hook is told of.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.support.registry import FakeRegistry

BIN = Path(sys.executable).parent


def ratio(first, second, rounds=7):
    """Each is a command and its input. They take turns, after a round to warm up."""
    times = [[], []]
    for _ in range(rounds + 1):
        for own, ((program, *arguments), text) in zip(times, (first, second), strict=True):
            start = time.perf_counter()
            subprocess.run([BIN / program, *arguments], input=text, text=True, capture_output=True)
            own.append(time.perf_counter() - start)
    ours, theirs = (statistics.median(own[1:]) for own in times)
    return f"{ours / theirs:.2f} ({ours:.2f} s against {theirs:.2f} s)"


def lock_memory():
    """Each of the 2,000 made-up packages has 100 releases, in a document of about 200 kB."""
    with closing(FakeRegistry()) as registry, tempfile.TemporaryDirectory() as folder:
        names, versions = [f"boat{it}" for it in range(2000)], [f"1.{it}.0" for it in range(100)]
        for name in names:
            registry.add_npm(name, *versions, scripts={"build": "x" * 2000})
        lock = {"packages": {f"node_modules/{name}": {"version": "1.2.0"} for name in names}}
        Path(folder, "package-lock.json").write_text(json.dumps(lock))
        Path(folder, "config.toml").write_text(registry.settings)
        variables = os.environ | {"AGENTCLI_HOME": folder, "AGENTCLI_CONFIG": ""}
        command = [BIN / "agent", "check-pkg", "-q", "-r", "package-lock.json"]
        subprocess.run(command, cwd=folder, env=variables, check=True)
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024


def main():
    project, file, target = sys.argv[1:]
    print("A lock of 2,000 packages:", lock_memory(), "MB")
    os.chdir(project)
    line = Path(file).read_text().splitlines()[0]
    change = {"file_path": file, "old_string": f"{line} ", "new_string": line}
    edit = {"hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": change}
    other = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}
    hook = ["agent", "hook", "claude-code"]
    print("An edit, to ty:", ratio((hook, json.dumps(edit)), (["ty", "check", file], "")))
    print("Another event, to --help:", ratio((hook, json.dumps(other)), (["agent", "--help"], "")))
    for name, line in (("commands", "pip list | cat\n"), ("here-documents", "pip list <<a\n")):
        events = (other | {"tool_input": {"command": line * count}} for count in (4000, 1000))
        print(f"Four times the {name}:", ratio(*((hook, json.dumps(it)) for it in events), 3))
    report, check = ["agent", "upgrade", target], ["agent", "check", "."]
    print("A report, to a check:", ratio((report, ""), (check, ""), 3))


if __name__ == "__main__":
    main()
