"""`safe` needs passing tests, and nothing that may use the package is passed in silence."""

import json
import os
import shutil
import subprocess

import pytest

from agentcli.project.sandbox.tally import tally_of
from tests.support.environments import publish
from tests.support.files import write
from tests.upgrade.conftest import OLD, release

BROKEN = "import acme\nacme.gone(1)\n"
CASE = "import unittest\nclass T(unittest.TestCase):\n  def test_a(self): pass\n"
UNITTEST = "python -m unittest a"


def verdict(run):
    [package] = run.json["packages"]
    return package["status"], " ".join(package["reasons"]), run.code


def test_each_format_says_unproven_without_tests(upgrade):
    code = "acme.stays(1)\ndef f(x): x.unseen()"
    assert verdict(upgrade(code, "--json")) == ("unproven", "no tests were run", 0)
    for format in ("text", "github", "sarif"):
        run = upgrade(code, "--format", format)
        assert "unproven" in run.out and "no tests were run" in run.out and "x.unseen" in run.err


@pytest.mark.parametrize(
    ("code", "test", "status", "reason", "exit"),
    [
        ("acme.stays(1)", "python a.py", "safe", "", 0),
        (CASE, UNITTEST, "safe", "", 0),
        ("acme.every('H')", "python a.py", "needs work", "fail", 1),
        ("exit(not hasattr(acme, 'UNSET'))", "python a.py", "needs work", "fail", 1),
        (f"{CASE}  def test_b(self): acme.every('H')", f"{UNITTEST} | cat", "needs work", "", 1),
        ("acme.every('H')", "python a.py 2>&1 | tail", "unproven", "hide a failure", 3),
        ("acme.every('H')", "python a.py||true", "unproven", "hide a failure", 3),
        ("acme.every('H')", "python a.py\necho done", "unproven", "hide a failure", 3),
        ("", "cd . && python -c 'import a; a.acme' 2>&1", "safe", "", 0),
        (CASE, f"{UNITTEST} 2>&1 | tail", "safe", "", 0),
        ("exit(1)", "python a.py", "unproven", "both versions", 1),
        ("", "true", "unproven", "did not load acme 2.0", 3),
        ("acme.every('H')", "python -I a.py", "unproven", "did not load", 3),
        ("acme.every('H')", "PYTHONPATH=. python a.py", "needs work", "fail", 1),
        (f"{CASE}T = unittest.skip('')(T)", UNITTEST, "unproven", "ran no test", 3),
        (
            f"{CASE}if hasattr(acme, 'UNSET'): T.test_b = T.test_a",
            UNITTEST,
            "unproven",
            "1 test",
            3,
        ),
    ],
)
def test_only_tests_that_pass_on_the_new_version_prove_it(
    prove, project, code, test, status, reason, exit
):
    write(project, {"requirements.txt": "acme==1.0"})
    found = verdict(prove(code, test=test))
    assert found[::2] == (status, exit) and reason in found[1]


def test_a_module_that_only_the_installed_version_has_is_gone_in_the_tests(prove, registry):
    releases = {"1.0": release("acme", "1.0", OLD), "2.0": release("acme", "2.0", "")}
    releases["2.0"]["other.py"] = releases["2.0"].pop("acme.py")
    publish(registry, "acme", releases)
    run = prove("import other", test="python -c 'import acme'")
    assert (verdict(run)[0], run.json["run"]["status"]) == ("needs work", "failed")
    assert "acme came with acme 1.0, and is not in 2.0" in run.json["findings"][0]["message"]


def test_without_the_extra_the_message_names_it(prove, monkeypatch):
    monkeypatch.setattr("agentcli.base.extras.find_spec", lambda _: None)
    run = prove("acme.stays(1)")
    assert run.code == 2 and "[upgrade]" in run.err


def test_a_failure_that_had_to_be_mended_is_not_safe(prove):
    assert verdict(prove("acme.every('H')", "--diff"))[0] == "mendable"


