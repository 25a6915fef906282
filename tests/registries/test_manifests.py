import json

import pytest

from tests.support.files import saved_as, write

REQUIREMENTS = """\
# Made by pip-compile; café
Alpha[extra]>=1.0 ; python_version >= "3.8"  # via beta
beta==2.0 \\
    --hash=sha256:aa \\
    --hash=sha256:bb
-r nested/more.txt
-c constraints.txt
-e .
git+https://me:hunter2@example.org/repo.git#egg=delta
epsilon @ https://example.org/epsilon.whl
./wheels/zeta-1.0-py3-none-any.whl
--prefer-binary
"""
PYPROJECT = """\
[project]
name = "My_App"
dependencies = ["alpha>=1", "local-one", "pinned @ git+https://example.org/p"]
optional-dependencies.all = ["my-app[cli]", "beta"]
[dependency-groups]
dev = ["gamma", {include-group = "lint"}]
[build-system]
requires = ["builder"]
[tool.uv.sources]
local_one = {path = "../one"}
[tool.poetry.group.test.dependencies]
python = "^3.11"
caret = "^0.2.3"
tilde = {version = "~1.2", optional = true}
exact = "1.4"
any = "*"
cloned = {git = "https://example.org/c"}
"""
CARGO = """\
[package]
name = "app"
[dependencies]
serde = { workspace = true }
renamed = { package = "real-name", version = "0.3" }
sibling = { path = "../sibling", version = "1" }
corp = { version = "1", registry = "corp" }
[target.'cfg(unix)'.dev-dependencies]
nix = ">=0.20, <0.30"
"""


@pytest.fixture
def read(agent, registry, project):
    """What a manifest asks for, and what was skipped."""

    def run(files):
        write(project, files)
        run = agent("check-pkg", "--json", "-r", next(iter(files)))
        assert "hunter2" not in run.err
        skipped = [line.split()[2].rstrip(":") for line in run.err.splitlines()]
        return [each["name"] + (each["constraint"] or "") for each in run.json], skipped

    return run


@saved_as
def test_requirements(read, save):
    more = save("gamma\n--requirement=../requirements.txt\n")
    wanted, skipped = read({"requirements.txt": save(REQUIREMENTS), "nested/more.txt": more})
    assert wanted == ["Alpha>=1.0", "beta==2.0", "gamma"]
    assert len(skipped) == 5


@saved_as
def test_pyproject(read, save):
    wanted, skipped = read({"pyproject.toml": save(PYPROJECT)})
    assert wanted[:4] == ["alpha>=1", "beta", "gamma", "builder"]
    assert wanted[4:] == ["caret<0.3,>=0.2.3", "tilde<1.3,>=1.2", "exact==1.4", "any"]
    assert skipped == ["local-one", "pinned", "my-app", "cloned"]


@saved_as
def test_package_json(read, save):
    document = {
        "workspaces": ["packages/*"],
        "dependencies": {"a": "^1.2", "b": "npm:@real/b@2", "member": "*", "c": "user/repo"},
        "devDependencies": {"d": "latest", "e": "workspace:*", "f": "file:../f"},
    }
    files = {
        "package.json": save(json.dumps(document, indent=2)),
        "packages/m/package.json": '{"name": "member"}',
    }
    assert read(files) == (["a^1.2", "@real/b2", "d"], ["member", "c", "e", "f"])


@saved_as
def test_cargo_toml(read, save):
    files = {"app/Cargo.toml": save(CARGO), "Cargo.toml": '[workspace.dependencies]\nserde = "1"'}
    assert read(files) == (["serde1", "real-name0.3", "nix>=0.20, <0.30"], ["sibling", "corp"])


def test_files_given_as_names_are_read_as_a_hook_gives_them(agent, registry, project):
    write(project, {"a.txt": "one", "b.in": "two"})
    run = agent("check-pkg", "--json", "-r", "a.txt", "b.in")
    assert [each["name"] for each in run.json] == ["one", "two"]


@pytest.mark.parametrize(
    "name", ["requirements.txt", "pyproject.toml", "package.json", "Cargo.toml"]
)
def test_an_empty_file_is_fine_but_noted(agent, registry, project, name):
    write(project, {name: "{}" if name.endswith("json") else ""})
    run = agent("check-pkg", "--json", "-r", name)
    assert (run.code, run.json) == (0, [])
    assert f"{name}: no dependencies" in run.err


@pytest.mark.parametrize("name", ["requirements.txt", "Cargo.toml", "package.json", "a/b.TXT"])
def test_an_absent_file_is_not_a_package(agent, registry, name):
    run = agent("check-pkg", name)
    assert (run.code, registry.requests) == (2, [])
    assert f"no file {name}" in run.err


