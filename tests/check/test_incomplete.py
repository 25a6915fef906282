"""A file that should be read is checked, or it is named and the exit code is 3."""

import os

import pytest

from agentcli.languages.typescript.compiler.install import compiler_path
from tests.support.files import write

WRONG = "import acme\nacme.vanished()\n"
needs_posix = pytest.mark.skipif(os.name == "nt", reason="It needs links, modes and pipes.")


@pytest.fixture
def unchecked(agent, project):
    """Checks a folder that has sound files too, and gives the paths that it left incomplete."""
    write(project, {"README.md": "# Hello\n", "sound.py": "import json\n"})

    def check(*flags):
        run = agent("check", "--json", "--offline", *flags, ".")
        paths = sorted({entry["path"] for entry in run.json["unchecked"]})
        assert (run.code, run.json["complete"]) == (3, False)
        assert all(path in run.err for path in paths)
        return paths

    return check


@pytest.mark.parametrize("name", ["a.ts", "static/a.js", "script"])
@pytest.mark.parametrize("compiler", [None, b"", b"\x7fELF"])
def test_a_script_needs_a_compiler_that_works(unchecked, project, name, compiler):
    write(project, {name: "#!/usr/bin/env node\nlet a = 1"})
    if compiler is not None:
        write(project, {compiler_path(): compiler})
        compiler_path().chmod(0o755)
    assert unchecked() == [name]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        pytest.param("a.py", "x = 1\n" * 100_001, id="long"),
        pytest.param("a.js", "1;" * 1_100_000, id="large"),
        pytest.param("a.py", "import json\nx = json" + ".a()" * 900, id="deep"),
        pytest.param("a.md", "".join(f"{'> ' * 25}{it}\n" for it in ("```py", "a")), id="quotes"),
        pytest.param("a.md", f"`pip install {'-q ' * 7000}late`", id="install"),
        pytest.param("a.rs", "use std::{io,, fs;\nfn main() {}", id="rust"),
        pytest.param("a.ts", bytes(range(256)) * 4, id="binary"),
    ],
)
def test_a_file_beyond_a_limit_or_a_parser(unchecked, project, name, text):
    write(project, {name: text})
    assert unchecked() == [name]


def test_an_ignored_syntax_error_still_hides_its_file(agent, unchecked, project):
    write(project, {"a.py": f"print 'a'\n{WRONG}"})
    assert unchecked("--baseline", "b.json", "--write-baseline") == ["a.py"]
    assert unchecked("--baseline", "b.json") == ["a.py"]
    write(project, {".agent.toml": '[check]\nignore = ["syntax"]'})
    assert unchecked() == ["a.py"]
    assert agent("check", "--exclude", "a.py", ".").code == 0


@needs_posix
def test_links_and_pipes_that_are_not_followed(agent, unchecked, project, tmp_path):
    write(tmp_path, {"outside/a.py": WRONG, f"{project}/inside/a.py": ""})
    links = {"folder": "../outside", "file.py": "../outside/a.py", "broken.py": "x", "o.py": "o.py"}
    for name, target in (links | {"alias": "inside", ".#sound.py": "x", "no-code": "x"}).items():
        (project / name).symlink_to(target)
    os.mkfifo(project / "pipe.py")
    assert unchecked() == sorted([*links, "pipe.py"])
    assert agent("check", "folder").code == 1


def test_an_error_outranks_a_file_that_was_not_checked(agent, project):
    write(project, {"a.py": WRONG, "b.ts": ""})
    run = agent("check", "--json", ".")
    assert (run.code, run.json["complete"]) == (1, False)


@pytest.mark.parametrize(
    ("name", "line", "code"),
    [
        ("bin/tool", "#!/usr/bin/env python3", 1),
        ("bin/tool", "\ufeff#! /opt/bin/python3.12 -u\r", 1),
        ("bin/tool", "#!/usr/bin/env -S uv run --script", 1),
        pytest.param("tool.cgi", "#!/usr/bin/python", 1, marks=needs_posix),
        ("bin/tool", "#!/opt/python/bin/bash", 0),
    ],
)
def test_a_script_is_known_by_its_first_line(agent, project, name, line, code):
    write(project, {name: f"{line}\n{WRONG}", "a.py": ""})
    (project / name).chmod(0o755 if "." in name else 0o644)
    assert agent("check", ".").code == code
