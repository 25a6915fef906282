"""A kept result is used only while everything that it rests on is unchanged."""

import pytest

from tests.support.environments import install
from tests.support.files import write
from tests.support.server import Reply

FILES = {
    "shop/__init__.py": "from .store import load",
    "shop/store.py": "import acme\ndef load(): return acme.Circle()",
    "app.py": "import shop\nshop.load().corners()",
    "other.py": "x = 1",
}


@pytest.fixture
def names(agent, project):
    write(project, FILES)

    def check():
        return [finding["name"] for finding in agent("check", "--json", ".").json["findings"]]

    assert check() == ["acme.Circle.corners"]
    return check


def test_only_a_changed_file_is_read_again(names, project, monkeypatch):
    from agentcli.languages.python.check.program import Program

    read, start = [], Program.__init__
    monkeypatch.setattr(
        Program,
        "__init__",
        lambda self, document, *rest: read.append(document.name) or start(self, document, *rest),
    )
    write(project, {"shop/store.py": "# A comment.\n" + FILES["shop/store.py"]})
    assert (names(), read) == (["acme.Circle.corners"], ["shop/store.py"])


@pytest.mark.parametrize(
    "change",
    [
        {"app.py": "import shop"},
        {"shop/store.py": "def load(): ..."},
        {"shop/__init__.py": "from other import x as load"},
        {"other.py": "import acme\nacme.Circle.corners = None"},
        {"acme.py": "class Circle: ..."},
    ],
)
def test_a_change_elsewhere_in_the_project_is_seen(names, project, change):
    write(project, change)
    assert names() == []


def test_a_changed_library_is_seen(names, site):
    install(site, "acme", "2.0", {"acme.py": "class Circle:\n  def corners(self): ..."})
    assert names() == []


def test_a_failed_look_up_is_incomplete_and_is_not_kept(agent, project, registry):
    write(project, {"a.py": "import acme\nacme.load('a').append({})", "b.py": ""})
    working, registry.routes["/simple/acme/"] = registry.routes["/simple/acme/"], Reply(status=403)
    run = agent("check", "--json", ".")
    assert (run.code, run.json["complete"]) == (3, False)
    assert run.json["unchecked"][0]["name"] == "acme.Table.append"
    registry.routes["/simple/acme/"] = working
    assert agent("check", ".").code == 1


def test_offline_a_column_needs_no_look_up(agent):
    assert agent("check", "--offline", "-", stdin=b"import acme\nacme.load('a').price").code == 0
