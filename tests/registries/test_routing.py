import base64
import os

import pytest

from agentcli.registries.index import basic, public_index
from agentcli.registries.spec import Ecosystem
from tests.support.files import saved_as, write
from tests.support.registry import npm_document, pypi_pages
from tests.support.server import Reply

PAGE = b"""<html><body>
<a href="../../f/acme_secret-1.0-py3-none-any.whl#sha256=ab" data-requires-python="&gt;=3.8">x</a>
<a href="../../f/acme-secret-1.1.tar.gz" data-yanked="">x</a></body></html>"""
PYTHON_SET_UPS = {
    "PIP_INDEX_URL": {"PIP_INDEX_URL": "URL"},
    "PIP_EXTRA_INDEX_URL": {"PIP_EXTRA_INDEX_URL": "URL"},
    "UV_DEFAULT_INDEX": {"UV_DEFAULT_INDEX": "URL"},
    "UV_INDEX": {"UV_INDEX": "corp=URL"},
    "pip.conf": {"PIP_CONFIG_FILE": "pip.conf", "pip.conf": "[global]\nindex_url = URL"},
    "uv.toml": {"uv.toml": '[[index]]\nurl = "URL"\ndefault = true'},
    "uv pin": {
        "pyproject.toml": '[[tool.uv.index]]\nname = "corp"\nurl = "URL"\nexplicit = true\n'
        '[tool.uv.sources]\nAcme_Secret = {index = "corp"}'
    },
    "poetry pin": {
        "pyproject.toml": '[[tool.poetry.source]]\nname = "corp"\nurl = "URL"\n'
        'priority = "explicit"\n[tool.poetry.dependencies]\nacme-secret = {source = "corp"}'
    },
}


@pytest.fixture
def private(server, public):
    """An index that serves only HTML, beside public services that must hear nothing."""
    server.routes["/simple/acme-secret/"] = Reply(PAGE, headers={"Content-Type": "text/html"})
    server.routes["/npm/@acme%2fkit"] = Reply(npm_document("@acme/kit"))
    yield server
    outside = [call.request for call in public.calls if call.request.url.host != "127.0.0.1"]
    assert not [it for it in outside if b"acme" in it.content or "acme" in str(it.url)]


@pytest.fixture(params=PYTHON_SET_UPS)
def route_to(request, project, monkeypatch):
    def set_up(url):
        for name, value in PYTHON_SET_UPS[request.param].items():
            if name.isupper():
                monkeypatch.setenv(name, value.replace("URL", url))
            else:
                write(project, {name: value.replace("URL", url)})

    return set_up


def sent(server):
    return {request.headers["Authorization"] for request in server.requests}


def test_a_private_name_stays_private(private, route_to, verdict):
    route_to(private.url.replace("//", "//me:p%40ss@") + "/simple/")
    found = verdict("acme-secret")
    assert (found["status"], found["version"], found["url"]) == ("ok", "1.0", None)
    remarks = ["unchecked", *(["extra-index"] if "PIP_EXTRA_INDEX_URL" in os.environ else [])]
    assert (found["codes"], sent(private)) == (remarks, {basic("me", "p@ss")})
    assert verdict("acme-secret==9")["status"] == "missing"


def test_a_refusal_is_unknown_and_shows_no_password(agent, private, route_to):
    route_to(private.url.replace("//", "//me:hunter2@") + "/simple")
    private.routes["/simple/acme-secret/"] = Reply(status=401)
    run = agent("check-pkg", "-v", "acme-secret")
    assert (run.code, "credentials" in run.out) == (3, True)
    assert "hunter2" not in run.out + run.err


@pytest.mark.parametrize("url", ["me:hunter2@host/simple", "https://me:hun/ter2@host:x/simple"])
def test_a_malformed_address_shows_no_password(agent, public, route_to, url):
    route_to(url)
    run = agent("check-pkg", "--json", "acme-secret")
    assert run.code == 2
    assert "ter2" not in run.out + run.err


