from datetime import date, timedelta

import pytest

from tests.support.environments import make_venv
from tests.support.files import write
from tests.support.registry import crate_lines
from tests.support.server import Reply


def test_a_healthy_package_with_its_facts(agent, registry, verdict):
    links = {"Source": "https://example.org/src"}
    registry.add_pypi("acme-lib", "1.0", "2.0", "3.0rc1", license="MIT", project_urls=links)
    expected = {
        "name": "Acme_Lib",
        "ecosystem": "pypi",
        "status": "ok",
        "exists": True,
        "version": "2.0",
        "released": "2019-05-01",
        "installed": None,
        "summary": "About acme-lib",
        "license": "MIT",
        "requires": "Python >=3.9",
        "links": links,
        "warnings": [],
        "suggestions": [],
        "exit": 0,
    }
    assert verdict("Acme_Lib").items() >= expected.items()
    shown = agent("check-pkg", "acme-lib").out
    assert all(it in shown for it in ("ok", "acme-lib 2.0", "MIT", "2019-05-01", "example.org/src"))


@pytest.mark.parametrize(
    ("typed", "version"),
    [
        (["acme[extra]>=1,<2"], "1.5"),
        (["acme == 1.0 ; python_version > '3'"], "1.0"),
        (["acme@1.0"], "1.0"),
        (["pkg:pypi/acme@1.5"], "1.5"),
        (["@acme/kit@1"], "1.2.0"),
        (["pkg:npm/%40acme/kit"], "2.0.0"),
        (["-l", "TypeScript", "@acme/kit@next"], "3.0.0-beta.1"),
        (["-l", "rust", "acme-rs@0.1"], "0.1.3"),
        (["pkg:cargo/acme_rs@0.1.0"], "0.1.0"),
    ],
)
def test_names_as_people_type_them(registry, verdict, typed, version):
    registry.add_pypi("acme", "1.0", "1.5", "2.0")
    registry.add_npm("@acme/kit", "1.2.0", "3.0.0-beta.1", "2.0.0", tags={"next": "3.0.0-beta.1"})
    registry.routes["/crates/ac/me/acme_rs"] = Reply(
        crate_lines("acme_rs", "0.2.0", "0.1.0", "0.1.3")
    )
    found = verdict(*typed)
    assert (found["status"], found["version"]) == ("ok", version)


@pytest.mark.parametrize("name", ["a/../b", "two words", "a?b=1", "%2e", "ünï", "x" * 2000, ""])
@pytest.mark.parametrize("language", ["python", "javascript", "rust"])
def test_a_malformed_name_stops_everything_before_any_request(agent, registry, name, language):
    run = agent("check-pkg", "-l", language, "fine", name)
    assert (run.code, run.out, registry.requests) == (2, "", [])


def test_nothing_to_check_is_bad_usage(agent):
    assert agent("check-pkg").code == 2


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (["reqeusts"], "requests"),
        (["dateutil-python"], "python-dateutil"),
        (["fastapi-sdk"], "fastapi"),
        (["cv2"], "opencv-python"),
        (["PIL"], "pillow"),
        (["-l", "js", "Express"], "express"),
    ],
)
def test_a_missing_name_gets_a_suggestion(registry, verdict, typed, meant):
    found = verdict(*typed)
    assert (found["status"], found["exists"], found["exit"]) == ("missing", False, 1)
    assert found["suggestions"][0] == meant


def test_a_range_that_nothing_satisfies(registry, verdict):
    registry.add_pypi("acme", "1.0")
    found = verdict("acme>=2")
    assert (found["status"], found["exists"], found["exit"]) == ("missing", True, 1)
    assert found["warnings"][0]["message"] == "No release satisfies >=2; the latest is 1.0."


@pytest.mark.parametrize(
    ("name", "options", "code"),
    [
        ("acme", {"yanked": {"1.0": "broken"}}, "yanked"),
        ("acme", {"status": "archived"}, "archived"),
        ("acme", {"status": "deprecated"}, "deprecated"),
        ("acme", {"classifiers": ["Development Status :: 7 - Inactive"]}, "inactive"),
        ("acme", {"vulnerabilities": [{"id": "PYSEC-1", "fixed_in": ["1.1"]}]}, "vulnerable"),
        ("acme-new", {"date": f"{date.today() - timedelta(3)}T00:00:00Z"}, "new"),
        ("acme-shell", {"size": 900}, "empty"),
        ("reqeusts", {}, "near-miss"),
        ("sklearn", {}, "import-name"),
    ],
)
def test_a_warning_fails_only_with_strict(registry, verdict, name, options, code):
    registry.add_pypi(name, **options)
    found = verdict(name)
    assert (found["status"], found["codes"], found["exit"]) == ("warning", [code], 0)
    assert verdict(name, "--strict")["exit"] == 1


def test_a_yanked_release_is_passed_over_unless_pinned(registry, verdict):
    registry.add_pypi("acme", "1.0", "1.1", yanked={"1.1": True})
    assert verdict("acme")["version"] == verdict("acme>=1")["version"] == "1.0"
    assert verdict("acme==1.1")["codes"] == ["yanked"]


