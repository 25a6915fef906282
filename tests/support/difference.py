"""Tests a fix by difference: the program before it on the old release, and after it on the new."""

import subprocess
import sys


def output_of(project, site):
    """What `main.py` prints with the libraries of one folder, or else how it dies."""
    start = f"import runpy, sys; sys.path[:0] = {[str(project), str(site)]!a}\n"
    command = [sys.executable, "-BIS", "-W", "ignore", "-c", f"{start}runpy.run_path('main.py')"]
    done = subprocess.run(command, cwd=project, capture_output=True, encoding="utf-8")
    return done.stdout + (f"died: {done.stderr.splitlines()[-1]}" if done.returncode else "")


def sources_of(project):
    return {path: path.read_bytes() for path in project.rglob("*.*") if path.is_file()}


def level_of_fix(agent, project, old_site, new_site, *command):
    """Fix a project, first safely, and return the level that changed it, or "" if none did.

    It asserts that the program then prints the same, and that each run made what was promised.
    """
    before, sources = output_of(project, old_site), sources_of(project)
    assert before and "died" not in before, before
    findings = agent(*command, "--json").json["findings"]
    assert findings, "There is nothing to fix."
    promised = [finding["fix"]["safety"] for finding in findings if finding["fix"]]
    for level, flags in {"safe": [], "unsafe": ["--unsafe-fixes"]}.items():
        left = agent(*command, "--json", "--fix", *flags).json["findings"]
        assert len(findings) - len(left) == promised.count(level)
        if sources_of(project) != sources:
            assert output_of(project, new_site) == before
            return level
    return ""
