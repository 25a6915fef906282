import gc
import subprocess
import sys
from pathlib import Path

import pytest

import agentcli
from tests.support.environments import install, make_venv
from tests.support.files import write

PUBLIC = """AgentError Answer CodeReport Doc Example Finding Fix NotFoundError PackageVerdict
    PackageWarning Repair Run ServiceError Source Step UsageError __version__ ask check_code
    check_package search_docs""".split()


@pytest.fixture
def boats(site, registry, capsys):
    install(site, "boats", "2.0", {"boats.py": 'def sail(knots):\n    "Go by wind."\n'})
    registry.add_pypi("boats", "2.0")
    yield
    assert capsys.readouterr() == ("", ""), "A library prints nothing."


def test_the_public_names_stay():
    assert agentcli.__all__ == PUBLIC
    assert all(hasattr(agentcli, name) for name in PUBLIC)


def test_importing_has_no_side_effects(tmp_path):
    script = """if True:
        import gc, logging, os, signal, sys, threading
        def state():
            return (dict(os.environ), threading.active_count(), logging.root.handlers[:],
                    signal.getsignal(signal.SIGINT), sys.stdout, sys.excepthook, gc.isenabled())
        before = state()
        import agentcli
        assert "httpx" not in sys.modules
        from agentcli import *
        assert state() == before
    """
    files = set(tmp_path.rglob("*"))
    run = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (run.returncode, run.stdout, run.stderr) == (0, b"", b"")
    assert set(tmp_path.rglob("*")) == files


def test_ask(boats, ollama, project):
    write(project, {"plan.txt": "Five knots."})
    ollama.will("```python\nprint(json.dumps(5))\n```")
    answer = agentcli.ask("How fast?", files=["plan.txt"])
    assert answer.check.ok and answer.repairs[0].new == "import json"
    assert (answer.model, answer.sources[0].location) == ("tiny:1b", "plan.txt")
    assert "Five knots." in ollama.chats[0]["messages"][-1]["content"]


def test_check_package(boats):
    verdict = agentcli.check_package("boats")
    assert (verdict.exists, verdict.version, verdict.installed) == (True, "2.0", "2.0")
    assert agentcli.check_package("no-such-boats").status == "missing"


def test_check_code(boats):
    assert agentcli.check_code("import boats\nboats.sail(1)").ok
    report = agentcli.check_code("import boats\nboats.fly()")
    assert (report.ok, report.findings[0].line, report.findings[0].name) == (False, 2, "boats.fly")


def test_search_docs(boats):
    doc = agentcli.search_docs("boats.sail")[0]
    assert (doc.name, doc.version, doc.text) == ("boats.sail", "2.0", "Go by wind.")


def test_failures_are_our_own_errors(boats, ollama):
    with pytest.raises(agentcli.UsageError, match="no index"):
        agentcli.search_docs("boats", local=True)
    with pytest.raises(agentcli.ServiceError):
        agentcli.ask("Go")


def test_one_process_serves_two_projects(registry, tmp_path, monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV")
    for name, source in (("old", "def row(): ..."), ("new", "def sail(): ...")):
        install(make_venv(tmp_path / name / ".venv"), "boats", "1.0", {"boats.py": source})
    frozen, folder = gc.get_freeze_count(), Path.cwd()
    code = "import boats\nboats.sail()"
    assert agentcli.check_code(code, project=tmp_path / "new").ok
    assert not agentcli.check_code(code, project=tmp_path / "old").ok
    assert (gc.get_freeze_count(), gc.isenabled(), Path.cwd()) == (frozen, True, folder)
    with pytest.raises(agentcli.UsageError, match="no folder"):
        agentcli.check_code(code, project=tmp_path / "absent")
