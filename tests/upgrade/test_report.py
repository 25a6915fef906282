"""What `agent upgrade` reports."""

import pytest

from tests.support.environments import install, publish
from tests.support.files import saved_as, write
from tests.support.server import Reply
from tests.upgrade.conftest import OLD, release


@pytest.mark.parametrize(
    ("code", "kind", "severity"),
    [
        ("acme.gone(1)", "missing-name", "error"),
        ("acme.load('a', squeeze=True)", "unknown-keyword", "error"),
        ("acme.draw(1, 'blue')", "changed-binding", "error"),
        ("acme.Table().merge(1, 'right')", "argument-count", "error"),
        ("acme.Table.merge(acme.Table(), 1, 'right')", "argument-count", "error"),
        ("acme.total([1])", "changed-default", "warning"),
        ("acme.later(1)", "deprecated", "warning"),
        ("def f(table): return table.iteritems()", "missing-name", "warning"),
    ],
)
def test_each_kind_of_change_is_found(upgrade, code, kind, severity):
    run = upgrade(code, "--json")
    assert [(each["kind"], each["severity"]) for each in run.json["findings"]] == [(kind, severity)]
    assert run.code == (severity == "error")
    assert upgrade(code, "--strict").code == 1


@pytest.mark.parametrize(
    "code",
    [
        "acme.draw(1, colour='blue')",
        "acme.smooth([1], 5)",  # Only the parameter's name has changed.
        "acme.total([1], 0); acme.total([1], **dict(axis=0))",
        "acme.never_there(); undefined_name",  # It is as wrong as before.
        "try: acme.gone(1)\nexcept AttributeError: pass",
        "acme.gone(1)  # agent: ignore",
    ],
)
def test_what_the_move_does_not_change_is_not_reported(upgrade, code):
    run = upgrade(code, "--json")
    assert (run.code, run.json["findings"], run.json["complete"]) == (0, [], True)
    assert run.json["packages"][0]["status"] == "unproven"


def test_findings_are_grouped_by_cause_in_the_librarys_words(upgrade):
    run = upgrade("acme.LOWEST\nacme.gone(1)\nacme.LOWEST\ndef f(x): x.unseen()")
    assert run.out.startswith("acme 1.0 → 2.0  needs work")
    assert run.out.count("`LOWEST` was removed") == 1
    assert "  a.py:2  acme.LOWEST\n  a.py:4  acme.LOWEST\n" in run.out
    assert "1 name could not be checked" in run.err and "--fix can mend 2" in run.err


@saved_as
def test_with_no_name_every_outdated_dependency_gets_a_row(agent, project, site, registry, save):
    publish(registry, "calm", {v: release("calm", v, "def f(): ...") for v in ("1.0", "3.0")})
    publish(registry, "fresh", {"1.0": release("fresh", "1.0", "")})
    write(project, {"requirements.txt": save("acme\ncalm==1.0\nfresh==1.0\n")})
    write(project, {"a.py": "import acme, calm\ncalm.f(); acme.LOWEST\n"})
    run = agent("upgrade")
    assert [line.split()[:5] for line in run.out.splitlines()] == [
        ["acme", "1.0", "→", "2.0", "mendable"],
        ["calm", "1.0", "→", "3.0", "unproven"],
    ]


def test_one_dependency_that_cannot_be_looked_up_leaves_the_others(agent, project, registry):
    registry.routes["/simple/closed/"] = Reply({}, 403)
    write(project, {"setup.py": "needs = ['acme', 'closed']\nsetup(install_requires=needs)"})
    run = agent("upgrade", "--json")
    assert (run.code, run.json["complete"], len(run.json["packages"])) == (3, False, 1)


def test_a_package_that_the_new_version_requires_moves_too(agent, project, site, registry):
    install(site, "app", "1.0", {"app.py": ""})
    releases = {"1.0": release("app", "1.0", ""), "2.0": release("app", "2.0", "", "acme>=2")}
    publish(registry, "app", releases)
    write(project, {"a.py": "import acme\nacme.gone(1)\n"})
    run = agent("upgrade", "app", "--json")
    assert [(each["name"], each["needed_by"]) for each in run.json["packages"]] == [
        ("app", None),
        ("acme", "app"),
    ]
    assert run.code == 1


def test_the_start_is_the_given_then_the_locked_then_the_installed_version(
    upgrade, project, registry
):
    publish(registry, "acme", {v: release("acme", v, "") for v in ("0.8", "0.9", "1.0", "2.0")})
    assert upgrade("", "--json").json["packages"][0]["from"] == "1.0"
    write(project, {"uv.lock": '[[package]]\nname = "acme"\nversion = "0.9"\n'})
    assert upgrade("", "--json").json["packages"][0]["from"] == "0.9"
    assert upgrade("", "--json", "--from", "acme==0.8").json["packages"][0]["from"] == "0.8"


def test_python_itself_can_be_upgraded(agent, project):
    write(project, {"a.py": "import cgi\nimport json\n"})
    [finding] = agent("upgrade", "python==3.13", "--json").json["findings"]
    assert (finding["name"], finding["kind"]) == ("cgi", "missing-module")


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["acme==9"], 1, "The latest is 2.0"),
        (["acme", "--from", "acme==0.1"], 1, "There is no acme==0.1"),
        (["nowhere"], 1, "There is no nowhere"),
        ([], 2, "No manifest"),
        (["acme", "--from", "other==1"], 2, "not upgraded"),
        (["acme", "--unsafe-fixes"], 2, "--fix"),
        (["python"], 2, "python==VERSION"),
        (["acme", "--test", "pytest"], 3, "--yes"),
        (["acme==1.0"], 0, "at 1.0 already"),
    ],
)
def test_what_cannot_be_done_is_said(agent, project, arguments, code, words):
    write(project, {"a.py": "import acme"})
    run = agent("upgrade", *arguments)
    assert run.code == code and words in run.err + run.out


def test_an_index_that_fails_is_no_verdict(upgrade, registry):
    registry.routes["/simple/acme/"] = Reply({}, 403)
    assert upgrade("acme.gone(1)").code == 3


def test_a_file_that_does_not_parse_makes_the_report_incomplete(upgrade):
    run = upgrade("print 'old'")
    assert run.code == 3 and "a.py is not checked" in run.err


@pytest.mark.parametrize(("body", "is_lost"), [("options", True), ("options['colour']", False)])
def test_a_keyword_that_kwargs_swallows_is_reported_if_nothing_reads_it(
    upgrade, registry, body, is_lost
):
    new = f"def draw(x, **options): return {body}"
    publish(registry, "acme", {"1.0": {"acme.py": OLD}, "2.0": {"acme.py": new}})
    run = upgrade("acme.draw(1, colour='blue')", "-v")
    assert (run.code, "[lost-in-upgrade]" in run.out) == (int(is_lost), is_lost)
