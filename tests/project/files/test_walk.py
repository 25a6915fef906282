"""The listing of a project's files, judged by git itself."""

import os
import random
import shutil
import subprocess

import pytest

from agentcli.project.files.walk import IgnoreRules, walk
from tests.support.files import write

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is the judge.")
FILES = [
    f"{folder}{name}"
    for folder in ("", "pkg/", "pkg/sub/", "pkg/sub/pkg/", "b.py/", "docs/é/")
    for name in ("a.py", "c.txt", "sp ace")
]
PATTERNS = """
    * */ ** **/ /* /*/ *.py /*.py pkg pkg/ /pkg /pkg/ pkg/* pkg/** pkg/**/ pkg/*/ pkg/*.py **/sub
    pkg/**/a.py **/pkg/** sub/ sub/* [ab].py [!a].* ?.txt *.* é a.py/ */a.py \\a.py #a.py /
""".split()
PATTERNS += ["sp ace  ", "c.txt\\ ", " a.py"]


def git(folder, *words):
    done = subprocess.run(["git", *words], cwd=folder, capture_output=True, check=True)
    return os.fsdecode(done.stdout)


def assert_as_git(folder):
    seen = git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    listed = {path.relative_to(folder).as_posix() for path in walk(folder)} - {".git"}
    assert listed == set(seen.split("\0")[:-1])
    rules = IgnoreRules(folder)
    assert all(
        rules.ignores(folder / name, False) != (name in listed)
        for name in FILES
        if (folder / name).exists()
    )


def test_any_patterns_mean_what_they_mean_to_git(project):
    git(project, "init")
    write(project, dict.fromkeys(FILES, ""))
    chance = random.Random(1)
    for _ in range(150):
        for name in (".gitignore", "pkg/.gitignore", ".git/info/exclude"):
            lines = chance.sample(PATTERNS, chance.randrange(5 if name == ".gitignore" else 2))
            text = "".join(f"{chance.choice(['', '!'])}{line}\n" for line in lines)
            write(project, {name: text})
        assert_as_git(project)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_package_can_be_let_back_in(project, end):
    write(project, dict.fromkeys(FILES, "") | {".gitignore": end.join(["*", "!pkg/", "!pkg/*.py"])})
    assert list(walk(project)) == list(walk(project / "pkg")) == [project / "pkg/a.py"]


@pytest.mark.parametrize(
    ("start", "then"),
    [
        ("", "status"),
        ("--object-format=sha256", "status"),
        ("", "update-index --index-version 4"),
        ("", "update-index --split-index"),
        ("", "add --force --intent-to-add pkg/c.txt"),
    ],
)
def test_a_tracked_file_is_never_ignored(project, start, then):
    git(project, "init", *start.split())
    long = f"pkg/{'x' * 140}.py"
    write(project, dict.fromkeys([*FILES, long], "") | {".gitignore": "pkg\n*.py\n!c.txt"})
    git(project, "add", "--force", "a.py", "pkg/sub/a.py", "docs/é/a.py", long, "sp ace")
    git(project, *then.split())
    assert_as_git(project)


def test_a_worktree_has_its_own_index_and_the_shared_excludes(project, tmp_path):
    git(project, "init")
    write(project, {"a.py": "", ".git/info/exclude": "*.py"})
    git(project, "add", "--force", "a.py")
    git(project, "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m", "A")
    git(project, "worktree", "add", tmp_path / "other")
    write(tmp_path / "other", {"b.py": ""})
    assert_as_git(tmp_path / "other")


def test_an_inner_repository_has_only_its_own_rules(project):
    write(project, {".gitignore": "*.py", "inner/.git/HEAD": "", "inner/a.py": ""})
    assert project / "inner/a.py" in walk(project)
