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
