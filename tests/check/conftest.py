import pytest

from tests.support.environments import install, publish

TODAY = """\
import warnings
class Shape: ...
class Circle(Shape):
    def radius(self): ...
class Meta(type): ...
class Model(metaclass=Meta):
    def fit(self):
        self.fitted = True
def shape() -> Shape: ...
class Table:
    def __getattr__(self, column): ...
    def mapped(self, function): ...
    def fill(self, value=0): ...
    def fill_up(self): ...
    def fill_down(self): ...
def error(a): ...
def root_error(a): ...
def load(path, separator=",") -> Table: ...
def plot(*lines, **style): ...
def concat(tables): ...
def isin(a, b): ...
def logged(function): ...
@logged
def area(y, /, x=None, *, step=1): ...
@logged
def total(first, *rest): ...
@logged
def label(text, **style): ...
def aging():
    warnings.warn("aging is deprecated; use load.", DeprecationWarning)
"""
COPIES_ITS_ENUM = """\
import enum, sys
class Mode(enum.IntEnum):
    FAST = 1
for mode in Mode:
    setattr(sys.modules[__name__], mode.name, mode.value)
"""
YESTERDAY = """\
class Table:
    def append(self, row):
        warn("append is deprecated. Use acme.concat instead.")
    def applymap(self, function):
        warn("applymap is deprecated. Use Table.mapped instead.")
    def fill(self, value=0, way=None):
        if way:
            warn("'way' is deprecated. Use obj.fill_up() or obj.fill_down() instead.")
def error(a, squared=True):
    if not squared:
        warn("'squared' is deprecated. Use the function 'root_error'.")
@deprecate_kwarg("sep", "separator")
def load(path, separator=",", spaced=False):
    if spaced:
        warn("spaced is deprecated. Use `separator=' '` instead.")
def in1d(a, b):
    warn("in1d is deprecated. Use isin instead.")
def vanished(): ...
class Model:
    fitted = None
"""


@pytest.fixture(autouse=True)
def _acme(site, registry):
    install(site, "acme", "2.0", {"acme.py": TODAY, "acme_modes.py": COPIES_ITS_ENUM})
    publish(registry, "acme", {"1.0": {"acme.py": YESTERDAY, "acme_modes.py": "FAST = 1"}})


@pytest.fixture
def findings(agent):
    """The line, name and severity of each finding in a text."""

    def check(text, *flags):
        run = agent("check", "--json", "-", *flags, stdin=text.encode())
        return [(it["line"], it["name"], it["severity"]) for it in run.json["findings"]]

    return check