def test_a_name_that_an_extra_index_lacks_goes_on_to_the_default(
    private, public, verdict, monkeypatch
):
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"{private.url}/simple")
    page = pypi_pages("open")["/simple/open/"]
    public.get(f"{public_index(Ecosystem.PYPI).url}/open/").respond(json=page)
    public.get().respond(404)
    assert verdict("open")["status"] == "ok"


def test_a_folder_as_an_index(public, verdict, project, monkeypatch):
    write(project, {"wheels/acme-secret/index.html": PAGE})
    monkeypatch.setenv("PIP_INDEX_URL", (project / "wheels").as_uri())
    assert verdict("--offline", "acme-secret")["version"] == "1.0"
    assert verdict("other")["status"] == "missing"


def test_a_requirements_file_names_its_own_index(private, verdict, project, monkeypatch):
    monkeypatch.setenv("TOKEN", "t0k")
    address = private.url.replace("//", "//me:${TOKEN}@")
    write(project, {"requirements.txt": f"acme-secret\n--index-url={address}/simple"})
    assert verdict("-r", "requirements.txt")["status"] == "ok"
    assert sent(private) == {basic("me", "t0k")}


@pytest.mark.parametrize("source", ["netrc", "uv"])
def test_credentials_kept_apart_from_the_address(private, verdict, tmp_path, monkeypatch, source):
    monkeypatch.setenv("UV_INDEX", f"my-corp={private.url}/simple")
    if source == "netrc":
        write(tmp_path, {"user/.netrc": "machine 127.0.0.1 login me password pw"})
    else:
        monkeypatch.setenv("UV_INDEX_MY_CORP_USERNAME", "me")
        monkeypatch.setenv("UV_INDEX_MY_CORP_PASSWORD", "pw")
    assert (verdict("acme-secret")["status"], sent(private)) == ("ok", {basic("me", "pw")})


@saved_as
def test_an_npm_scope_with_its_token(private, verdict, project, monkeypatch, settings, save):
    settings('[packages]\nnpm_registry = "http://127.0.0.1:1"')
    monkeypatch.setenv("NPM_TOKEN", "t0k")
    place = private.url.removeprefix("http:")
    text = f"; ours\n@acme:registry = {private.url}/npm/\n{place}/:_authToken=${{NPM_TOKEN}}\n"
    write(project, {".npmrc": save(text)})
    assert (verdict("@acme/kit")["status"], sent(private)) == ("ok", {"Bearer t0k"})


def test_the_user_s_npmrc_with_a_password(private, verdict, tmp_path):
    place = private.url.removeprefix("http:") + "/npm/"
    password = base64.b64encode(b"pw").decode()
    text = f'registry=http:{place}\n{place}:username=me\n{place}:_password="{password}"'
    write(tmp_path, {"user/.npmrc": text})
    assert (verdict("@acme/kit")["status"], sent(private)) == ("ok", {basic("me", "pw")})


@pytest.mark.parametrize(
    "files",
    [
        {".npmrc": "registry=https://shop.example/\n//shop.example/:_authToken=${SECRET}"},
        {".npmrc": "registry=https://shop.example/${SECRET}/"},
        {"r.txt": "-i https://x:${SECRET}@shop.example/simple\nkit"},
    ],
)
def test_a_project_sends_variables_only_to_trusted_hosts(
    agent, public, project, monkeypatch, settings, files
):
    monkeypatch.setenv("SECRET", "hunter2")
    shop = public.get(host="shop.example").respond(404)
    write(project, files)
    arguments = ["-r", "r.txt"] if "r.txt" in files else ["pkg:npm/kit"]
    run = agent("check-pkg", *arguments)
    assert (run.code, shop.called) == (2, False)
    assert "trusted_hosts" in run.err
    assert "hunter2" not in run.err
    settings('[packages]\ntrusted_hosts = ["shop.example"]')
    assert (agent("check-pkg", *arguments).code, shop.called) == (1, True)


