"""An error needs proof. Each library here makes names in another way that its text hides."""

import pytest

from agentcli.languages.python.api.search_path import stdlib_folders
from tests.support.environments import install, publish
from tests.support.files import write


@pytest.fixture
def errors(site, findings):
    def check(library, code):
        install(site, "kit", "2.0", {"kit.py": library})
        return [name for _, name, level in findings(f"import kit\n{code}") if level == "error"]

    return check


def test_a_keyword_that_left_behind_kwargs(errors, registry):
    old = "def table(name, load=False):\n  if load: warn('load is deprecated.')\ndef f(width): ..."
    publish(registry, "kit", {"1.0": {"kit.py": old}})
    today = "def table(name, **options): return options\ndef f(**style): return style"
    assert errors(today, "kit.table('a', load=True, other=1)\nkit.f(width=1)") == [
        "kit.table(load=)"
    ]


def test_a_name_that_is_served_with_a_warning_is_deprecated(site, agent):
    source = "def __getattr__(name):\n  if name in {'old'}:\n    warn('No.')\n    return 1"
    install(site, "kit", "2.0", {"kit.py": source})
    found = agent("check", "--json", "-", stdin=b"import kit\nkit.old").json["findings"]
    assert [finding["kind"] for finding in found] == ["deprecated"]


def test_an_annotation_alone_gives_a_warning_and_history_an_error(findings):
    code = (
        "import acme\ndef f(ring: acme.Circle, table: acme.Table):\n  ring.turn(), table.append(1)"
    )
    assert findings(code) == [(3, "acme.Circle.turn", "warning"), (3, "acme.Table.append", "error")]


@pytest.mark.parametrize("folder", ["", "src/"])
def test_types_come_from_the_projects_own_modules(agent, project, folder):
    files = {
        "shop/__init__.py": "from .store import load",
        "shop/store.py": "import acme\ndef load() -> acme.Table: ...\n"
        "def shape(): return acme.Circle()",
        "shop/base.py": "import dataclasses\n@dataclasses.dataclass\nclass Base:\n  a: int",
        "shop/use.py": "from . import store, base\nclass Child(base.Base): ...\n"
        "Child(1), store.no_such(1)\nstore.shape().corners()",
    }
    write(project, {folder + name: text for name, text in files.items()})
    write(project, {"tests/test_a.py": "from shop import load\nload().append({})"})
    found = agent("check", "--json", ".").json["findings"]
    assert {(finding["path"], finding["name"]) for finding in found} == {
        (f"{folder}shop/use.py", "acme.Circle.corners"),
        ("tests/test_a.py", "acme.Table.append"),
    }


def test_a_sibling_on_a_changed_path_is_not_sent_to_the_registry(agent, project, registry):
    write(
        project,
        {
            "lib/secret_kit.py": "",
            "bin/a.py": "import sys\nsys.path.insert(0, 'lib')\nimport secret_kit",
        },
    )
    assert agent("check", "--strict", "bin/a.py").code == 0
    assert not any("secret" in path for path in registry.paths())


def test_a_file_is_not_its_own_import(agent, project):
    write(project, {"tools/acme.py": "import acme\nacme.vanished()"})
    assert agent("check", "tools/acme.py").code == 1


@pytest.mark.parametrize(
    ("files", "is_declared"),
    [
        ({}, False),
        ({"setup.cfg": "[kit]\nmarks =\n  slow"}, True),
        ({"conftest.py": "add('slow: takes long')"}, True),
    ],
)
def test_a_name_that_the_library_calls_unknown_must_be_declared(
    site, project, findings, files, is_declared
):
    source = (
        "class Marks:\n  def __getattr__(self, name): warn(f'Unknown mark {name}')\nmark = Marks()"
    )
    install(site, "kit", "2.0", {"kit.py": source})
    install(site, "kit_timer", "1.0", {"kit_timer.py": "find('timeout')"})
    write(project, files)
    found = findings("import kit\nkit.mark.timeout, kit.mark.slow")
    assert found == ([] if is_declared else [(2, "kit.Marks.slow", "warning")])


