"""A write, a full disk or a signal loses nothing of the user's, and leaves nothing behind."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from tests.support.files import write
from tests.support.ollama import call

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="They use Linux's own calls.")
AGENT = [sys.executable, "-m", "agentcli"]
FIXABLE = "print(json.dumps(1))\n"


def with_full_disk(*arguments):
    def forbid_writes():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    return subprocess.run(
        [*AGENT, *arguments],
        preexec_fn=forbid_writes,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("has_second_name", [False, True])
def test_a_write_keeps_what_belongs_to_the_file(agent, site, project, has_second_name):
    write(project, {"a.py": FIXABLE})
    (file := project / "a.py").chmod(0o750)
    if os.geteuid() == 0:
        os.chown(file, 1234, 5678)
    if has_second_name:
        os.link(file, project / "twin.txt")
    try:
        os.setxattr(file, "user.note", b"mine")
    except OSError:
        pytest.skip("This file system has no extended attributes.")
    before = file.stat()
    agent("check", "--fix", "--unsafe-fixes", "a.py")
    assert "import json" in file.read_text() and os.getxattr(file, "user.note") == b"mine"
    for fact in ("st_mode", "st_uid", "st_gid", "st_nlink"):
        assert getattr(file.stat(), fact) == getattr(before, fact)


def test_a_full_disk_does_not_lose_the_answer(ollama, site):
    ollama.will(answer := "```python\nimport json\nprint(json.dumps(1))\n```")
    run = with_full_disk("ask", "Go")
    assert (run.returncode, run.stdout) == (0, f"{answer}\n")


def test_a_failed_write_keeps_the_old_file(agent, ollama, site, project):
    write(project, files := {"out.md": "Old notes.", "a.py": FIXABLE})
    ollama.will("Ok")
    session = agent("ask", "--json", "Go").json["session"]
    export, fix = (
        ["sessions", "export", session, "-o", "out.md"],
        ["check", "--fix", "--unsafe-fixes"],
    )
    for run in (with_full_disk(*export), with_full_disk(*fix, "a.py")):
        assert run.returncode and "Traceback" not in run.stderr
    assert {file.name: file.read_text() for file in project.glob("*") if file.is_file()} == files


@pytest.mark.skipif(not shutil.which("bwrap"), reason="It uses real bubblewrap.")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_copy_behind(ollama, tmp_path, monkeypatch, name):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    ollama.will(call("run_command", command=": > started; sleep 60"))
    process = subprocess.Popen([*AGENT, "ask", "--run", "Go"], stdin=subprocess.DEVNULL)
    while process.poll() is None and not list(temporary.rglob("started")):
        time.sleep(0.05)
    process.send_signal(ending := getattr(signal, name))
    assert process.wait(30) in (-ending, 128 + ending)
    assert list(temporary.iterdir()) == []
