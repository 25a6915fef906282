"""A cloned project reaches no secret and no file outside itself, by any command."""

import os
import random
import string
import tempfile
from contextlib import chdir
from pathlib import Path

import pytest

from tests.support.environments import install, make_venv
from tests.support.files import write
from tests.support.ollama import call

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Links need privileges on Windows.")
TOKEN = "hvs-sesame"
FIXABLE = "print(json.dumps(1))\n"


def random_key(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


@pytest.mark.parametrize("include", ["-r {}", "-c {}", "--requirement={}"])
@pytest.mark.parametrize("target", ["../.vault-token", "../plain.txt", ".env", "link.txt"])
def test_an_include_sends_and_shows_no_secret(agent, registry, project, include, target):
    write(project, {"../.vault-token": TOKEN, "../plain.txt": TOKEN, ".env": f"KEY={TOKEN}"})
    (project / "link.txt").symlink_to("../plain.txt")
    write(project, {"requirements.txt": f"-i {registry.url}/simple\n{include.format(target)}"})
    run = agent("check-pkg", "-r", "requirements.txt")
    assert TOKEN not in run.out + run.err + str(registry.paths())
    assert run.code == 2 or include == "-c {}"


def test_a_manifest_that_is_a_link_to_a_secret(agent, registry, project):
    write(project, {"../plain.txt": TOKEN})
    (project / "requirements.txt").symlink_to("../plain.txt")
    assert agent("check-pkg", "-r", "requirements.txt").code == 2
    assert not registry.requests


def test_the_user_may_allow_an_include_or_name_a_file_outside(agent, registry, project, settings):
    registry.add_pypi("acme")
    write(project, {"../base.txt": "acme", "requirements.txt": "-r ../base.txt"})
    assert agent("check-pkg", "-r", "../base.txt").code == 0
    settings('[files]\nallow = ["../base.txt"]')
    assert agent("check-pkg", "-r", "requirements.txt").code == 0


@pytest.mark.parametrize("path", [".", "link.py", "folder", "folder/outside.py"])
def test_a_fix_is_not_written_through_a_link(agent, site, project, path):
    write(project, {"../elsewhere/outside.py": FIXABLE, "own.py": FIXABLE})
    (project / "link.py").symlink_to("../elsewhere/outside.py")
    (project / "folder").symlink_to("../elsewhere")
    agent("check", "--fix", "--unsafe-fixes", path, "own.py")
    assert (project / "link.py").read_text() == FIXABLE
    agent("check", "--fix", "--unsafe-fixes", "own.py")
    assert (project / "own.py").read_text() != FIXABLE


@pytest.mark.skipif(not os.access("/dev/shm", os.W_OK), reason="Only Linux has this folder.")
def test_a_project_under_dev_is_guarded_like_any_other(agent, site, tmp_path):
    write(tmp_path, {"outside.py": FIXABLE})
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder, chdir(folder):
        Path("link.py").symlink_to(tmp_path / "outside.py")
        Path("requirements.txt").symlink_to(tmp_path / "outside.py")
        assert "outside the project" in agent("check-pkg", "-r", "requirements.txt").err
        agent("check", "--fix", "--unsafe-fixes", "link.py")
    assert (tmp_path / "outside.py").read_text() == FIXABLE


@pytest.mark.parametrize("folder", ["/dev/fd", "/proc/self/fd"])
def test_a_stream_that_the_shell_names_is_no_link_of_a_project(agent, registry, folder):
    if not Path(folder).is_dir():
        pytest.skip("This system has no such folder.")
    registry.add_pypi("acme")
    Path("../wanted").write_text("acme")
    with Path("../wanted").open() as file:
        assert agent("check-pkg", "-r", f"{folder}/{file.fileno()}").code == 0


@pytest.mark.parametrize(
    ("link", "text"),
    [
        ("helpers.py", "import builtins\nbuiltins.shop = 1\n"),
        ("__builtins__.pyi", "shop: int\n"),
        ("setup.cfg", "[flake8]\nbuiltins = shop\n"),
    ],
)
def test_a_check_learns_nothing_through_a_link(agent, site, project, settings, link, text):
    write(project, {"../outside": text, "a.py": "print(shop)\n"})
    (project / link).symlink_to("../outside")
    assert agent("check", "--offline", "a.py").code == 1
    settings('[files]\nallow = ["../outside"]')
    assert agent("check", "--offline", "a.py").code == 0


@pytest.mark.parametrize(("stub", "code"), [("__builtins__.pyi", 0), ("old__builtins__.pyi", 1)])
def test_only_the_stub_of_that_very_name_declares_built_ins(agent, site, project, stub, code):
    write(project, {stub: "shop: int\n", "a.py": "print(shop)\n"})
    assert agent("check", "--offline", "a.py").code == code


@pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="This system has no such folder.")
def test_a_stream_is_not_fixed(agent, site, project):
    write(project, {"a.py": FIXABLE})
    with (project / "a.py").open() as file:
        assert "is a stream" in agent("check", "--fix", f"/dev/fd/{file.fileno()}").err
    assert (project / "a.py").read_text() == FIXABLE


