import pytest

from tests.support.files import write


@pytest.fixture
def read(git, use_tool, capable, project):
    git.commit({"a.py": "one = 1\n", ".env": "WORD=plover\n"}, "First")
    git.commit({"a.py": "one = 1\ntwo = 2\n", ".env": "WORD=xyzzy\n"}, "Second")
    write(project, {"a.py": "one = 1\ntwo = 2\nthree = 3\n"})
    return lambda command: use_tool("git", command=command)


def test_any_revision_diff_and_blame_can_be_read(read):
    for command, has, lacks in [
        ("git show HEAD", "+two = 2", "three"),
        ("show HEAD~1:a.py", "one = 1", "two"),
        ("show --stat HEAD~1", "a.py | 1 +", "one = 1"),
        ("diff HEAD~1", "+two = 2\n+three = 3", "+one"),
        ("diff HEAD~1..HEAD -- a.py", "+two = 2", "three"),
        ("diff", "+three = 3", "+two"),
        ("blame -L 2,2 a.py", "Tester", "one = 1"),
        ("blame HEAD~1 -- a.py", "one = 1", "two"),
        ("--no-pager log --oneline -n 1", "Second", "First"),
        ("log -S one a.py", "First", "Second"),
    ]:
        step = read(command)
        assert step["ok"] and has in step["result"] and lacks not in step["result"], command


def test_no_command_shows_a_file_of_secrets_or_writes_anything(read, git, project):
    blob = git("rev-parse", "HEAD:.env").strip()
    for command in [
        *("show", "show HEAD~1", "diff HEAD~1", "show HEAD:.env", "show :.env", f"show {blob}"),
        *("show HEAD:./.env", "show HEAD:x/../.env", f"diff {blob} {blob}", "blame .env"),
        *("log -p", "log -L1,1:.env", "diff --no-index a.py .env", "blame --contents .env a.py"),
        *("diff --output=out", "log --output out", "commit -am x", "checkout .", "show 'x", ""),
    ]:
        result = read(command)["result"]
        assert "plover" not in result and "xyzzy" not in result, command
    assert git("status", "-s") == " M a.py\n"


@pytest.mark.parametrize("place", ["", ".", ".env", "a.py .", "--follow a.py"])
def test_no_search_confirms_a_guess_at_a_secret(read, place):
    step = read(f"log -S plover {place}")
    assert not step["ok"] and "First" not in step["result"]