def test_the_import_that_works_is_followed(agent, project):
    compat = "try: import absent as lib\nexcept ImportError: import acme as lib"
    write(
        project,
        {"compat.py": f"{compat}\nlib.vanished", "a.py": "from compat import lib\nlib.vanished"},
    )
    assert agent("check", ".").out.count("acme.vanished is not in") == 2


@pytest.mark.parametrize(("version", "count"), [("3.12", 0), ("3.14", 1)])
def test_a_submodule_of_a_later_python_is_missing(version, count):
    [stubs] = stdlib_folders(tuple(map(int, version.split("."))), None)
    assert list(stubs.entries("string/")).count("templatelib.pyi") == count


@pytest.mark.parametrize(
    ("source", "use"),
    [
        ("class Bag(list): ...\ndef wrap(self, item=0): ...", "kit.Bag().append(item=1)"),
        (
            "from typing import TYPE_CHECKING\nclass Base:\n  def __init__(self, quiet=0): ...\n"
            "class Field(Base):\n  if TYPE_CHECKING:\n    def __init__(self): ...",
            "kit.Field(quiet=True)",
        ),
        ("class And:\n  args = ()\n  def __new__(cls): return True", "kit.And().bit_length()"),
    ],
)
def test_what_may_be_replaced_at_run_time_is_no_error(site, findings, source, use):
    install(site, "kit", "2.0", {"kit.py": source})
    assert [severity for _, _, severity in findings(f"import kit\n{use}")] == ["warning"]


def test_a_name_made_at_run_time_is_exported_by_a_function(site, findings):
    files = {
        "kit/__init__.py": "from .numeric import *",
        "kit/numeric.py": "__all__ = []\nfrom . import types\nfrom .types import *\n"
        "def export(module):\n  for name in module.__all__: __all__.append(name)\nexport(types)",
        "kit/types.py": "__all__ = []\nfor key in ['uint8']:\n"
        "  globals()[key] = int\n  __all__.append(key)",
    }
    install(site, "kit", "2.0", files)
    assert findings("import kit\nkit.uint8") == []


@pytest.mark.parametrize(("more", "severity"), [("", "error"), ("PARTS.extend(find())", "warning")])
def test_a_name_of_a_submodule_is_not_served_by_a_lazy_package(site, agent, more, severity):
    top = (
        f"PARTS = ['model']\n{more}\ndef __getattr__(name):\n"
        "  if name in PARTS: return load(name)\n  return globals()[name]"
    )
    model = "__all__ = ['split']\ndef split(): ..."
    install(site, "kit", "2.0", {"kit/__init__.py": top, "kit/model.py": model})
    [found] = agent("check", "--json", "-", stdin=b"from kit import split").json["findings"]
    assert (found["severity"], found["suggestions"]) == (severity, ["kit.model.split"])


def test_a_stubs_own_class_goes_before_the_built_in_that_the_source_imports(site, agent):
    files = {
        "kit/__init__.py": "from builtins import bool\nglobals().update(scalar_types())",
        "kit/__init__.pyi": "class bool:\n  def item(self): ...",
    }
    install(site, "kit", "2.0", files)
    [found] = agent("check", "--json", "-", stdin=b"import kit\nkit.bool.no").json["findings"]
    assert "in kit 2.0" in found["message"]


