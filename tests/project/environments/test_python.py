import os
import sys
from pathlib import Path

import pytest

from agentcli.project.environments.python import find_python
from tests.support.environments import make_venv
from tests.support.files import write


@pytest.fixture
def installed(agent, registry):
    return lambda *flags: agent("check-pkg", "--json", "acme", *flags).json[0]["installed"]


def test_the_order_in_which_environments_are_tried(installed, project, tmp_path, monkeypatch):
    for number, prefix in enumerate([project / ".venv", *(tmp_path / it for it in "abc")]):
        make_venv(prefix, Acme=str(number))
    (project / "src").mkdir()
    monkeypatch.chdir(project / "src")
    monkeypatch.delenv("VIRTUAL_ENV")
    assert installed() == "0"
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path / "a"))
    monkeypatch.setenv("CONDA_DEFAULT_ENV", "a")
    assert installed() == "1"
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "b"))
    assert installed() == "2"
    write(tmp_path, {"c/bin/python": ""})
    assert installed("--python", tmp_path / "c") == "3"
    assert installed("--python", tmp_path / "c/bin/python") == "3"


def test_a_windows_layout(installed, tmp_path):
    files = {"pyvenv.cfg": "version_info = 3.13.1", "Lib/site-packages/acme-4.dist-info/RECORD": ""}
    write(tmp_path / "env", files | {"Scripts/python.exe": ""})
    assert installed("--python", tmp_path / "env/Scripts/python.exe") == "4"


@pytest.mark.parametrize("path", ["absent", ".", ".git"])
def test_a_wrong_python_is_bad_usage(agent, path):
    run = agent("check-pkg", "acme", "--python", path)
    assert (run.code, "not a Python environment" in run.err) == (2, True)


def test_the_standard_library_is_that_of_the_user_s_version(agent, registry, tmp_path):
    make_venv(tmp_path / "new", "3.13")
    make_venv(tmp_path / "old", "3.10")
    for name, expected in {"new": ["stdlib", "missing"], "old": ["missing", "stdlib"]}.items():
        run = agent("check-pkg", "--json", "tomllib", "cgi", "--python", tmp_path / name)
        assert [each["status"] for each in run.json] == expected


@pytest.mark.skipif(os.name == "nt", reason="shell scripts")
def test_a_shim_is_asked_unless_it_is_in_the_workspace(project, tmp_path, monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV")
    for folder, is_run in ((project, False), (tmp_path / "shims", True)):
        write(folder, {"bin/python": f'#!/bin/sh\n: > "$0.ran"\nexec "{sys.executable}" "$@"'})
        (folder / "bin/python").chmod(0o755)
        monkeypatch.setenv("PATH", str(folder / "bin"))
        found = find_python(project)
        assert (folder / "bin/python.ran").exists() == is_run
    assert (found.version, found.stdlib) == (sys.version_info[:2], Path(os.__file__).parent)


@pytest.mark.parametrize(("name", "expected"), [("base", "0"), ("science", "1")])
def test_conda_s_base_yields_to_the_project(
    installed, project, tmp_path, monkeypatch, name, expected
):
    make_venv(tmp_path / "conda", Acme="1")
    monkeypatch.delenv("VIRTUAL_ENV")
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path / "conda"))
    monkeypatch.setenv("CONDA_DEFAULT_ENV", name)
    assert installed() == "1"
    make_venv(project / ".venv", Acme="0")
    assert installed() == expected


def test_python_3_15_is_checked_as_itself(agent, registry, tmp_path):
    make_venv(tmp_path / "new", "3.15")
    run = agent("check", "--python", tmp_path / "new", "-", stdin=b"import profiling, sre_parse")
    assert "sre_parse is not in python 3.15: it left in 3.15." in run.out
    assert "profiling is" not in run.out
