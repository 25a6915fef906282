import gc
import ipaddress
import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass

import pytest
from hypothesis import settings as hypothesis_settings

from agentcli.frontends.cli.main import main
from tests.support.environments import make_venv
from tests.support.files import write
from tests.support.ollama import FakeOllama, call
from tests.support.registry import FakeRegistry
from tests.support.server import Server
from tests.support.services import FakeAnthropic, FakeOpenAI
from tests.support.shared_work import share_work
from tests.support.terminal import Terminal

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Each program would compile its source again.
sys.dont_write_bytecode = False
gc.set_threshold(500_000)  # as the executable does
if sys.platform != "win32":  # Under nohup, the programs that tests hang up on would ignore it.
    signal.signal(signal.SIGHUP, signal.SIG_DFL)

_OUTSIDE_SETTINGS = tuple(
    f"{name}_" for name in "AGENTCLI OLLAMA OPENAI ANTHROPIC SCAVIO PIP UV NPM CARGO XDG HF".split()
)


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def pytest_xdist_auto_num_workers():
    return (os.cpu_count() or 1) + 1  # A quarter of the time goes to waiting.


def pytest_collection_modifyitems(items):
    """A fork takes longer as a worker's memory grows, so the tests that fork most go first."""
    items.sort(key=lambda item: item.path.name != "test_transaction.py")


@pytest.fixture(autouse=True)
def project(request, tmp_path, monkeypatch):
    """An empty project as the current folder. Unless live, nothing outside it is in reach."""
    folder = tmp_path / "my projéct"
    (folder / ".git").mkdir(parents=True)
    monkeypatch.chdir(folder)
    if request.node.get_closest_marker("live"):
        return folder
    for name in list(os.environ):
        if name.upper().startswith(_OUTSIDE_SETTINGS) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "APPDATA", "XDG_CONFIG_DIRS"):
        monkeypatch.setenv(name, str(tmp_path / "user"))
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    monkeypatch.setenv("AGENTCLI_HOME", str(tmp_path / "home"))
    monkeypatch.setattr("ddgs.DDGS", None)  # Its sockets are not Python's, so no guard sees them.
    monkeypatch.setattr("agentcli.base.conda.Program._install", _no_conda)  # Nor are these.
    monkeypatch.setattr(socket, "getaddrinfo", _loopback_only)
    monkeypatch.setattr("agentcli.agent.writer.RETRY_PAUSE_SECONDS", 0)
    monkeypatch.setattr("agentcli.agent.model.QUEUE_PAUSE_SECONDS", 0.001)
    return folder


@pytest.fixture(autouse=True, scope="session")
def _shared_work(tmp_path_factory, worker_id):
    folder = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as monkeypatch:
        share_work(monkeypatch, folder if worker_id == "master" else folder.parent)
        monkeypatch.setattr(os, "fsync", lambda _: sys.audit("os.fsync"))  # No test cuts the power.
        yield


def _no_conda(_):
    raise OSError("conda-forge is out of reach")


def _loopback_only(host, *arguments, resolve=socket.getaddrinfo, **options):
    if not ipaddress.ip_address(host).is_loopback:
        pytest.fail(f"A test tried to reach {host}.")
    return resolve(host, *arguments, **options)


@pytest.fixture
def settings(tmp_path):
    """Adds text to the user's settings file."""
    path = tmp_path / "home" / "config.toml"
    path.parent.mkdir(exist_ok=True)

    def add(text):
        path.write_text((path.read_text() if path.exists() else "") + text + "\n")

    add.path = path
    return add


@pytest.fixture
def agent(capsys, monkeypatch, tmp_path):
    """Runs the command line in this process."""

    def run(*arguments, stdin=b""):
        (tmp_path / "stdin").write_bytes(stdin)
        with (tmp_path / "stdin").open() as file:
            monkeypatch.setattr(sys, "stdin", file)
            code = main([str(each) for each in arguments])
        return Run(code, *capsys.readouterr())

    return run


@pytest.fixture
def server():
    with closing(Server()) as server:
        yield server


@pytest.fixture
def hub(server, monkeypatch):
    """A stand-in for Hugging Face that has no model yet."""
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    for module in ("utils._http", "file_download"):  # Its client pauses between tries.
        monkeypatch.setattr(f"huggingface_hub.{module}.time", _Impatient())
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_XET", True)
    return server


class _Impatient:
    def __getattr__(self, name):
        return (lambda _: None) if name == "sleep" else getattr(time, name)


@pytest.fixture
def ollama(monkeypatch):
    with closing(FakeOllama()) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        yield server


@pytest.fixture
def capable(ollama, monkeypatch):
    """A large model with a window of 32k."""
    ollama.add_model("big:30b", parameters="num_ctx 32768")
    monkeypatch.setenv("AGENTCLI_MODEL", "big:30b")
    return ollama


@pytest.fixture
def git(project, monkeypatch):
    """Makes the project a real repository, and runs git there."""
    for who in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{who}_NAME", "Tester")
        monkeypatch.setenv(f"GIT_{who}_EMAIL", "tester@example.com")

    def run(*arguments):
        return subprocess.check_output(["git", *arguments], cwd=project).decode()

    def commit(files, message="Start"):
        write(project, files)
        run("add", "--all")
        run("commit", "-qm", message)

    run("init", "-qb", "main")
    run.commit = commit
    return run


@pytest.fixture
def start():
    """Opens the REPL in a real terminal."""
    terminals = []

    def run(*arguments, **size):
        terminals.append(Terminal(*arguments, **size))
        if arguments[:1] != ("ask",):
            terminals[-1].wait_for_prompt()
        return terminals[-1]

    if os.name == "nt":
        pytest.skip("It needs a POSIX terminal.")
    yield run
    for terminal in terminals:
        terminal.process.close(force=True)


@pytest.fixture
def provider(settings, monkeypatch):
    """Starts a fake service as the provider in use. Its table comes last in the settings."""
    with ExitStack() as stack:

        def start(fake, model="tiny:1b"):
            service = stack.enter_context(closing(fake()))
            name = f"my-{service.type}"
            monkeypatch.setenv("AGENTCLI_PROVIDER", name)
            settings(f'[providers.{name}]\ntype = "{service.type}"\nbase_url = "{service.url}"')
            settings(f'model = "{model}"' if model else "")
            return service

        yield start


@pytest.fixture
def openai(provider):
    return provider(FakeOpenAI)


@pytest.fixture
def anthropic(provider):
    return provider(FakeAnthropic, "claude-test")


@pytest.fixture
def registry(settings):
    with closing(FakeRegistry()) as server:
        settings(server.settings)
        yield server


@pytest.fixture
def use_tool(agent, ollama):
    """Has the model call one tool, and gives that step as --json reports it."""

    def use(tool, /, question="Go on.", **arguments):
        ollama.will(call(tool, **arguments), "Done.")
        return agent("ask", "--json", question).json["steps"][0]

    return use


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The site-packages of the user's environment, which starts empty."""
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "env"))
    monkeypatch.setenv("AGENTCLI_WEB_SEARCH", "off")
    return make_venv(tmp_path / "env")
