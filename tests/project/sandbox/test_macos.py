"""What macOS does differently, as far as Linux can show it."""

import os
import re
import shutil
import venv
from pathlib import Path

import pytest

from agentcli.base.atomic import write_users_file
from agentcli.project.sandbox import seatbelt
from agentcli.project.sandbox.isolation import no_isolation
from tests.support.environments import install
from tests.support.files import write
from tests.support.ollama import call


@pytest.fixture
def without_mounts(monkeypatch):
    monkeypatch.setattr("agentcli.project.sandbox.sandbox.isolation_for", no_isolation)


def may_read(path):
    words = seatbelt.arguments(Path("/private/tmp/run"), [])
    folders = (word.partition("=")[2] for word in words if word.startswith("READ"))
    return any(map(Path(path).is_relative_to, folders))


@pytest.mark.skipif(not shutil.which("node"), reason="It needs Node.")
def test_the_copy_has_the_projects_packages(without_mounts, shell, project):
    write(project, {"node_modules/kit/index.js": "exports.n = 41", "a.js": "require('kit').n"})
    assert "42" in shell("""node -p "require('kit').n + 1" """)["result"]


def test_the_copy_has_the_projects_environment(without_mounts, shell, project, monkeypatch):
    venv.create(project / ".venv", symlinks=True)
    monkeypatch.setenv("VIRTUAL_ENV", str(project / ".venv"))
    install(next(project.glob(".venv/lib/*/site-packages")), "kiln", "1.0", {"kiln.py": "N = 41"})
    assert "42" in shell(".venv/bin/python -c 'import kiln; print(kiln.N + 1)'")["result"]


def test_the_links_are_no_edits_and_lose_nothing(without_mounts, agent, ollama, project):
    write(project, {"node_modules/kit/index.js": "", "a.txt": "a\n"})
    ollama.will(call("run_command", command="echo b > a.txt; rm node_modules"), "Done.")
    run = agent("ask", "--run", "--edit", "--yes", "--json", "Go on.")
    assert [edit["path"] for edit in run.json["edits"]] == ["a.txt"]
    assert (project / "node_modules/kit/index.js").exists()


@pytest.mark.parametrize(
    "path",
    [
        "/private/etc/apache2/mime.types",
        "/opt/homebrew/etc/openssl@3/openssl.cnf",
        "/usr/local/etc/openssl@3/openssl.cnf",
        "/Applications/Xcode.app/Contents/Developer/usr/bin/python3",
    ],
)
def test_what_python_and_node_open_at_their_start_can_be_read(path):
    assert may_read(path)


@pytest.mark.parametrize(
    "path",
    [
        "/Users/me/.ssh/id_rsa",
        "/System/Volumes/Data/Users/me",
        "/Library/Keychains",
        "/private/var/folders",
        "/opt/homebrew/var/postgresql",
    ],
)
def test_the_users_data_cannot(path):
    assert not may_read(path)


def test_a_path_never_becomes_a_rule():
    odd = Path(os.sep, '") (allow default')
    *parameters, profile = seatbelt.arguments(odd, [odd])
    assert f"SCRATCH={odd}" in parameters
    assert "(deny default)" in profile and "allow default" not in profile


def test_the_profile_reaches_no_other_program():
    profile = re.sub(r";.*", "", seatbelt.arguments(Path("a"), [])[-1])
    rules = [" ".join(rule.split()) for rule in profile.split("(allow ")[1:]]
    assert all(rule.count("(") + 1 == rule.count(")") for rule in rules)
    assert re.findall(r'global-name "(.*?)"', profile) == [
        "com.apple.system.opendirectoryd.libinfo"
    ]
    assert all("SCRATCH" in rule for rule in rules if rule.startswith("network"))
    assert not re.search(r'sysctl-read\)|ipc-posix-shm\S*\)|prefix "kern\.(?:proc)?"', profile)


def test_a_users_file_is_replaced_and_never_half_written(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "listxattr")
    (file := tmp_path / "a").write_text("old")
    file.chmod(0o751)
    with file.open() as reader:
        write_users_file(file, b"new")
        assert (reader.read(), file.read_text(), file.stat().st_mode & 0o777) == (
            "old",
            "new",
            0o751,
        )
