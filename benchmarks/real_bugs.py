"""How many bugs that real packages once shipped the model fixes, given their failing tests.

Usage: python -m benchmarks.real_bugs ENVIRONMENT [held-out|tuning] [MODEL]

Each project is the release that fixed the bug, with the one function put back as it was. The
tests and the model's fixes are judged outside the sandbox, so use a machine that you can spare.
"""

import io
import json
import re
import subprocess
import sys
import tarfile
import tempfile
import time
import tomllib
from pathlib import Path

import httpx

from agentcli.languages.python.editing.splicing import Module
from agentcli.models.setup.models import FALLBACK
from agentcli.registries.spec import Ecosystem, PackageSpec
from benchmarks.libraries import open_project, open_releases
from benchmarks.timing import AGENT

QUESTION = "Fix the bug in {}() that makes the tests fail."


def unpack(environment, name, version, folder):
    index = (
        open_releases(open_project(environment))
        .listing(PackageSpec(Ecosystem.PYPI, name))
        .index.url
    )
    page = httpx.get(f"{index.rstrip('/')}/{name}/", follow_redirects=True)
    link = re.search(rf'href="([^"#]+-{re.escape(version)}\.tar\.gz)', page.text)[1]
    data = httpx.get(page.url.join(link), follow_redirects=True).content
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        archive.extractall(folder, filter="data")
    return folder / f"{name}-{version}"


def put_back(function, old_file, new_file):
    old, new = (Module(file.read_text(encoding="utf-8")) for file in (old_file, new_file))
    [faulty], [fixed] = old.namesakes(function), new.namesakes(function)
    new.lines[fixed.lineno - 1 : fixed.end_lineno] = old.lines[
        faulty.lineno - 1 : faulty.end_lineno
    ]
    new_file.write_text("\n".join(new.lines), encoding="utf-8")


def passes(environment, project, tests):
    command = [environment / "bin/python", "-B", "-m", "pytest", "-o", "addopts=", tests]
    done = subprocess.run(command, cwd=project, env={"PYTHONPATH": "src"}, capture_output=True)
    return done.returncode == 0


def attempt(environment, model, name, old, new, file, function, tests):
    with tempfile.TemporaryDirectory() as folder:
        faulty, project = (
            unpack(environment, name, version, Path(folder)) for version in (old, new)
        )
        assert passes(environment, project, tests), f"The fix of {function} must pass."
        put_back(function, faulty / file, project / file)
        assert not passes(environment, project, tests), f"The bug in {function} must fail."
        flags = ["--edit", "--run", "--test", f"pytest -q -o addopts= {tests}", "--yes", "--json"]
        flags += ["--no-save", "-m", model, "--python", environment, QUESTION.format(function)]
        started = time.monotonic()
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
        reply = json.loads(subprocess.run([AGENT, "ask", *flags], cwd=project, **pipes).stdout)
        seconds = time.monotonic() - started
        edited = [edit["path"] for edit in reply.get("edits", [])]
        is_fixed = edited == [file] and passes(environment, project, tests)
    print(json.dumps(reply), file=sys.stderr)
    said = (reply.get("run") or {}).get("status")
    print(f"{name} {function}: fixed {is_fixed}; verdict {said}; {seconds:.0f} s", flush=True)
    return is_fixed


def main(environment, part="held-out", model=FALLBACK):
    bugs = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))[part]
    fixed = sum(attempt(Path(environment).absolute(), model, *bug) for bug in bugs)
    print(f"Fixed {fixed} of {len(bugs)}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
