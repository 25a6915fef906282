import os

import pytest

from tests.support.files import write

WRONG = "import json\njson.dumpps(1)\n"


def test_github_counts_from_the_root_and_keeps_names_as_text(agent, project, monkeypatch):
    write(project, {"src/a,b%.py": WRONG})
    monkeypatch.chdir("src")
    run = agent("check", "--format", "github", ".")
    assert run.out.startswith("::error file=src/a%2Cb%25.py,line=2,endLine=2,col=6,")
    assert run.code == 1 and run.out.count("\n") == 1


def test_sarif_has_each_finding_with_its_rule_and_place(agent, project):
    write(project, {"a b.py": WRONG})
    [run] = agent("check", "--format", "sarif", ".").json["runs"]
    [result] = run["results"]
    place = result["locations"][0]["physicalLocation"]
    assert run["tool"]["driver"]["rules"] == [{"id": result["ruleId"]}]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("a%20b.py", 2)


def test_a_package_is_reported_on_its_line(agent, project, registry):
    registry.add_pypi("boats")
    write(project, {"requirements.txt": "boats\n\nno-boats==1\n"})
    run = agent("check-pkg", "--format", "github", "-r", "requirements.txt", "typed-boats")
    typed, listed = run.out.splitlines()
    assert typed.startswith("::error line=1") and run.code == 1
    assert listed.startswith("::error file=requirements.txt,line=3,")


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such names.")
@pytest.mark.parametrize("format", ["github", "sarif", "json", "text"])
@pytest.mark.parametrize("start", ["a\n", "a\r", "a\n  ", "a\u2028", "", "\x1b[0m", "##[error]"])
def test_a_files_name_is_never_a_command(agent, project, format, start):
    name = f"{start}::warning::forged"
    contents = {".py": WRONG, "2.py": "import os\nos.getcwd\njson", ".ipynb": "", ".zig": ""}
    write(project, {name + end: content for end, content in contents.items()})
    for arguments in (["-v", "--diff", "."], [f"{name}.absent.py"]):
        run = agent("check", "--format", format, *arguments)
        for line in (run.out + run.err).splitlines():
            assert not line.strip().startswith("::warning::") and "##[" not in line
    if format == "json":
        assert f"{name}.py" in {it["path"] for it in agent("check", "--json", ".").json["findings"]}


def test_a_file_that_was_not_checked_shows_in_each_format(agent, project):
    write(project, {"a.py": "", "b.ipynb": ""})
    run = agent("check", "--format", "github", ".")
    assert run.code == 3 and run.out.startswith("::warning file=b.ipynb,")
    [done] = agent("check", "--format", "sarif", ".").json["runs"][0]["invocations"]
    assert not done["executionSuccessful"]
    assert "b.ipynb" in done["toolExecutionNotifications"][0]["message"]["text"]


def test_paths_start_at_the_repository_and_not_at_our_settings(agent, project, monkeypatch):
    write(project, {"svc/.agent.toml": "", "svc/a.py": WRONG})
    monkeypatch.chdir("svc")
    assert agent("check", "--format", "github", ".").out.startswith("::error file=svc/a.py,")


def test_a_sarif_result_has_a_location_though_it_has_no_file(agent, registry):
    piped = agent("check", "--format", "sarif", "-", stdin=WRONG.encode())
    for run in (piped, agent("check-pkg", "--format", "sarif", "nope")):
        [result] = run.json["runs"][0]["results"]
        assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "no-file"
