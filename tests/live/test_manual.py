"""Each `console` block of the manual is typed into a terminal, in a copy of the example project.

In a block, `...` stands for any text. The model's replies are real ones, kept in `replies/`. To
record them again, serve the model and give Ollama's address: RECORD=http://127.0.0.1:11434.
"""

import doctest
import json
import os
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from uv import find_uv_bin

from agentcli.base.markdown import code_blocks
from tests.support import console
from tests.support.recorded import MODEL, Player, Recorder

pytestmark = pytest.mark.live

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/weather"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SETTINGS = f'model = "{MODEL}"\n[search]\nbackend = "off"\n[packages]\nadvisories = false\n'
FOLDER = "<environment>"
UPSTREAM = os.environ.get("RECORD")


def commands_of(page):
    blocks = [it.code for it in code_blocks(page.read_text("utf-8")) if it.language == "console"]
    return [command for block in blocks for command in console.commands_in(block)]


@pytest.fixture(scope="session")
def libraries(tmp_path_factory):
    folder, uv = tmp_path_factory.mktemp("weather") / ".venv", find_uv_bin()
    subprocess.run([uv, "venv", "-q", "-p", sys.executable, folder], check=True)
    install = [uv, "pip", "install", "-q", "--compile-bytecode", "-p", folder, "-r"]
    subprocess.run([*install, EXAMPLE / "requirements.txt"], check=True)
    return folder


@pytest.fixture
def weather(libraries, tmp_path, monkeypatch):
    """The project as the tutorial sets it up. Only the cache outlives a page."""
    folder = shutil.copytree(EXAMPLE, tmp_path / "weather")
    (folder / ".venv").symlink_to(libraries)
    (home := tmp_path / "home").mkdir()
    (home / "config.toml").write_text(SETTINGS)
    (cache := libraries.with_name("cache")).mkdir(exist_ok=True)
    (home / "cache").symlink_to(cache)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("AGENTCLI_HOME", str(home))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "A user")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "user@example.com")
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)


@contextmanager
def model_for(page):
    file = Path(__file__).with_name("replies") / f"{page.stem.lower()}.json"
    here = str(Path(".venv").resolve())  # A reply may quote it, and it differs in each run.
    recorded = json.loads(file.read_text("utf-8").replace(FOLDER, here)) if file.exists() else []
    with closing(Recorder(UPSTREAM) if UPSTREAM else Player(recorded)) as server:
        yield server
    if UPSTREAM and server.replies:
        text = json.dumps(server.replies, indent=1, ensure_ascii=False)
        file.write_text(f"{text.replace(here, FOLDER)}\n", "utf-8")


@pytest.mark.usefixtures("weather")
@pytest.mark.parametrize("page", list(filter(commands_of, PAGES)), ids=lambda page: page.name)
def test_the_manual_shows_real_output(page, monkeypatch):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    untrue = []
    with model_for(page) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        for command, shown in commands_of(page):
            real = console.run(command, shown, seconds=900 if UPSTREAM else 180)
            if not doctest.OutputChecker().check_output(shown, real, flags):
                untrue.append(f"$ {command}\n{real}")
    assert not untrue, f"The terminal shows something else:\n{''.join(untrue)}"