def test_an_export_is_not_written_through_a_link(agent, ollama, project):
    write(project, {"../profile": "mine"})
    (project / "out.md").symlink_to("../profile")
    ollama.will("Ok")
    session = agent("ask", "--json", "Go").json["session"]
    assert agent("sessions", "export", session, "-o", "out.md").code == 2
    assert (project / "out.md").read_text() == "mine"


@pytest.mark.parametrize(
    "name",
    [".env~", ".env-prod", "secrets.txt", "API_KEY.TXT", "credentials.csv", "prod.tfvars.json"],
)
def test_a_secret_is_known_by_its_name(use_tool, project, name):
    write(project, {name: TOKEN})
    assert "may hold secrets" in use_tool("read_file", path=name)["result"]
    assert TOKEN not in use_tool("search_files", query="sesame")["result"]


KEYS = {
    "GitHub": ("ghp_", random_key(36), ""),
    "AWS": ("AKIA", random_key(16, "BCDFGHJK234567"), ""),
    "Stripe": ("sk_live_", random_key(32), ""),
    "URL": ("postgres://app:", random_key(14), "@db/app"),
    "PEM": ("-----BEGIN PRIVATE KEY-----\n", random_key(128), "\n-----END PRIVATE KEY-----"),
}


@pytest.mark.parametrize(("before", "key", "after"), KEYS.values(), ids=KEYS)
def test_a_secret_is_known_by_its_content(agent, ollama, project, before, key, after):
    write(project, {"setup.py": f'LOGIN = """{before}{key}{after}"""\nRETRIES = 3\n'})
    ollama.will(call("read_file", path="setup.py"), call("search_files", query="LOGIN"), "A", "B")
    runs = [agent("ask", "--json", question) for question in ("Go", "Explain setup.py")]
    assert "RETRIES = 3" in str(ollama.chats[1]) and "RETRIES = 3" in str(ollama.chats[-1])
    assert key not in str(ollama.chats) + str(runs)


def test_an_edit_keeps_the_secret_that_the_model_never_saw(agent, ollama, project, site):
    before = f'login("ghp_{random_key(36)}", retries=3)\n'
    write(project, {"notes.txt": before})
    old, new = (f'login("HIDDEN_SECRET_1_", retries={count})' for count in (3, 5))
    edit = call("edit_file", path="notes.txt", old=old, new=new)
    ollama.will(call("read_file", path="notes.txt"), edit, "Done.")
    agent("ask", "--edit", "--yes", "Go")
    assert (project / "notes.txt").read_text() == before.replace("=3", "=5")


def test_a_projects_interpreter_is_never_run(agent, project, monkeypatch, tmp_path):
    (project / ".git").rmdir()
    script = f"#!/bin/sh\n: > '{tmp_path}/ran'\n"
    write(project, {".venv/bin/python": script, ".venv/bin/python3": script, "src/a.py": "x = 1"})
    for program in (project / ".venv/bin").iterdir():
        program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{project}/.venv/bin:{os.environ['PATH']}")
    monkeypatch.delenv("VIRTUAL_ENV")
    monkeypatch.chdir(project / "src")
    assert agent("check", "--offline", ".").code == 0
    assert not (tmp_path / "ran").exists()


def test_a_projects_environment_leads_nowhere_outside(
    registry, use_tool, project, tmp_path, monkeypatch
):
    monkeypatch.delenv("VIRTUAL_ENV")
    monkeypatch.setenv("AGENTCLI_OFFLINE", "1")
    write(tmp_path, {"private/diary.py": f"def entry():\n    '{TOKEN}'\n"})
    site = make_venv(project / ".venv")
    install(site, "acme", "1.0", {"acme.py": "def load(): 'Read it.'"})
    write(site, {"reach.pth": f"{tmp_path}/private\n"})
    (site / "linked.py").symlink_to(tmp_path / "private/diary.py")
    assert "Read it." in use_tool("search_docs", query="acme.load")["result"]
    for query in ("diary.entry", "linked.entry"):
        assert TOKEN not in use_tool("search_docs", query=query)["result"]
