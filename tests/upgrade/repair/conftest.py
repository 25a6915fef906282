"""A library that has moved on, with its old release and its guides, and a way to mend its users."""

import io
import shutil
import sys
import tarfile
import venv
from pathlib import Path

import pytest

from tests.support.environments import install, publish
from tests.support.files import write
from tests.support.server import Reply
from tests.upgrade.conftest import release

OLD = '''\
from kit.tools import helper
class Full: ...
class Safe: ...
class Table:
    def __init__(self, rows=()): self.rows = list(rows)
    def pairs(self):
        warn("pairs is deprecated. Use items instead.")
        return self.items()
    def items(self): return self.rows
    def glue(self, other):
        warn("glue is deprecated. Use kit.join instead.")
        return _glue(self, other)
    def put(self, key, value): self.rows[key] = value
    def as_list(self):
        """Deprecated: use `values` instead."""
        return compiled(self)
    def sort(self): return 1
    def first(self): return self.rows[0]
    def last(self): return self.rows[-1]
    def take(self, end=None):
        if end is not None:
            warn("`end` is deprecated. Use table.first() or table.last() instead.")
        return compiled(self, end)
    def items_list(self): return compiled(self)
def load(text, reader=None):
    if reader is None:
        reader = Full
    return reader
def train(data, size=3): return compiled(size)
def connect(host, port=1): return port
def mean(values, lenient=None): return 2
def to_cell(x): return compiled(x)
def get_raw_token(): return compiled()
def sign(x): return compiled(x)
def pick(columns, where=None): return compiled(columns)
def smooth(x, fast=False): return compiled(x, fast)
def read(stop_at_bad=True): return compiled(stop_at_bad)
def error(x, squared=None):
    if squared is not None:
        warn("`squared` is deprecated. Use `root_error` instead.")
    return compiled(x, squared)
'''
NEW = """\
class Full: ...
class Safe: ...
class Table:
    def __init__(self, rows=()): self.rows = list(rows)
    def items(self): return self.rows
    def take(self): return self.rows
    def first(self): return self.rows[0]
    def last(self): return self.rows[-1]
    def __setitem__(self, key, value): self.rows[key] = value
    @property
    def values(self): return self.rows
    def __getattr__(self, name):
        advice = " Use `table[key] = value` instead." * (name == "put")
        raise AttributeError(f"'Table' object has no attribute '{name}'{advice}")
class Timer:
    async def __aenter__(self): ...
    async def __aexit__(self, *_): ...
class Writer:
    def __init__(self): raise RuntimeError("Writer was removed. Use NewWriter instead.")
class NewWriter: ...
def join(tables): return Table(row for table in tables for row in table.rows)
def load(text, reader): return reader
def train(data, vector_size=3): return vector_size
def connect(host, *, timeout=0, port=1): return port
def mean(values, lenient=False):
    return sum(it for it in values if not (lenient and isinstance(it, str)))
def cell_of(x): return x + 1
def get_token(): return 7
def sign(x): return str(x)
def pick(*columns):
    return sum(1 for it in columns if it + 0)
def smooth(x): return x
def read(at_bad: "Literal['stop', 'warn', 'skip']" = "stop"): return at_bad
def error(x): return x
def root_error(x): return x // 2
def call(function): return function(1, many=False)
def every(unit):
    if unit == "H":
        raise ValueError("'H' is no longer supported. Please use 'h' instead.")
    return unit
"""
HELPER = "def helper(): return 5\n"
GUIDE = "# Upgrading\n\n| Old | New |\n|---|---|\n| `to_cell` | `cell_of` |\n"
SUITE = """\
import unittest
class T(unittest.TestCase):
    def test_result(self):
        import app
        result = app.f()
        self.assertEqual(result, {})
    def test_other(self): pass
"""
UNITTEST = "python -m unittest test_app"


def kit(version, module, **others):
    files = release("kit", version, module)
    files["kit/__init__.py"] = files.pop("kit.py")
    return files | {f"kit/{name}.py": text for name, text in others.items()}


def publish_source(registry, guide):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        member = tarfile.TarInfo("kit-2.0/docs/upgrading.md")
        member.size = len(guide)
        archive.addfile(member, io.BytesIO(guide.encode()))
    files = registry.routes["/simple/kit/"].body["files"]
    name = "kit-2.0.tar.gz"
    files[2:] = [files[1] | {"filename": name, "url": f"/files/{name}", "hashes": {}}]
    files[2]["size"] = data.tell()
    registry.routes[f"/files/{name}"] = lambda _: Reply(data.getvalue())


@pytest.fixture
def fix(agent, project, registry, tmp_path):
    """Mends app.py, whose `f()` must give `expected`. `run.text` is that file afterwards."""
    if not shutil.which("bwrap"):
        pytest.skip("It needs the sandbox.")
    venv.create(real := tmp_path / "real", symlinks=True)
    site, new = next(real.glob("lib/*/site-packages")), kit("2.0", NEW, extras=HELPER)
    install(site, "kit", "2.0", new | {"kit-2.0.dist-info/RECORD": ""})
    publish(registry, "kit", {"1.0": kit("1.0", OLD, tools=HELPER), "2.0": new})
    publish_source(registry, GUIDE)

    def run(code, expected=1, *flags, test=UNITTEST, suite=SUITE):
        write(project, {"app.py": f"import kit\n{code}\n", "test_app.py": suite.format(expected)})
        done = agent("fix", "--python", real, "--test", test, *flags)
        done.text = (project / "app.py").read_text().removeprefix("import kit\n").rstrip("\n")
        return done

    def add_pytest():
        for name in ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py"):
            file = Path(sys.modules.get(name, __import__(name)).__file__)
            own = file.parent if file.stem == "__init__" else file
            (shutil.copytree if own.is_dir() else shutil.copy)(own, site / own.name)

    run.add_pytest = add_pytest
    return run