def test_a_long_lived_package_is_no_imitation(registry, verdict):
    registry.add_pypi("grequests", *(f"0.{minor}" for minor in range(12)))
    assert verdict("grequests")["status"] == "ok"


def test_the_latest_release_s_vulnerabilities_are_not_an_older_one_s(registry, verdict):
    registry.add_pypi("acme", "1.0", "2.0", vulnerabilities=[{"id": "PYSEC-1"}])
    assert verdict("acme==1.0")["status"] == "ok"


def test_npm_deprecation(registry, verdict):
    registry.add_npm("old-kit", deprecated="use new-kit")
    assert "use new-kit" in verdict("pkg:npm/old-kit")["warnings"][0]["message"]


def test_quarantined_and_placeholder_packages_are_unsafe(agent, registry):
    registry.add_pypi("evil", status="quarantined")
    registry.add_npm("held", "0.0.1-security.0")
    run = agent("check-pkg", "--json", "evil", "pkg:npm/held", "pkg:npm/held@2.0.0")
    assert (run.code, {each["status"] for each in run.json}) == (1, {"unsafe"})


def test_a_name_with_nothing_to_install_is_missing(registry, verdict):
    registry.routes["/simple/hollow/"] = Reply({"files": []})
    registry.routes["/npm/gone"] = Reply({"name": "gone", "time": {"unpublished": {}}})
    assert verdict("hollow").items() >= {"status": "missing", "codes": ["empty"]}.items()
    assert verdict("pkg:npm/gone")["codes"] == ["unpublished"]


@pytest.mark.parametrize(
    "typed",
    [["json"], ["Tkinter"], ["os.path"], ["-l", "js", "fs"], ["node:test"], ["-l", "rust", "std"]],
)
def test_the_standard_library(registry, verdict, typed):
    found = verdict(*typed)
    assert (found["status"], found["exit"], registry.requests) == ("stdlib", 0, [])
    assert verdict(*typed, "--strict")["exit"] == 1


def test_a_versioned_backport_is_a_package(registry, verdict):
    registry.add_npm("buffer", "6.0.3")
    assert verdict("-l", "js", "buffer@^6")["status"] == "ok"


def test_installed_versions(registry, verdict, project):
    registry.add_pypi("pytest")
    files = {
        "node_modules/@acme/kit/package.json": '{"version": "0.9.0"}',
        "Cargo.lock": '[[package]]\nname = "acme_rs"\nversion = "0.1.1"',
    }
    write(project, files)
    assert verdict("pytest")["installed"] == pytest.__version__
    assert verdict("@acme/kit")["installed"] == "0.9.0"
    assert verdict("pkg:cargo/acme-rs")["installed"] == "0.1.1"


def test_many_names_keep_their_order_and_a_finding_wins_over_unknown(agent, registry):
    names = [f"acme-{number}" for number in range(50)]
    for name in names[2:]:
        registry.add_pypi(name)
    registry.routes["/simple/acme-1/"] = Reply(status=503)
    run = agent("check-pkg", *names, "acme-7")
    assert [line.split()[2] for line in run.out.splitlines() if line[0] != " "] == names
    assert (run.code, run.err) == (1, "50 packages: 48 ok, 1 unknown, 1 missing\n")
    assert "acme-7" not in agent("check-pkg", "-q", *names).out


def test_a_publisher_s_text_cannot_drive_the_terminal(agent, registry):
    registry.add_pypi("acme", summary="[red]hi\x1b[2J\n✓ ok other", yanked={"1.0": "\x1b]0;x\x07"})
    out = agent("check-pkg", "acme").out
    assert "\x1b" not in out
    assert "[red]hi ✓ ok other" in out


def test_the_tool_gives_the_same_verdict(registry, use_tool):
    result = use_tool("check_package", name="reqeusts")["result"]
    assert "does not exist" in result
    assert "Did you mean requests" in result


@pytest.mark.parametrize("typed", ["acme", "acme>=1"])
@pytest.mark.parametrize(
    ("requires", "version"),
    [
        *((it, "1.0") for it in (">=3.12", ">= 3.12.1", "<3.11", ">=3.8,!=3.11.*", "~=3.12")),
        *((it, "2.0") for it in (">=3.11", ">=3.11.1,<4", ">3.11", ">=3", "three", "", None)),
    ],
)
def test_the_release_fits_the_user_s_python(registry, verdict, tmp_path, typed, requires, version):
    make_venv(tmp_path / "env", "3.11")
    registry.add_pypi("acme", "0.9", "1.0", "1.1rc1", "2.0", requires={"2.0": requires})
    found = verdict(typed, "--python", tmp_path / "env")
    assert (found["status"], found["version"], found["latest"]) == ("ok", version, "2.0")


@pytest.mark.parametrize("typed", ["acme>=2", "acme==2.0", "modern"])
def test_no_fitting_release_runs_on_the_user_s_python(registry, verdict, site, typed):
    registry.add_pypi("acme", "1.0", "2.0", requires={"2.0": ">=3.13"})
    registry.add_pypi("modern", "2.0", requires={"2.0": ">=3.13"})
    found = verdict(typed)
    assert (found["version"], found["codes"], found["exit"]) == ("2.0", ["requires-python"], 0)