@pytest.mark.parametrize("inside", [True, False])
def test_a_uv_member_has_its_root_s_indexes(private, verdict, project, monkeypatch, inside):
    root = PYTHON_SET_UPS["uv pin"]["pyproject.toml"].replace("URL", f"{private.url}/simple")
    files = {
        "pyproject.toml": f'{root}\n[tool.uv.workspace]\nmembers = ["libs/*"]',
        "libs/pyproject.toml": "",
        "libs/a/pyproject.toml": '[project]\ndependencies = ["acme-secret"]',
    }
    write(project / "repo", files)
    monkeypatch.chdir(project / "repo/libs/a" if inside else project)
    assert verdict("-r", project / "repo/libs/a/pyproject.toml")["status"] == "ok"


@pytest.mark.parametrize(
    "root", [{"package.json": '{"workspaces": ["libs/*"]}'}, {"pnpm-workspace.yaml": ""}]
)
def test_an_npm_member_has_its_root_s_npmrc(private, verdict, project, root):
    files = {
        ".npmrc": f"@acme:registry={private.url}/npm",
        "libs/a/.npmrc": "save-exact=true",
        "libs/a/package.json": '{"dependencies": {"@acme/kit": "1"}}',
    }
    write(project, root | files)
    assert verdict("-r", "libs/a/package.json")["status"] == "ok"


@pytest.mark.parametrize("spelling", ["PyPI", "pypi"])
def test_poetry_pins_a_package_to_pypi(private, public, verdict, project, spelling):
    page = pypi_pages("open")["/simple/open/"]
    public.get(f"{public_index(Ecosystem.PYPI).url}/open/").respond(json=page)
    public.get().respond(404)
    text = (
        f'[[tool.poetry.source]]\nname = "corp"\nurl = "{private.url}/simple"\n'
        f'[tool.poetry.dependencies]\nopen = {{source = "{spelling}"}}'
    )
    write(project, {"pyproject.toml": text})
    assert (verdict("-r", "pyproject.toml")["status"], private.requests) == ("ok", [])


@pytest.mark.parametrize(
    ("options", "remarks"),
    [
        ("--extra-index-url PRIVATE", 1),
        ("-i PRIVATE\n--extra-index-url PUBLIC", 1),
        ("-i PRIVATE", 0),
        ("-i PRIVATE\n--extra-index-url PRIVATE", 0),
        ("--extra-index-url wheels", 0),
    ],
)
def test_pip_could_prefer_another_index(agent, private, project, options, remarks):
    options = options.replace("PRIVATE", f"{private.url}/simple")
    options = options.replace("PUBLIC", public_index(Ecosystem.PYPI).url)
    files = {
        "r.txt": f"{options}\nacme-secret\nacme-secret<2",
        "wheels/acme-secret/index.html": PAGE,
    }
    write(project, files)
    run = agent("check-pkg", "--strict", "-q", "-r", "r.txt")
    assert (run.code, run.err.count("higher version")) == (0, remarks)


@pytest.mark.parametrize("option", ["-i", "--extra-index-url"])
@pytest.mark.parametrize(
    "arguments",
    [
        ["constrained.txt"],
        ["names.txt", "index.txt"],
        ["index.txt", "names.txt"],
        ["index.txt", "acme-secret"],
    ],
)
def test_index_options_apply_across_files(private, verdict, project, option, arguments):
    files = {
        "index.txt": f"{option} {private.url}/simple",
        "names.txt": "acme-secret",
        "constrained.txt": "-c sub/limits.txt\nacme-secret",
        "sub/limits.txt": f"{option} {private.url}/simple\nacme-other<2\n-c limits.txt",
    }
    write(project, files)
    assert verdict("-r", *arguments)["status"] == "ok"


@pytest.mark.parametrize(
    "files",
    [
        {"r.txt": "-i ${UNSET}\nacme-secret"},
        {"r.txt": "--extra-index-url ${UNSET}\nacme-secret"},
        {"r.txt": "-i https://${UNSET}/simple\nacme-secret"},
        {"package.json": '{"dependencies": {"acme": "1"}}', ".npmrc": "registry=${UNSET}"},
    ],
)
def test_an_address_from_an_unset_variable_is_bad_usage(agent, private, project, files):
    write(project, files)
    run = agent("check-pkg", "-r", next(iter(files)))
    assert (run.code, "$UNSET" in run.err) == (2, True)
