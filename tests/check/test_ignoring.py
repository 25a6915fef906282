"""The ways to leave findings out: comments, settings, --exclude and a baseline."""

import json

import pytest

import agentcli
from agentcli.check.findings import KINDS
from tests.support.files import saved_as, write
from tests.support.ollama import call
from tests.support.server import Reply

WRONG = "import acme\nacme.vanished()\n"
BASELINE = ("--baseline", "baseline.json")


@pytest.fixture
def places(agent):
    """The path and line of each finding."""

    def check(*arguments):
        found = agent("check", "--json", *arguments).json["findings"]
        return [f"{finding['path']}:{finding['line']}" for finding in found]

    return check


@pytest.mark.parametrize(
    ("rest", "is_ignored"),
    [
        ("  # agent: ignore", True),
        ("  #agent:ignore because it is vendored", True),
        ("  # noqa: E501  # Agent: Ignore[deprecated, missing-name]", True),
        ("  # agent: ignore [missing-name]", True),
        ("  # agent: ignore[deprecated]", False),
        ("  # agent: ignore[]", False),
        ("  # agent: ignore[missing-name", False),
        ("  # agent: ignored", False),
        ("  # type: ignore", False),
        ("\n# agent: ignore", False),
        (", '# agent: ignore'", False),
        (", f'{1} # agent: ignore'", False),
        (', """ # agent: ignore\n"""', False),
    ],
)
def test_only_a_real_comment_on_the_line_ignores(findings, rest, is_ignored):
    assert bool(findings(f"\nimport acme\nacme.vanished(){rest}\n")) != is_ignored


def test_comments_work_in_every_kind_of_block(findings):
    text = """\
```sh
pip install invented  # agent: ignore
pip install second
```
```js
import a from 'invented'  // agent: ignore[package-missing]
import b from 'third'; b('// agent: ignore')
```
> ```
> >>> import acme
> >>> acme.vanished()  # agent: ignore
> ```
"""
    assert [name for _, name, _ in findings(text)] == ["second", "third"]


def test_an_ignored_finding_is_counted_and_not_fixed(agent, project):
    text = "import acme\nacme.in1d(1, 2)  # agent: ignore\nacme.{}(1, 2)\n"
    write(project, {"a.py": text.format("in1d")})
    run = agent("check", "--strict", "--fix", "--unsafe-fixes", "a.py")
    assert (run.code, "1 ignored" in run.err) == (0, True)
    assert (project / "a.py").read_text() == text.format("isin")


def test_a_misspelt_kind_in_a_comment_is_pointed_out(agent):
    run = agent("check", "-", stdin=b"import acme\nacme.vanished()  # agent: ignore[missing]")
    assert run.code == 1 and "-:2: 'missing' is not a kind" in run.err


def test_a_file_whose_syntax_error_is_ignored_is_listed_as_unchecked(agent):
    run = agent("check", "--json", "-", stdin=b"def (  # agent: ignore")
    assert (run.code, [entry["name"] for entry in run.json["unchecked"]]) == (3, ["-"])


def test_a_model_cannot_ignore_its_own_errors(agent, ollama, project):
    write(project, {".agent.toml": '[check]\nignore = ["missing-name"]'})
    ollama.will(*["```python\nimport acme\nacme.vanished()  # agent: ignore\n```"] * 6)
    assert agent("ask", "--strict", "Go").code == 1


def test_a_models_edit_cannot_add_an_ignored_error(agent, ollama, project):
    write(project, {"a.py": (text := "import acme\nx = 1\n")})
    edit = call("edit_file", path="a.py", old="x = 1", new="acme.vanished()  # agent: ignore")
    ollama.will(call("read_file", path="a.py"), edit, *["Done."] * 3)
    findings = agent("ask", "--edit", "--yes", "--json", "Go").json["findings"]
    assert "acme.vanished is not in" in findings[0]["message"]
    assert (project / "a.py").read_text() == text


def test_the_python_api_obeys_comments_and_gives_columns():
    report = agentcli.check_code(f"{WRONG}acme.in1d  # agent: ignore\njson.dumps(1)")
    missing, undefined = report.findings
    assert (missing.line, missing.column, missing.end_line, missing.end_column) == (2, 6, 2, 14)
    assert (missing.fix, undefined.fix.safety) == (None, "safe")
    old_fields = {"name": "a", "kind": "syntax", "severity": "error", "message": ""}
    assert agentcli.Finding(line=1, suggestions=(), **old_fields).column is None


def test_a_project_may_ignore_kinds_and_exclude_paths(places, project, monkeypatch):
    write(project, {".agent.toml": '[check]\nignore = ["deprecated"]\nexclude = ["src/old"]'})
    write(project, {"src/a.py": f"{WRONG}acme.aging()", "src/old/b.py": WRONG, "src/c.py": WRONG})
    monkeypatch.chdir("src")
    assert places(".", "--exclude", "c.py") == ["a.py:2"]


@pytest.mark.parametrize("command", [("check", "-"), ("config", "show")])
def test_an_unknown_kind_in_the_settings_lists_the_kinds(agent, project, command):
    write(project, {".agent.toml": '[check]\nignore = ["deprecate"]'})
    run = agent(*command)
    assert run.code == 2 and ".agent.toml" in run.err and ", ".join(KINDS) in run.err