BACKENDS = {
    "kit/mock.py": "class Route:\n  def get(self): ...\ndef connect(): ...",
    "kit/real.py": "class Route:\n  def get(self, index=0): ...\n  def add(self): ...\n"
    "def connect(host=''): ...",
}
MOCK, REAL = "from kit.mock import Route, connect", "from kit.real import Route, connect"
BY_PLATFORM = [
    "sys.platform.startswith('emscripten')",
    "sys.platform in ('wasi', 'emscripten')",
    "not sys.platform.startswith(('linux', 'darwin', 'win'))",
    "os.name == 'java'",
    "platform.system() == 'Java'",
]
CHOICES = [
    f"if config.mock: {MOCK}\nelse: {REAL}",
    f"if sys.platform == 'wasi': {MOCK}\nelif is_bsd(): {MOCK}\nelse: {REAL}",
    f"{REAL}\nif config.mock: {MOCK}",
    f"if config.mock: {MOCK}\nelse:\n  {BACKENDS['kit/real.py'].replace(chr(10), chr(10) + '  ')}",
    "if config.real: from kit.real import *\nelse: from kit.mock import *",
    "if sys.platform != 'wasi': from kit.real import *\nelse: from kit.mock import *",
    "if config.mock: from . import mock as it\nelse: from . import real as it\n"
    "Route = it.Route\nconnect = it.connect",
    f"try: {MOCK}\nexcept ImportError: {REAL}",
    *(f"if {test}: {MOCK}\nelse: {REAL}" for test in BY_PLATFORM),
]


@pytest.mark.parametrize("choice", CHOICES)
def test_a_definition_that_a_condition_chooses(site, findings, choice):
    files = {"kit/__init__.py": "from .choice import Route, connect", "kit/choice.py": choice}
    install(site, "kit", "2.0", BACKENDS | files)
    code = "import kit\nkit.Route().get(index=1), kit.Route().add(), kit.connect(host='a')\n"
    code += "class Mine(kit.Route): ...\nMine().get(index=1), Mine().add()"
    assert findings(code) == []


@pytest.mark.parametrize(
    "choice",
    [
        *(f"if {test}: {MOCK}\nelse: {REAL}" for test in BY_PLATFORM),
        f"if PY2: from absent import Route\nelse: {REAL}",
        f"if available(): {REAL}\nelse: Route = None",
    ],
)
def test_the_only_branch_that_can_run_is_held_to(site, findings, choice):
    install(site, "kit", "2.0", BACKENDS | {"kit/__init__.py": choice})
    assert findings("import kit\nkit.Route().drop()") == [(2, "kit.Route.drop", "error")]


def test_a_submodule_takes_the_place_of_an_imported_namesake(site, findings):
    files = {"kit/__init__.py": "from .plugins import tap", "kit/tap.py": "SIZE = 1"}
    install(site, "kit", "2.0", files | {"kit/plugins/__init__.py": "", "kit/plugins/tap.py": ""})
    assert findings("import kit.tap\nkit.tap.SIZE") == []


def test_exports_that_are_split_from_one_string(site, findings):
    parts = "__all__ = 'Box Line'.split()\nBox = Line = Hidden = 1"
    install(site, "kit", "2.0", {"kit/__init__.py": "from .parts import *", "kit/parts.py": parts})
    assert findings("from kit import Box, Line, Hidden") == [(1, "kit.Hidden", "error")]


def test_a_stand_in_for_a_submodule_does_not_hide_its_source(site, findings):
    top = "try: import kit.font\nexcept ImportError: font = Missing()"
    files = {"kit/__init__.py": top, "kit/__init__.pyi": "from . import font as font"}
    install(site, "kit", "2.0", files | {"kit/font.py": "SIZE = 1", "kit/font.pyi": ""})
    assert findings("import kit\nkit.font.SIZE") == []


@pytest.mark.parametrize(
    ("decorator", "severity"), [("Traced", "error"), ("either", "error"), ("command", "warning")]
)
def test_an_object_in_a_functions_place_may_take_its_own_keywords(
    site, findings, decorator, severity
):
    files = {
        "kit/__init__.py": f"from .marks import *\n@{decorator}\ndef run(): ...",
        "kit/marks.py": "from .core import Command\nclass Traced: ...\n"
        "either = Traced\nif building_docs():\n  def either(f): return f\n"
        "def command(f): return Command(f)",
        "kit/core.py": "class Command:\n  def __call__(self, alone=True): ...",
    }
    install(site, "kit", "2.0", files)
    assert findings("import kit\nkit.run(alone=False)") == [(2, "kit.run(alone=)", severity)]
