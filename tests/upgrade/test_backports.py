"""A removed definition with no successor is copied, and the program then does what it did."""

import subprocess
import sys

import pytest

from tests.support.environments import install, publish
from tests.support.files import write
from tests.upgrade.conftest import release

KEPT = """\
import math, re, warnings
_state = {"user": "ann"}
def stays(x): return x + 1
def widen(x): return x * 10
class Base:
    def size(self): return 1
def use(first, *, force=True): return first
class Field:
    def make_error(self, key): return ValueError(key)
"""
REMOVED = '''\
_WORD = re.compile("[a-z]+")
REGISTRY = {}
LIMIT = 3
grow = widen
def _helper(x): return math.floor(x) + LIMIT
def rounded(x: float, scale=2) -> int:
    """Rounds it."""
    import warnings
    if scale:
        warnings.warn("rounded is deprecated.", DeprecationWarning)
    y = _helper(x)
    return grow(stays(y)) * scale
def words(text):
    found = _WORD.findall(text)
    return [math for math in found]
class Large(Base):
    def size(self):
        return super().size() + LIMIT
def lookup(name):
    found = REGISTRY.get(name)
    return found
class GoneError(Exception): ...
class _View:
    def __init__(self, state): self.top = state["user"]
_view = _View(_state)
def __getattr__(name):
    if name == "current":
        warnings.warn("current is deprecated and will be removed.", DeprecationWarning)
        return _view
    raise AttributeError(name)
def use(arg, warn=True, force=True): return arg
class Field:
    def make_error(self, key): return ValueError(key)
    def fail(self, key):
        warnings.warn("fail is deprecated. Use `raise self.make_error(key)`.", DeprecationWarning)
        raise self.make_error(key)
'''


@pytest.fixture(autouse=True)
def _kit(site, registry):
    install(site, "kit", "1.0", {"kit.py": KEPT + REMOVED})
    sources = {"1.0": KEPT + REMOVED, "2.0": KEPT}
    publish(registry, "kit", {key: release("kit", key, text) for key, text in sources.items()})


def printed(code, library, folder):
    write(folder, {"kit.py": library, "main.py": code})
    command = [sys.executable, "-B", "-W", "ignore", "main.py"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    "code",
    [
        "import kit\nprint(kit.rounded(1.5), kit.rounded(2, scale=3))\n",
        "from kit import stays, rounded, words\n\n\nprint(rounded(stays(1)), words('a b'))\n",
        "import kit as k\nmath = 4\nrounded = k.rounded\nprint(rounded(math))\n",
        "from kit import current\nprint(current.top)\n",
        "from kit import stays, rounded as r\nrounded = 2\nprint(r(stays(rounded)))\n",
    ],
)
def test_the_copy_does_what_the_original_did(agent, project, tmp_path, code):
    write(project, {"a.py": code})
    assert agent("upgrade", "kit", "--fix").code == 1
    assert agent("upgrade", "kit", "--fix", "--unsafe-fixes").code == 0
    mended = (project / "a.py").read_text()
    assert "as it was in kit 1.0" in mended and "warn" not in mended
    assert printed(mended, KEPT, tmp_path) == printed(code, KEPT + REMOVED, tmp_path)


@pytest.mark.parametrize(
    "code",
    [
        "import kit\nprint(kit.lookup('a'))\n",  # The library filled that dict.
        "from kit import Large\nclass Mine(Large): ...\n",
        "from kit import GoneError\nprint(GoneError)\n",
        "from kit import current\nprint(current.bottom)\n",
        "def f():\n    import kit\n    return kit.rounded(1)\n",
        "import kit\nkit.Field().fail('a')\n",  # A new name alone would not raise.
    ],
)
def test_what_a_copy_or_a_new_name_would_only_hide_is_left(agent, project, code):
    write(project, {"a.py": code})
    assert agent("upgrade", "kit", "--fix", "--unsafe-fixes").code == 1
    assert (project / "a.py").read_text() == code


def test_a_required_parameter_with_a_new_name_is_no_changed_binding(agent, project):
    write(project, {"a.py": "import kit\nkit.use('agg')\n"})
    assert agent("upgrade", "kit").code == 0


def test_a_file_of_one_line_with_no_line_break_is_checked(agent, project, site, registry):
    install(site, "gear", "2.0", {"gear.py": ""})
    old = "import math\ndef turn(x):\n    y = x * 2\n    return y * math.pi"
    publish(registry, "gear", {"1.0": {"gear.py": old}})
    write(project, {"a.py": "import gear; gear.turn(1)"})
    assert "it left in 2.0" in agent("check", "a.py").out
