import os

import pytest

from tests.support.files import saved_as, write


@saved_as
def test_read_and_search_however_it_was_saved(use_tool, project, save):
    write(project, {"a.txt": save("Un café naïve\nsecond line\n")})
    assert use_tool("read_file", path="a.txt")["result"].strip() == "Un café naïve\nsecond line"
    assert "Un café naïve" in use_tool("search_files", pattern="CAFÉ")["result"]


@pytest.mark.parametrize(
    ("path", "result"),
    [
        ("src/a.py:2-3", "2: two\n3: three"),
        ("src/a.py:3", "3: three"),
        ("src/a.py:9-", "Error: That range is empty; the file has 3 lines."),
        (".", "image.png\nsrc/"),
        ("image.png", "Error: image.png is binary, not text. Give a text file."),
        ("A.py", "Error: There is no file A.py. Did you mean src/a.py?"),
    ],
)
def test_read_file(use_tool, project, path, result):
    write(project, {"src/a.py": "one\ntwo\nthree\n", "image.png": bytes(range(256)), ".env": "x"})
    assert use_tool("read_file", path=path)["result"] == result


SECRETS = [".env", ".ENV.local", "a/prod.env", "id_rsa", "tls.PEM", ".git/config", ".aws/config"]


@pytest.mark.parametrize("path", [*SECRETS, "../outside.txt", "link", "up/outside.txt", "alias"])
def test_secrets_and_the_outside_stay_unread(use_tool, project, path):
    write(project, dict.fromkeys([*SECRETS, "../outside.txt"], "hidden"))
    for name, target in {"link": "../outside.txt", "up": "..", "alias": ".env"}.items():
        (project / name).symlink_to(target)
    step = use_tool("read_file", path=path)
    assert not step["ok"]
    assert "hidden" not in step["result"]
    assert use_tool("search_files", pattern="hidden")["result"] == "No file name or line matches."


def test_the_user_can_widen_the_workspace(use_tool, project, settings):
    write(project, {"../notes/a.txt": "seen", "../notes/.env": "hidden", ".env": "seen"})
    settings('[files]\nallow = ["../notes", ".env"]')
    assert use_tool("read_file", path="../notes/a.txt")["result"] == "seen"
    assert use_tool("read_file", path=".env")["result"] == "seen"
    assert not use_tool("read_file", path="../notes/.env")["ok"]


@pytest.mark.skipif(os.name == "nt", reason="POSIX files")
@pytest.mark.parametrize("path", ["pipe", "loop", "a" * 5000, "~nobody-here/x"])
def test_odd_paths_fail_without_hanging(use_tool, project, path):
    os.mkfifo(project / "pipe")
    (project / "loop").symlink_to("loop")
    assert not use_tool("read_file", path=path)["ok"]
    assert use_tool("search_files", pattern="x")["ok"]


def test_search_honours_every_gitignore(use_tool, project):
    names = ["a.py", "a.log", "build/b.py", "sub/keep.log", "sub/c.tmp", "node_modules/d.js"]
    write(project, dict.fromkeys(names, "needle"))
    write(project, {".gitignore": "*.log\r\nbuild/\r\n!\r\n", "sub/.gitignore": "!keep.log\n*.tmp"})
    found = use_tool("search_files", pattern="needle")["result"]
    assert found == "a.py:1: needle\nsub/keep.log:1: needle"


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("*.py", "src/app.py"),
        ("**/app.*", "src/app.py"),
        ("main(", "src/app.py:1: def main(x):"),
        ("main(x)", "src/app.py:1: def main(x):"),
        (r"def \w+|class", "src/app.py:1: def main(x):"),
    ],
)
def test_search_takes_text_globs_and_expressions(use_tool, project, pattern, found):
    write(project, {"src/app.py": "def main(x):\n"})
    assert use_tool("search_files", pattern=pattern)["result"] == found


def test_search_is_bounded_and_says_so(use_tool, project, monkeypatch):
    write(project, {f"{n}.txt": "a" * 60 + "!\n" for n in range(60)})
    assert "narrower" in use_tool("search_files", pattern="aaa")["result"]
    monkeypatch.setattr("agentcli.project.files.search.MAX_SECONDS", 0.05)
    assert "stopped after" in use_tool("search_files", pattern="(a|aa)+$")["result"]
