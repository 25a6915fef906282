import shutil
import venv

import pytest

from tests.support.environments import install, publish
from tests.support.files import write

OLD = """\
UNSET = object()
class Table:
    def iteritems(self):
        warn("iteritems is deprecated. Use items instead.")
        yield from self.items()
    def items(self): ...
    def merge(self, other, how="left", sort=False): ...
def load(path, sep=",", squeeze=False, header=True) -> Table:
    return Table().items() if squeeze else Table()
def draw(x, colour="red", width=1): ...
def total(values, axis=0, skip=True): ...
def smooth(values, window_size=3): return values[:window_size]
def scalar(array):
    warn("scalar is deprecated.")
    return array.item()
def gone(x): return x * 2 + x
def clip(x, errors=UNSET, squeeze=UNSET):
    if errors is not UNSET:
        warn("errors is deprecated.")
    return [x] if squeeze else x
def length(graph, weighted=False): return sum(graph) if weighted else len(graph)
def stays(x): return x
def later(x): return x
def every(unit): return unit
INFINITY = 1e999
LOWEST = -INFINITY
"""
NEW = """\
import warnings
class Table:
    def items(self): ...
    def merge(self, other, *, how="left", sort=False): ...
def load(path, sep=",", header=True) -> Table: return Table()
def draw(x, width=1, colour="red"): ...
def total(values, axis=1, skip=True): ...
def smooth(values, window=3): return values[:window]
def clip(x): return x
def length(graph, weight=None): return len(graph)
def stays(x): return x
def later(x):
    warnings.warn("later is deprecated. Use stays instead.", DeprecationWarning, stacklevel=2)
    return stays(x)
def every(unit):
    if unit == "H":
        raise ValueError("'H' is no longer supported. Please use 'h' instead.")
    return unit
INFINITY = 1e999
def __getattr__(name):
    if name == "LOWEST":
        raise AttributeError("`LOWEST` was removed. Use `-acme.INFINITY` instead.")
    raise AttributeError(name)
"""


def release(name, version, source, *requirements):
    """The files of a wheel that an installer accepts."""
    info = f"{name}-{version}.dist-info"
    lines = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {r}" for r in requirements)]
    return {
        f"{name}.py": source,
        f"{info}/METADATA": "\n".join(["Metadata-Version: 2.1", *lines, ""]),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": "",
    }


@pytest.fixture(autouse=True)
def _acme(site, registry):
    install(site, "acme", "1.0", {"acme.py": OLD})
    versions = {"1.0": release("acme", "1.0", OLD), "2.0": release("acme", "2.0", NEW)}
    publish(registry, "acme", versions)


@pytest.fixture
def upgrade(agent, project):
    """Upgrades acme in a project whose a.py has this code. `run.text` is that file afterwards."""

    def run(code, *flags):
        write(project, {"a.py": f"import acme\n{code}\n"})
        done = agent("upgrade", "acme", *flags)
        done.text = (project / "a.py").read_text().removeprefix("import acme\n").rstrip("\n")
        return done

    return run


@pytest.fixture
def prove(upgrade, tmp_path):
    if not shutil.which("bwrap"):
        pytest.skip("It needs the sandbox.")
    venv.create(real := tmp_path / "real", symlinks=True)
    install(site := next(real.glob("lib/*/site-packages")), "acme", "1.0", {"acme.py": OLD})
    yield lambda code, *flags, test="python a.py": upgrade(
        code, "--yes", "--json", "--python", real, "--test", test, *flags
    )
    assert sorted(path.name for path in site.iterdir()) == ["acme-1.0.dist-info", "acme.py"]