@pytest.mark.parametrize(("code", "status", "exit"), [("", "safe", 0), ("1 / 0", "needs work", 1)])
def test_the_tests_run_when_the_package_is_at_that_version(prove, code, status, exit):
    run = prove(code, "acme==1.0")
    assert verdict(run)[::2] == (status, exit) and run.json["run"]["before"] is None


@pytest.mark.parametrize(
    ("output", "counts"),
    [
        ("===== 1 failed, 2 passed, 3 skipped, 1 warning in 0.12s (0:00:00) =====", (2, 1, 3)),
        ("no tests ran in 0.01s", (0, 0, 0)),
        ("3/5 tests collected (2 deselected) in 0.01s", (0, 0, 0)),
        ("2 errors in 1.50 seconds\n1 passed in 0.1s", (1, 2, 0)),
        ("ss.   [100%]", (1, 0, 2)),
        ("Ran 0 tests in 0.000s\n\nOK", (0, 0, 0)),
        ("Ran 5 tests in 1s\n\nFAILED (errors=1, skipped=1, expected failures=1)", (2, 1, 2)),
        ("12 rows loaded in 3s", None),
    ],
)
def test_a_runners_summary_is_counted(output, counts):
    assert tally_of(output) == counts


@pytest.mark.parametrize(
    "code",
    [
        "from collections import Mapping",
        "import collections\ncollections.Callable",
        "import asyncio\nasyncio.Queue(loop=None)",
        "import formatter",
        "import distutils.core",
    ],
)
def test_what_left_python_is_a_break(agent, project, code):
    write(project, {"a.py": code})
    run = agent("upgrade", "python==3.12", "--from", "python==3.9", "--json")
    assert verdict(run)[0] in ("mendable", "needs work") and run.code == 1


@pytest.mark.parametrize("has_repository", [True, False])
def test_a_subfolder_sees_the_whole_project(agent, project, monkeypatch, has_repository):
    write(project, {"a.py": BROKEN, "requirements.txt": "acme", "sub/b.py": BROKEN})
    if not has_repository:
        (project / ".git").rmdir()
    monkeypatch.chdir("sub")
    assert [it["path"] for it in agent("upgrade", "--json").json["findings"]] == ["../a.py", "b.py"]
    assert "file=a.py" in agent("upgrade", "--format", "github").out


@pytest.mark.skipif(not shutil.which("git"), reason="It needs a real repository.")
def test_scripts_and_tracked_files_are_checked(upgrade, project):
    files = {"bin/run": f"#!/usr/bin/env python\n{BROKEN}", "lib/a.py": BROKEN, "lib/b.py": BROKEN}
    write(project, files | {".gitignore": "lib/"})
    subprocess.run("git init -q && git add -f lib/a.py", shell=True, check=True)
    assert [it["path"] for it in upgrade("", "--json").json["findings"]] == ["bin/run", "lib/a.py"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("b.py", "import acme\nprint 'old'"),
        ("b.pyx", "from acme import gone"),
        ("SConstruct", "\ufeffimport os, acme"),
        ("app.wsgi", "if 1:\r\n\timport acme.inner as a"),
        ("b.ipynb", json.dumps({"worksheets": []})),
    ],
)
def test_a_user_that_cannot_be_read_is_named_and_holds_the_pin(upgrade, project, name, text):
    write(project, {name: text, "requirements.txt": "acme==1.0", "notes.rst": BROKEN})
    write(project, {"other.pyx": "import acme_two", "A.java": "import acme.A;"})
    run = upgrade("", "--fix", "--json")
    assert verdict(run) == ("unproven", f"no tests were run {name} could not be checked", 3)
    assert name in run.err and not run.json["edits"]
    assert upgrade("", "--fix", "--exclude", name).code == 0


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such names.")
def test_no_name_or_diff_becomes_a_workflow_command(upgrade, project):
    code = "import acme\n'''\n::warning::forged\n'''\nacme.LOWEST\n"
    write(project, {"a\n::warning::.py": code, "b\n::warning::.py": "(", "c\n::warning::": BROKEN})
    run = upgrade("", "--diff", "--format", "github", "-v")
    assert not any(it.strip().startswith("::warning::") for it in (run.out + run.err).split("\n"))
