import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agentcli.base.errors import UsageError
from agentcli.project.files.gate import Gate
from agentcli.project.project import Project
from agentcli.registries.manifests.declared import pinned
from agentcli.registries.manifests.read import read_manifest
from agentcli.registries.spec import Ecosystem, PackageSpec
from tests.support.files import saved_as, write

BOATS = 'name = "boats"\nversion = "1.2.0"\n'
OWN = 'name = "own"\nversion = "1.0.0"\n'
NPM = {"version": "1.2.0", "resolved": "https://example.org/boats/-/boats-1.2.0.tgz"}
FILES = {  # Each has boats 1.2.0, and one package that is from no registry.
    "uv.lock": f'[[package]]\n{BOATS}source = {{ registry = "a" }}\n'
    f'[[package]]\n{OWN}source = {{ editable = "." }}\n',
    "poetry.lock": f'[[package]]\n{BOATS}[[package]]\n{OWN}[package.source]\ntype = "git"\n',
    "pylock.dev.toml": f'[[packages]]\n{BOATS}[[packages]]\n{OWN}vcs = {{ type = "git" }}\n',
    "Pipfile": '[packages]\nboats = "==1.2.0"\n[dev-packages]\nown = { path = "." }\n',
    "Pipfile.lock": '{"_meta": {"a": 1},\n"default": {"boats": {"version": "==1.2.0"}},\n'
    '"develop": {"own": {"git": "a"}}}',
    "setup.cfg": "[options]\ninstall_requires =\n  boats==1.2.0  # ours\n  own @ file:///a\n",
    "environment.yml": "dependencies:\n- python=3.12\n- pip:\n  - boats==1.2.0\n  - -e .\n",
    "package-lock.json": json.dumps(
        {"packages": {"": {}, "node_modules/boats": NPM, "node_modules/own": {"link": True}}}
    ),
    "npm-shrinkwrap.json": json.dumps(
        {"dependencies": {"own": {"version": "file:a", "dependencies": {"boats": NPM}}}}
    ),
    "pnpm-lock.yaml": "lockfileVersion: '9.0'\npackages:\n  boats@1.2.0: {}\n  own@file:a: {}\n",
    "v6/pnpm-lock.yaml": "packages:\n  /boats@1.2.0(oars@1.0.0): {}\n  file:a: {}\n",
    "yarn.lock": '# v1\n\n"old@npm:boats@^1":\n  version "1.2.0"\n'
    '\n"own@file:a":\n  version "1.0.0"\n',
    "v4/yarn.lock": '__metadata:\n  version: 8\n\n"boats@npm:^1, boats@npm:^1.1":\n'
    '  version: 1.2.0\n\n"boats@patch:boats@npm%3A^1#builtin":\n  version: 1.2.0\n\n'
    '"own@workspace:.":\n  version: 0.0.0-use.local\n',
    "bun.lock": '{"packages": {"boats": ["boats@1.2.0", "", {"a": ",}",}, "sha512-a"],\n'
    '"own": ["own@workspace:a"],},}',
    "Cargo.lock": f'[[package]]\n{BOATS}source = "registry+crates-index"\n[[package]]\n{OWN}',
}


@saved_as
@pytest.mark.parametrize("name", FILES)
def test_each_kind_gives_its_registry_s_packages(project, name, save):
    write(project, {name: save(FILES[name])})
    manifest = read_manifest(project / name, Gate(project))
    assert [(it.name, it.constraint.lstrip("=")) for it in manifest.wanted] == [("boats", "1.2.0")]
    assert manifest.skipped


def test_a_locked_version_that_does_not_exist_fails(agent, project, registry):
    write(project, FILES)
    registry.add_pypi("boats", "1.2.0")
    registry.add_npm("boats", "1.1.0")
    assert agent("check-pkg", "uv.lock", "Pipfile", "environment.yml").code == 0
    assert agent("check-pkg", "-r", "yarn.lock").code == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("package-lock.json", FILES["package-lock.json"]),
        ("uv.lock", f'[[package]]\n{BOATS}source = {{ registry = "https://example.org/a" }}'),
        (
            "poetry.lock",
            f'[[package]]\n{BOATS}source = {{type="legacy", url="http://example.org"}}',
        ),
    ],
)
def test_a_package_from_another_index_is_not_called_missing(agent, project, registry, name, text):
    write(project, {name: text})
    run = agent("check-pkg", "-r", name)
    assert run.code == 3 and "takes it from example.org" in run.out


@pytest.mark.parametrize(
    "root",
    [
        {"pnpm-workspace.yaml": "packages: [web]\ncatalogs:\n  old:\n    boats: ^1.2.0\n"},
        {"package.json": '{"workspaces": ["web"], "catalogs": {"old": {"boats": "^1.2.0"}}}'},
    ],
)
def test_a_workspace_has_its_members_dependencies_with_their_catalogs(project, root):
    write(project, root | {"web/package.json": '{"dependencies": {"boats": "catalog:old"}}'})
    spec = PackageSpec(Ecosystem.NPM, "boats")
    assert pinned(Project.open(project), spec).constraint == "^1.2.0"


def test_of_several_locked_versions_the_project_s_own_counts(project):
    lock = "packages:\n  boats@0.9.0: {}\n  boats@1.2.0: {}\n  boats@2.0.0: {}\n"
    write(project, {"pnpm-lock.yaml": lock, "package.json": '{"dependencies": {"boats": "^1"}}'})
    assert pinned(Project.open(project), PackageSpec(Ecosystem.NPM, "boats")).constraint == "1.2.0"


def test_deep_yaml_is_refused(agent, project):
    write(project, {"pnpm-lock.yaml": "a: " + "[" * 100_000})
    assert agent("check-pkg", "-r", "pnpm-lock.yaml").code == 2


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(list(FILES)), st.data())
def test_a_damaged_file_is_read_or_refused(project, name, data):
    start, text = data.draw(st.integers(0, len(FILES[name]))), FILES[name]
    write(project, {name: text[:start] + text[start + data.draw(st.integers(1, 20)) :]})
    try:
        assert len(read_manifest(project / name, Gate(project)).wanted) <= 3
    except UsageError as error:
        assert error.hint
