"""An upgrade sees what a library reads from the project, or lists it as unchecked."""

import pytest

from tests.support.environments import install, publish
from tests.support.files import write

SHARED = """\
MARK = "{%"
class Model: ...
class Field:
    def __init__(self, **options): ...
class Query: ...
def hook(function): ...
def keyword_only(since, name): return lambda function: function
"""
OLD = f"""{SHARED}
__version__ = "1"
OPTIONS = ("together", "ordering")
class Hasher: ...
def ifequal(): ...
def draw(x, angle=0): ...
def connect(proxies=None): ...
def run(query: str | Query, name: str = ""): ...
"""
NEW = f"""{SHARED}
OPTIONS = ("ordering",)
def connect(): ...
@keyword_only("2.0", "angle")
def draw(x, angle=0): ...
def run(query: Query, name: str | None = ""): ...
"""


@pytest.fixture(autouse=True)
def _acme(site, registry):
    install(site, "acme", "1.0", {"acme.py": OLD})
    publish(registry, "acme", {"1.0": {"acme.py": OLD}, "2.0": {"acme.py": NEW}})


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("class A(acme.Model):\n  class Meta:\n    together = 1", "A.Meta.together"),
        ("HASHERS = ['acme.Hasher', 'acme.Model', 'acme.never']", "acme.Hasher"),
        ("acme.__version__, acme.__name__", "acme.__version__"),
        ("acme.connect(**{'proxies': 1})", "acme.connect(proxies=)"),
        ("acme.draw(1, angle=2), acme.draw(1, 2)", "acme.draw"),
    ],
)
def test_what_has_gone_is_found(upgrade, code, name):
    run = upgrade(code, "--json", "--fix", "--unsafe-fixes")
    assert ([each["name"] for each in run.json["findings"]], run.text) == ([name], code)


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("class A(acme.Model):\n  class Meta:\n    ordering = 1", "A.Meta.ordering"),
        ("class A(acme.Model): ...\nclass B(A):\n  x: int\n  y = 1", "B.x"),
        ("class A(acme.Model):\n  @acme.hook\n  def v(self): ...", "A.v"),
        ("class R(acme.Field):\n  def __init__(self, **o): ...\nR(missing=1)", "R(missing=)"),
        ("def f(options): acme.connect(**options)", "acme.connect(**…)"),
        ("acme.run('select', name='a')", "acme.run('select')"),
    ],
)
def test_what_cannot_be_followed_is_listed(upgrade, code, name):
    report = upgrade(code, "--json").json
    assert ([each["name"] for each in report["unchecked"]], report["findings"]) == ([name], [])


def test_a_lost_tag_in_a_template_is_found(upgrade, project):
    write(project, {"page.html": "{% hook %}\n{% ifequal a b|own %}"})
    [found] = upgrade("", "--json").json["findings"]
    assert (found["path"], found["line"], found["name"]) == ("page.html", 2, "ifequal")
