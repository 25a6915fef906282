"""A command's changes are taken whole, or refused whole with the reason."""

import gzip
import shutil
import subprocess

import pytest

from tests.support.files import write
from tests.support.ollama import call
from tests.support.trees import snapshot

FILES = {f"f{number}.txt": f"{number}\n" for number in range(60)} | {
    ".gitignore": "build/\n*.gz\n*.log\n",
    "data.csv": "a,b\n1,2\n",
    "old.txt": "Le café était déjà fermé.\r\n".encode("cp1252"),
    "logo.bin": bytes(range(256)),
    "run.sh": "echo hi\n",
    "docs/a.md": "A\n",
    "keys/note.md": "B\n",
    "keys/.env": "A=1\n",
    "mine.log": "The only copy.\n",
}


@pytest.fixture
def commands(agent, ollama, project):
    write(project, FILES)
    (project / "latest").symlink_to("data.csv")
    (project / "empty").mkdir()

    def run(*lines):
        ollama.will(*(call("run_command", command=line) for line in lines), "That is all.")
        return agent("ask", "--run", "--edit", "--yes", "--json", "Go on.")

    return run


@pytest.mark.parametrize(
    "lines",
    [
        ["mkdir zz; mv f*.txt zz/"],
        ["mkdir -p build; mv data.csv build/"],
        ["mkdir build; cp f1.txt build/", "rm f1.txt"],
        ["mv old.txt logo.bin empty/"],
        ["chmod +x run.sh", "./run.sh > said.txt"],
        ["mv docs manual; mkdir -m 700 private"],
        ["mv latest newest; ln -s docs pages"],
        ["echo 3,4 >> latest"],
        ["rm -r docs; echo x > docs", "rm run.sh; mkdir run.sh; mv docs run.sh/"],
        ["mv f1.txt x; mv f2.txt f1.txt; mv x f2.txt; sed -i 's/\\r//' old.txt"],
    ],
    ids=" && ".join,
)
def test_the_project_ends_as_if_they_had_run_there(commands, agent, project, lines):
    shutil.copytree(project, twin := project.with_name("twin"), symlinks=True)
    subprocess.run("\n".join(lines), shell=True, cwd=twin, check=True)
    before = snapshot(project)
    assert commands(*lines).code == 0 and snapshot(project) == snapshot(twin)
    assert agent("undo").code == 0 and snapshot(project) == before


def test_an_archive_is_written_though_git_ignores_it(commands, project):
    commands("gzip data.csv")
    assert gzip.decompress((project / "data.csv.gz").read_bytes()) == b"a,b\n1,2\n"
    assert not (project / "data.csv").exists()


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("mv data.csv .env.local", "may hold secrets"),
        ("mkdir .git; mv data.csv .git/", "may hold secrets"),
        ("ln -s /etc/passwd users", "leads out of the project"),
        ("ln -s keys/.env settings", "or to a secret"),
        ("cat data.csv >> mine.log", "mine.log that commands cannot see"),
        ("mv keys locks", "also holds keys/.env"),
        ("mv data.csv /tmp/", "moves data.csv to a place that is not kept"),
        ("mkfifo pipe", "not a regular file"),
        ("head -c 11000000 /dev/zero > big", "larger than 10 MB"),
        ("seq 2100 | xargs touch", "at most 2,000 files"),
        ("sleep 60", "only a part of its work"),
        ("no-such-tool > f1.txt", "only a part of its work"),
        ("tar czf /tmp/a.tgz docs --remove-files", "to a place that is not kept"),
    ],
)
def test_what_cannot_be_taken_whole_is_refused_whole(commands, project, settings, line, reason):
    settings("[run]\ntimeout = 2" if "sleep" in line else "")
    before = snapshot(project)
    run = commands(f"rm f0.txt; {line}", "cat f0.txt")
    refused, later = run.json["steps"]
    assert not refused["ok"] and reason in refused["result"] and reason in run.err
    assert later["result"] == "0" and snapshot(project) == before and run.code == 1


def test_caches_and_ignored_outputs_alone_are_no_edit(commands, project):
    write(project, {"a.py": ""})
    run = commands(
        "python -m compileall -q a.py; echo ran > run.log", "cat run.log; echo 2 > f1.txt"
    )
    assert "git ignores them: run.log" in run.json["steps"][0]["result"]
    assert [edit["path"] for edit in run.json["edits"]] == ["f1.txt"]


@pytest.mark.parametrize(
    ("line", "copy"),
    [("gzip -k f1.txt", "f1.txt.gz"), ("mkdir build; cp f1.txt build/x", "build/x")],
)
def test_an_ignored_copy_is_kept_if_a_later_edit_takes_the_original(
    commands, ollama, project, line, copy
):
    ollama.will(call("run_command", command=line), call("delete_file", path="f1.txt"))
    assert commands().code == 0 and (project / copy).exists() and not (project / "f1.txt").exists()


def test_tools_go_on_from_the_folders_that_a_command_made_or_removed(commands, ollama, project):
    ollama.will(
        call("run_command", command="mkdir out; rm -r docs"),
        call("move_file", path="f1.txt", to="out"),
        call("edit_file", path="docs/b.md", new="B"),
    )
    assert commands().code == 0
    assert sorted(path.name for name in ("docs", "out") for path in (project / name).iterdir()) == [
        "b.md",
        "f1.txt",
    ]


def test_a_file_that_is_changed_and_moved_is_shown_as_a_move(agent, ollama, project):
    write(project, {"old/a.txt": "old\n" + "".join(f"line {n}\n" for n in range(20))})
    ollama.will(call("run_command", command="sed -i s/old/new/ old/a.txt; mv old new"), "Done.")
    run = agent("ask", "--edit", "--run", "Go on.")
    assert "Move old/a.txt to new/a.txt" in run.out and "line 9" not in run.out