def test_a_requirement_repeats_only_if_its_verdict_may_differ(agent, registry, project):
    files = {
        "a.txt": "one\ntwo",
        "sub/b.txt": "one\ntwo>=2",
        "pyproject.toml": '[project]\ndependencies = ["one"]',
        **{f"{it}/package.json": '{"dependencies": {"@acme/kit": "1"}}' for it in "xyz"},
    }
    write(project, files | {"z/.npmrc": f"@acme:registry={registry.url}/other"})
    names = [each["name"] for each in agent("check-pkg", "--json", *files).json]
    assert names == ["one", "two", "two", "@acme/kit", "@acme/kit"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"r.txt": "fine\n\nnot a name"}, "r.txt:3"),
        ({"r.txt": "-r absent.txt"}, "absent.txt"),
        ({"r.txt": "--requirment more.txt"}, "--requirment"),
        ({f"{n}.txt": f"-r {n + 1}.txt" for n in range(30)}, "deep"),
        ({"r.txt": "\n".join(f"p{n}" for n in range(5001))}, "5,000"),
        ({"pyproject.toml": "[project]\ndependencies = 'one'"}, "dependencies"),
        ({"pyproject.toml": "[project"}, "TOML"),
        ({"package.json": "[]"}, "object"),
        ({"package.json": "[" * 100_000}, "nested too deeply"),
        ({"package.json": '{"dependencies": {"a": ">>1"}}'}, ">>1"),
        ({"Gemfile.lock": ""}, "pyproject.toml"),
    ],
)
def test_a_bad_file_names_its_fault(agent, registry, project, files, cause):
    write(project, files)
    run = agent("check-pkg", "-r", next(iter(files)))
    assert (run.code, registry.requests) == (2, [])
    assert cause in run.err


@pytest.mark.parametrize("password", ["hun/ter2", "hun@x/ter2", "hun?ter2"])
@pytest.mark.parametrize("form", ["foo @ URL/a.whl", "-e git+URL/r.git@v1", "two words URL", "URL"])
def test_a_password_is_never_shown(agent, registry, project, password, form):
    line = form.replace("URL", f"https://bob:{password}@127.0.0.1")
    write(project, {"r.txt": line})
    for arguments in (["-r", "r.txt"], ["--", line], ["-l", "js", "--", line], [f"a{line}/r.txt"]):
        run = agent("check-pkg", *arguments)
        assert run.err
        assert not any(part in run.out + run.err for part in ("bob", "hun", "ter2"))


@pytest.mark.parametrize(
    ("allowed", "version"),
    [("^2.0 || ^3.0", "2.5"), ("^2 | ^1", "2.5"), ("^9 || *", "4.0"), ("^5 || ^6", None)],
)
def test_any_of_poetry_s_alternatives_will_do(registry, verdict, project, allowed, version):
    registry.add_pypi("acme", "1.0", "2.5", "4.0")
    write(project, {"pyproject.toml": f'[tool.poetry.dependencies]\nacme = "{allowed}"'})
    found = verdict("-r", "pyproject.toml")
    assert (found["version"], found["exit"]) == (version, 0 if version else 1)


@pytest.mark.parametrize("source", ['path = "../x"', 'git = "../x.git"', 'url = "file:///x.whl"'])
def test_poetry_s_sources_apply_to_the_standard_table(read, source):
    text = f'[project]\ndependencies = ["X>=1", "y"]\n[tool.poetry.dependencies]\nX = {{{source}}}'
    assert read({"pyproject.toml": text}) == (["y"], ["X"])


@pytest.mark.parametrize("pattern", ["packages/**", "./packages/**/*", "**"])
def test_workspace_members_at_any_depth(read, pattern):
    document = {"workspaces": [pattern], "dependencies": {"deep": "*", "vendored": "1"}}
    files = {
        "package.json": json.dumps(document),
        "packages/a/b/c/package.json": '{"name": "deep"}',
        "packages/a/node_modules/vendored/package.json": '{"name": "vendored"}',
        "packages/template/package.json": "{{ not JSON }}",
    }
    assert read(files) == (["vendored1"], ["deep"])


@pytest.mark.parametrize("place", ["Cargo.toml", "app/Cargo.toml"])
def test_a_patched_crate_is_skipped(read, place):
    files = {place: '[dependencies]\na = "1"\nb = { package = "c" }\nd = "1"\n'}
    patch = '[workspace]\n[patch.any]\na = { path = "a" }\nc2 = { git = "g", package = "c" }'
    files["Cargo.toml"] = files.get("Cargo.toml", "") + patch
    assert read(files) == (["d1"], ["a", "b"])


@pytest.mark.parametrize("version", ["latest", "", "catalog:", "catalog:old", "npm:buffer"])
def test_package_json_means_the_registry_s_package(registry, verdict, project, version):
    registry.add_npm("buffer")
    write(project, {"package.json": json.dumps({"dependencies": {"buffer": version}})})
    assert verdict("-r", "package.json")["status"] == "ok"


@pytest.mark.parametrize("text", ["tool = 1", "tool.uv = 'workspace'", "tool = ['workspace']", "["])
def test_a_stray_pyproject_above_is_ignored(read, text):
    files = {"app/pyproject.toml": '[project]\ndependencies = ["a"]', "pyproject.toml": text}
    assert read(files) == (["a"], [])