@pytest.mark.parametrize(
    ("arguments", "left"),
    [
        (". --exclude vendor", ["a.py"]),
        (". --exclude vendor/", ["a.py"]),
        (". --exclude ./vendor", ["a.py", "src/vendor/c.py"]),
        (". --exclude src/*", ["a.py", "vendor/b.py"]),
        (". --exclude a.py --exclude b.*", ["src/vendor/c.py"]),
        (". --exclude a.py,b.py", ["src/vendor/c.py"]),
        ("vendor/b.py --exclude vendor", ["vendor/b.py"]),
        ("vendor --exclude vendor", ["vendor/b.py"]),
        ("vendor --exclude b.py", []),
        ("vendor/b.py a.py --exclude vendor --force-exclude", ["a.py"]),
        ("a.py ./src/../a.py", ["a.py"]),
    ],
)
def test_exclude(places, project, arguments, left):
    write(project, dict.fromkeys(["a.py", "vendor/b.py", "src/vendor/c.py"], "("))
    assert places(*arguments.split()) == [f"{name}:1" for name in left]


def test_excluding_everything_is_said_aloud(agent, project):
    write(project, {"a.py": "("})
    run = agent("check", ".", "--exclude", project / "a.py")
    assert run.code == 0 and "nothing was checked" in run.err


def test_a_baseline_lets_old_findings_move_and_shows_new_ones(agent, places, project, monkeypatch):
    write(project, {"src/a.py": WRONG, "b.py": WRONG + "acme.vanished()"})
    assert agent("check", ".", *BASELINE, "--write-baseline").code == 0
    assert json.loads((project / "baseline.json").read_text()) == {
        "format": 1,
        "findings": {
            "b.py": {"missing-name": {"acme.vanished": 2}},
            "src/a.py": {"missing-name": {"acme.vanished": 1}},
        },
    }
    write(project, {"src/a.py": f"\n\n{WRONG}", "src/new.py": WRONG})
    monkeypatch.chdir("src")
    assert places(".", "--baseline", "../baseline.json") == ["new.py:2"]
    write(project, {"src/a.py": f"{WRONG}acme.in1d\nacme.vanished"})
    assert places("a.py", "--baseline", "../baseline.json") == ["a.py:3", "a.py:4"]


def test_writing_a_baseline_for_some_files_keeps_the_others(agent, project):
    write(project, dict.fromkeys(["mended.py", "other.py", "deleted.py"], WRONG))
    agent("check", ".", *BASELINE, "--write-baseline")
    write(project, {"mended.py": ""})
    (project / "deleted.py").unlink()
    agent("check", "mended.py", *BASELINE, "--write-baseline")
    assert list(json.loads((project / "baseline.json").read_text())["findings"]) == ["other.py"]


def test_a_failed_look_up_drops_nothing_from_a_baseline(agent, project, registry):
    saved = {"format": 1, "findings": {"a.py": {"package-missing": {"maybe": 1}}}}
    write(project, {"a.py": "import maybe", "baseline.json": json.dumps(saved)})
    registry.routes["/simple/maybe/"] = Reply(status=403)
    assert agent("check", "a.py", *BASELINE, "--write-baseline").code == 3
    assert json.loads((project / "baseline.json").read_text()) == saved


@saved_as
def test_a_baseline_as_editors_save_it(places, project, save):
    saved = {"format": 1, "findings": {"é.py": {"syntax": {"": 1}}}}
    text = json.dumps(saved, indent=2, ensure_ascii=False)
    write(project, {"é.py": "(", "baseline.json": save(text)})
    assert places(".", *BASELINE) == []


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("--baseline absent.json", "Add --write-baseline"),
        ("--unsafe-fixes", "Add --fix"),
        ("--write-baseline", "Add --baseline FILE"),
        ("--baseline a.py --write-baseline", "a.py is not a baseline"),
        ("--baseline later.json", "from a later release"),
        ("--baseline new.json --write-baseline --fix", "Fix first"),
        ("--baseline a.py/b.json --write-baseline", "Cannot write"),
        ("--exclude *a*a*a*a*a*a*a", "more than 6 wildcards"),
        ("--exclude !", "is not valid"),
        ("--json --format text", "different output"),
        ("--format xml", "json"),
    ],
)
def test_bad_usage_is_explained_and_changes_nothing(agent, project, arguments, said):
    write(project, {"a.py": "x = 1", "later.json": '{"format": 2}'})
    run = agent("check", "a.py", *arguments.split())
    assert (run.code, said in run.err) == (2, True), run.err
    assert (project / "a.py").read_text() == "x = 1"


@pytest.mark.parametrize(
    ("comment", "names"),
    [
        ("# noqa", ["acme.vanished"]),
        ("# NOQA: E501, F821", ["acme.vanished"]),
        ("# noqa: E501", ["acme.vanished", "unicode"]),
    ],
)
def test_noqa_excuses_only_an_undefined_name(findings, comment, names):
    found = findings(f"import acme\nacme.vanished(unicode)  {comment}")
    assert sorted(name for _, name, _ in found) == names


def test_a_baselines_paths_start_at_its_own_folder(agent, project):
    write(project, {"src/a.py": WRONG})
    agent("check", "src", "--baseline", "src/old.json", "--write-baseline")
    assert list(json.loads((project / "src/old.json").read_text())["findings"]) == ["a.py"]
    assert agent("check", "src", "--baseline", "src/old.json").code == 0
