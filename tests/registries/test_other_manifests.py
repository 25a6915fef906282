"""Dependencies outside a manifest's usual tables are read or mentioned, and never passed over."""

import json

import pytest

from tests.support.files import write


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pixi.toml", '[project]\nname = "app"\n[pypi-dependencies]\nacme = "*"'),
        ("composer.json", '{"require": {"acme/kit": "1"}}'),
    ],
)
def test_another_tools_manifest_is_refused(agent, registry, project, name, text):
    write(project, {name: text})
    run = agent("check-pkg", "-r", name)
    assert run.code == 2 and "not a kind of file that we can read" in run.err


def test_another_tools_dependencies_in_pyproject_are_mentioned(agent, registry, project):
    text = '[tool.hatch.envs.test]\ndependencies = ["acme"]\n[tool.ruff]\nline-length = 80'
    write(project, {"pyproject.toml": text})
    said = agent("check-pkg", "-r", "pyproject.toml").err
    assert "Skipped tool.hatch" in said and "ruff" not in said


def test_overrides_are_read(agent, registry, project):
    document = {
        "overrides": {
            "a": "1.0.0",
            "parent": {"b@>1": "2", "c": {".": "3", "d": "npm:@real/d@4"}},
            "same": "$same",
        },
        "resolutions": {"**/parent/@scope/e": "5", "//": "a comment"},
        "pnpm": {"overrides": {"parent@1>f@>=2": "6", "gone": "-"}},
    }
    write(project, {"package.json": json.dumps(document)})
    verdicts = agent("check-pkg", "--json", "-r", "package.json").json
    assert {verdict["name"]: verdict["constraint"] for verdict in verdicts} == {
        "a": "1.0.0",
        "b": "2",
        "c": "3",
        "@real/d": "4",
        "@scope/e": "5",
        "f": "6",
    }
