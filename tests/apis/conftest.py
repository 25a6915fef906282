import io
import sys
import tarfile
import venv

import pytest

from agentcli.project.sandbox.isolation import NoSandboxError, working_bubblewrap
from tests.languages.conftest import _small_standard_library  # noqa: F401
from tests.support.environments import install
from tests.support.files import write
from tests.support.server import Reply

KILN = '''
import warnings

class Oven:
    """Bakes clay."""
    def __init__(self, heat=900): self.heat = heat
    def fire(self, pot):
        """Harden a pot."""
        return f"{pot} fired at {self.heat}"

def glaze(pot, colour="blue"):
    """Coat a pot."""
    return f"{colour} {pot}"

def lacquer(pot):
    warnings.warn("lacquer is going", DeprecationWarning, stacklevel=2)
'''


def tarball(files, top="kiln-1.0"):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for path, text in files.items():
            content = text if isinstance(text, bytes) else text.encode()
            member = tarfile.TarInfo(f"{top}/{path}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


@pytest.fixture
def sandboxed(project):
    try:
        working_bubblewrap(project)
    except NoSandboxError:
        if sys.platform != "darwin":
            pytest.skip("This system has no sandbox.")


@pytest.fixture
def ship(tmp_path, monkeypatch, registry):
    """Installs kiln 1.0 for a real interpreter, and publishes its source with these files."""
    venv.create(prefix := tmp_path / "env", symlinks=sys.platform != "win32")
    monkeypatch.setenv("VIRTUAL_ENV", str(prefix))
    site = next(prefix.rglob("site-packages"))

    def ship(files, source=KILN, metadata="", archive=None):
        install(site, "kiln", "1.0", {"kiln/__init__.py": source})
        write(site, {"kiln-1.0.dist-info/METADATA": f"Name: kiln\nVersion: 1.0\n{metadata}\n"})
        registry.add_pypi("kiln", "1.0")
        listed = registry.routes["/simple/kiln/"].body["files"]
        name = "kiln-1.0.tar.gz"
        listed.append(listed[0] | {"filename": name, "url": f"../../files/{name}"})
        registry.routes[f"/files/{name}"] = Reply(archive or tarball(files))
        return site

    return ship


@pytest.fixture
def best(agent):
    return lambda *words: agent("docs", "--json", *words).json[0]
