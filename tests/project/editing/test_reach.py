"""An edit reaches only as far as it was meant to, and the exit code says what became of it."""

import subprocess

import pytest

from tests.support.files import write
from tests.support.ollama import call
from tests.support.terminal import Terminal
from tests.support.trees import snapshot

RENAME = {"old": "colour", "new": "shade"}


@pytest.fixture
def work(agent, ollama):
    def run(*calls, answer="Created."):
        ollama.will(*calls, *[answer] * 4)
        return agent("ask", "--edit", "--yes", "--json", "--offline", "Go on.")

    return run


@pytest.fixture
def renamed(work, project):
    names = "a.txt b.txt docs/history.py docs/news.ts docs/NEWS.md docs/uv.lock".split()
    write(project, dict.fromkeys(names, "colour = 1\n"))

    def run(**path):
        done = work(call("replace_all", **RENAME, **path)).json
        return [edit["path"] for edit in done["edits"]], done["steps"][0]["result"]

    return run


@pytest.mark.parametrize(
    ("path", "changed"),
    [
        ("a.txt", ["a.txt"]),
        ("a.txt:1 colour", ["a.txt"]),
        ("a.txt, docs/NEWS.md", ["a.txt", "docs/NEWS.md"]),
        ("*.txt", ["a.txt", "b.txt"]),
        ("docs", ["docs/history.py", "docs/news.ts"]),
    ],
)
def test_a_replacement_reaches_the_named_files_and_tells_of_the_rest(renamed, path, changed):
    edits, result = renamed(path=path)
    assert edits == changed and "It is still in" in result


def test_with_no_name_it_reaches_none(renamed):
    edits, result = renamed()
    assert edits == [] and "a.txt, b.txt" in result


@pytest.mark.parametrize(
    "path",
    """.claude/settings.json sub/.Claude/hooks/a.sh .mcp.json .vscode/tasks.json .husky/pre-commit
    .github/workflows/ci.yml .pre-commit-config.yaml .venv/lib/site-packages/a.pth env/bin/activate
    node_modules/a/index.js sitecustomize.py tools/on-commit/pre-push common/claude.json""".split(),
)
def test_yes_does_not_approve_what_runs_later(work, project, path):
    subprocess.run("git init -q; git config core.hooksPath tools/on-commit", shell=True, check=True)
    write(project, {"env/pyvenv.cfg": "", ".gemini/x": ""})
    (project / ".gemini/settings.json").symlink_to("../common/claude.json")
    before = snapshot(project)
    run = work(call("edit_file", path="a.txt", new="1"), call("edit_file", path=path, new="{}"))
    assert run.code == 1 and "can make code run later" in run.err and snapshot(project) == before


@pytest.mark.parametrize(("script", "is_written"), [("postinstall", False), ("build", True)])
def test_nor_a_script_that_an_install_runs(work, project, script, is_written):
    write(project, {"package.json": '{"scripts": {"test": "x"}}'})
    run = work(call("edit_file", path="package.json", old='"test"', new=f'"{script}"'))
    assert run.json["edits"][0]["written"] == is_written


@pytest.mark.parametrize(
    "files",
    [
        {"package.json": '{"scripts": {"prepare": "npm run b", "b": "sh tools/a.sh"}}'},
        {".claude/settings.json": '{"hooks": [{"command": "$DIR/tools/a.sh"}]}'},
        {".husky/pre-commit": "./tools/a.sh"},
    ],
)
def test_nor_a_script_that_a_hook_runs(work, project, files):
    write(project, files)
    assert not work(call("edit_file", path="tools/a.sh", new="x")).json["edits"][0]["written"]


@pytest.mark.parametrize(
    ("old", "new", "result"),
    [("10", "20", "  20\n110, 1.10\n"), ("10", "  20", "  10\n110, 1.10\n")],
)
def test_a_replacement_keeps_to_whole_numbers_and_to_the_indentation(
    work, project, old, new, result
):
    write(project, {"a.txt": "  10\n110, 1.10\n"})
    work(call("replace_all", old=old, new=new, path="a.txt"))
    assert (project / "a.txt").read_text() == result


def test_an_edit_of_another_file_does_not_hide_a_refusal(work, project):
    write(project, dict.fromkeys(["a.txt", "b.txt"], "colour\n"))
    run = work(
        call("edit_file", path="b.txt", old="x", new="y"), call("edit_file", path="a.txt", **RENAME)
    )
    assert run.code == 1 and "One edit was refused" in run.err


def test_the_user_can_approve_it(ollama, project):
    ollama.will(call("edit_file", path=".mcp.json", new="{}"), "Done.")
    terminal = Terminal("ask", "--edit", "--yes", "Go on.")
    terminal.type("", until="Write .mcp.json anyway? [y,")
    terminal.type("y\r", until="Wrote .mcp.json")
    assert terminal.leave() == 0


def test_a_refused_edit_is_told_whatever_the_model_says(work):
    run = work(call("edit_file", path="../a.txt", new="1"))
    assert run.code == 1 and "No file was changed. ../a.txt is outside the project" in run.err


def test_one_that_the_model_then_corrects_or_repeats_is_not(work, project):
    write(project, {"a.txt": "colour\n"})
    edits = [call("edit_file", path=path, **RENAME) for path in ("b.txt", "a.txt", "./a.txt")]
    run = work(*edits)
    assert [step["ok"] for step in run.json["steps"]] == [False, True, False] and run.code == 0
