"""An error needs proof. Each library here makes names in another way that its text hides."""

import pytest

from agentcli.languages.python.api.search_path import stdlib_folders
from tests.support.environments import install, publish
from tests.support.files import write

WORKS = {
    "an empty class is filled from outside": (
        "class Style: ...\ndef style() -> Style: ...\nclass Command:\n"
        "  def __init__(self): self.style = style()",
        "kit.Command().style.ERROR('a')",
    ),
    "a proxy's getter is made by a call": (
        "def proxy(f): ...\nclass Lazy:\n  __getattr__ = proxy(getattr)\nstorage = Lazy()",
        "kit.storage.exists('a')",
    ),
    "a property of the metaclass goes first": (
        "class Meta(type):\n  @property\n  def swap(cls): ...\n"
        "class Sine(metaclass=Meta):\n  def swap(self, rule): ...",
        "kit.Sine.swap(rule={})",
    ),
    "one class adds to another": (
        "class Options: ...\nclass Option:\n  name = 'strict'\n"
        "  def add(self): setattr(Options, self.name, None)",
        "kit.Options.strict",
    ),
    "a condition assigns a global": ("if level := 1: pass", "kit.level"),
    "an abstract class has its metaclass's methods": (
        "import abc\nclass Shape(abc.ABC): ...\nclass Pen(metaclass=abc.ABCMeta): ...",
        "import collections.abc, numbers\nkit.Shape.register(int), kit.Pen.register(int)\n"
        "collections.abc.Mapping.register(int), numbers.Real.register(int)",
    ),
    "a keyword becomes a method": (
        "class App:\n  def extend(self, **named):\n    for k in named: setattr(self, k, named[k])\n"
        "def plug_in(app): app.extend(translate=print)",
        "kit.App().translate()",
    ),
    "a submodule is used only if its import works": (
        "",
        "try:\n  import kit.old\n  kit.old.version\nexcept ImportError: pass\n"
        "def f(): return kit.old.version",
    ),
    "a subclass in the project has the method": (
        "class Table:\n  def __getattr__(self, column): return 1\ndef load() -> Table: ...",
        "class Map(kit.Table):\n  def draw(self): ...\nkit.load().draw()",
    ),
    "a decorator gives the metaclass": (
        "class Meta(type):\n  def __getattr__(cls, name): ...\ndef add_metaclass(meta): ...\n"
        "@add_metaclass(Meta)\nclass Run: ...",
        "kit.Run.kill",
    ),
    "a module hands its globals over": ("inject(\n  'http.server',\n  globals(),\n)", "kit.Server"),
    "a metaclass adds a field": (
        "class Meta(type): ...\nclass Row(metaclass=Meta): ...",
        "kit.Row.objects, kit.Row().id",
    ),
    "a metaclass swaps a field for its value": (
        "class Meta(type): ...\nclass Row(metaclass=Meta): ...\nclass Text: ...",
        "class User(kit.Row):\n  name = kit.Text()\n  def f(self): self.name.upper()",
    ),
    "a metaclass makes the instance": (
        "class Meta(type):\n  def __call__(cls, *a): ...\nclass Choices(metaclass=Meta): ...",
        "kit.Choices('Colour', 'RED').labels()",
    ),
    "a decorator builds aliases": (
        "def aliases(names):\n  def add(cls):\n    for prefix in ['get_', 'set_']:\n"
        "      for name in names: setattr(cls, prefix + name, None)\n    return cls\n  return add\n"
        "@aliases(['colours'])\nclass Patch: ...",
        "kit.Patch().get_colours()",
    ),
    "a template builds methods": (
        "class Row:\n  @classmethod\n  def add(cls, f): setattr(cls, 'get_%s_display' % f, None)",
        "kit.Row().get_kind_display()",
    ),
    "a loop copies methods": (
        "class Proxy: ...\nfor name in ('read', 'write'): setattr(Proxy, name, None)",
        "kit.Proxy().read()",
    ),
    "fields come from data": (
        "class Record:\n  def __init__(self, **fields): self.__dict__.update(fields)",
        "kit.Record(**{}).anything",
    ),
    "another function assigns the field": (
        "class Reply: ...\ndef get():\n  reply = Reply()\n  reply.took = 1\n  return reply",
        "kit.get().took",
    ),
    "a function has attributes": ("def patch(): ...\npatch.object = patch", "kit.patch.object(1)"),
    "a decorator adds a keyword": (
        "def policy(f):\n  def wrapper(*a, nan_policy=0, **k): return f(*a, **k)\n"
        "  return wrapper\n@policy\ndef mean(a): ...",
        "kit.mean([1], nan_policy='omit')",
    ),
    "a decorator gives an argument": (
        "def inject(f):\n  def wrapper(*a, **k): return f(1, *a, **k)\n  return wrapper\n"
        "@inject\ndef run(context, a): ...",
        "kit.run(1)",
    ),
    "a decorator makes a factory": (
        "def message(text):\n  def decorator(f):\n    @wraps(f)\n    def check(msg=None):\n"
        "      def wrapper(*a, **k): return f(*a, **k)\n      return wrapper\n    return check\n"
        "  return decorator\n@message('no')\ndef Url(v): ...",
        "kit.Url(), kit.Url(msg='a')",
    ),
    "a plain decorator makes a factory": (
        "def factory(f):\n  def make(msg=None):\n    def wrapper(*a, **k): return f(*a, **k)\n"
        "    return wrapper\n  return make\n@factory\ndef Url(v): ...",
        "kit.Url(), kit.Url(msg='a')",
    ),
    "a decorator's wrapper returns nothing": (
        "def locked(f):\n  def wrapper(a): f(a, lock)\n  return wrapper\n"
        "@locked\ndef run(a, lock): ...",
        "kit.run(1)",
    ),
    "a decorator's wrapper calls another function": (
        "def new(a, b=0): ...\ndef forward(f):\n  def wrapper(*a, **k): return new(*a, **k)\n"
        "  return wrapper\n@forward\ndef old(): ...",
        "kit.old(1, b=2)",
    ),
    "a decorator's wrapper is itself changed": (
        "from functools import partial\ndef bound(f):\n  def wrapper(*a, **k): return f(*a, **k)\n"
        "  wrapper = partial(wrapper, 1)\n  return wrapper\n@bound\ndef run(a): ...",
        "kit.run()",
    ),
    "a decorator drops every keyword": (
        "def lenient(f):\n  def wrapper(*a, **k): return f(*a)\n  return wrapper\n"
        "@lenient\ndef run(): ...",
        "kit.run(anything=1)",
    ),
    "a decorator sets defaults": (
        "def optional(f):\n  f.__defaults__ = (None,)\n  return f\n@optional\ndef run(a): ...",
        "kit.run()",
    ),
    "a decorator has the name of a standard one": (
        "def cache(f):\n  def wrapper(refresh=False): return f()\n  return wrapper\n"
        "@cache\ndef load(): ...",
        "kit.load(refresh=True)",
    ),
    "an import is decorated": ("from shlex import quote\nquote = inject(quote)", "kit.quote()"),
    "a method is replaced after its class": (
        "class Store:\n  def get(self, db): ...\nStore.get = inject(Store.get)",
        "kit.Store().get()",
    ),
    "a decorator changes a constructor": (
        "def inject(cls):\n  cls.__init__ = given(cls.__init__)\n  return cls\n"
        "@inject\nclass Store:\n  def __init__(self, db): ...",
        "kit.Store()",
    ),
    "a decorator puts an instance in place of its class": (
        "def single(cls): return cls()\n@single\nclass Store:\n  def get(self, key): ...",
        "kit.Store.get('a')",
    ),
    "a module has a ready-made object's method": (
        "class Dice:\n  def roll(self, sides): ...\n_dice = Dice()\nroll = _dice.roll",
        "kit.roll(6)",
    ),
    "a module fills its globals": (
        "for bits in (8, 16): globals()['uint%s' % bits] = int",
        "kit.uint8",
    ),
    "a function sets a global": ("def start():\n  global engine\n  engine = 1", "kit.engine"),
    "a module serves a name from a table": (
        "_LAZY = {'Late': 'x'}\ndef __getattr__(name):\n  if name in _LAZY: return 1\n"
        "  raise AttributeError",
        "kit.Late",
    ),
    "a base cannot be read": (
        "from elsewhere import Base\nclass Shell(Base): ...",
        "kit.Shell.instance(), kit.Shell(1, 2, colour=3)",
    ),
    "a base is named like one of typing's": (
        "class Protocol:\n  def send(self): ...\nclass Echo(Protocol): ...",
        "kit.Echo().send()",
    ),
    "an interface has no self": (
        "class Interface: ...\nclass Store(Interface):\n  def put(key, value): ...",
        "kit.Store().put(1, 2)",
    ),
    "only running picks the definition": (
        "import os\nif os.getenv('A'):\n  def run(a): ...\nelse:\n  def run(a, b): ...",
        "kit.run(1, b=2)",
    ),
    "a subclass takes more keywords": (
        "class Reader:\n  def read(self): ...\nclass Fast(Reader):\n  def read(self, size=0): ...\n"
        "def reader() -> Reader: ...",
        "kit.reader().read(size=1)",
    ),
    "a library promises less than it gives": ("def row() -> tuple: ...", "kit.row().price"),
    "the annotation is stale": ("", "def f(items: str):\n  items = [{}]\n  items[0].get('n')"),
    "a callable is annotated": (
        "",
        "from typing import Callable\ndef f(main: Callable[[int], int]): main(n=1)",
    ),
    "a version is a string": ("__version__ = '1.0'", "kit.__version__.split('.')"),
    "the class is tested": (
        "class A: ...\ndef make() -> A: ...",
        "x = kit.make()\nif hasattr(x, 'b'): x.b()\nif not isinstance(x, kit.A): x.c()",
    ),
    "a loop changes the class": ("", "x = 'a'\nfor _ in 'ab':\n  if _ == 'b': x.pop()\n  x = []"),
    "branches give two classes": ("", "x = []\nif input(): x = 'a'\nx.upper()"),
    "a function changes a global": ("", "x = []\ndef f():\n  global x\n  x = ''\nf()\nx.upper()"),
    "the program assigns it": (
        "class A: ...",
        "kit.A.extra = 1\nkit.more = 2\nkit.A().extra, kit.more",
    ),
    "a test swaps it for a mock": (
        "class Session: ...",
        "from unittest import mock\nwith mock.patch('kit.Session'): kit.Session.assert_called()",
    ),
    "the stub demands more than the class": ("", "import ast\nast.Assign(targets=[])"),
    "the stub omits what is private": ("", "import _frozen_importlib as it\nit._ModuleLock"),
    "a metaclass uses its new class": (
        "",
        "class Meta(type):\n  def __new__(cls, *a): type.__new__(cls, *a).register_fields()",
    ),
    "it is for Python 2": ("", "if str is bytes: unicode"),
    "the stub omits it": ("", "OSError().characters_written"),
    "it is for another platform": ("", "import signal, ctypes\nsignal.SIGBREAK, ctypes.windll"),
}

FAILS = {
    "a keyword is forwarded to a base": (
        "class Field:\n  def __init__(self, null=0): ...\n"
        "class Text(Field):\n  def __init__(self, **k): super().__init__(**k)",
        "kit.Text(null=1); kit.Text(nul=1)",
        "kit.Text(nul=)",
    ),
    "the body refuses a keyword": (
        "def field(**extra):\n  regex = extra.pop('regex', None)\n  if regex is not None:\n"
        "    raise TypeError('`regex` is removed. use `pattern` instead')\n  return extra",
        "kit.field(other=1, regex='a')",
        "kit.field(regex=)",
    ),
    "a wrapper passes everything on": (
        "def logged(f):\n  def wrapper(*a, **k): return f(*a, **k)\n  return wrapper\n"
        "@logged\ndef run(a): ...",
        "kit.run(1, 2)",
        "kit.run",
    ),
    "a decorator with options passes everything on": (
        "def logged(f=None, level=0):\n  def decorate(g):\n    @wraps(g)\n"
        "    def wrapper(*a, **k): return g(*a, **k)\n    return wrapper\n"
        "  if f: return decorate(f)\n  return decorate\n"
        "@logged\n@logged(level=1)\ndef run(a): ...",
        "kit.run()",
        "kit.run",
    ),
    "a decorator only registers a class": (
        "def register(cls):\n  ALL.append(cls)\n  return cls\n"
        "@register\nclass Store:\n  def __init__(self, db): ...",
        "kit.Store()",
        "kit.Store",
    ),
    "a module refuses a name from a table": (
        "_OLD = [('int', 1)]\n_GONE = {n: x for n, x in _OLD}\ndef __getattr__(name):\n"
        "  if name in _GONE: raise AttributeError\n  return name",
        "kit.int",
        "kit.int",
    ),
    "a lazy module does not list it": (
        "_LAZY = {'Late': 'x'}\ndef __getattr__(name):\n  if name in _LAZY: return 1\n"
        "  raise AttributeError",
        "kit.Later",
        "kit.Later",
    ),
    "an overload is chosen": (
        "from typing import Literal, overload\nclass Axes: ...\n"
        "@overload\ndef plots(n: Literal[1] = 1) -> tuple[int, Axes]: ...\n"
        "@overload\ndef plots(n: int) -> tuple[int, list[Axes]]: ...\ndef plots(n=1): ...",
        "kit.plots(2)[1].pop(); _, ax = kit.plots(); ax.pop()",
        "kit.Axes.pop",
    ),
    "a type variable is filled in": (
        "class Row: ...\ndef rows() -> list[Row]: ...",
        "for row in kit.rows(): row.save()",
        "kit.Row.save",
    ),
    "a return has no annotation": (
        "class Reply: ...\ndef _send(): return Reply()\ndef get():\n  r = _send()\n  return r",
        "kit.get().status",
        "kit.Reply.status",
    ),
    "it is awaited and entered": (
        "from typing import Self\nclass Client:\n  async def __aenter__(self) -> Self: ...\n"
        "  async def copy(self) -> Self: ...",
        "async def f():\n  async with kit.Client() as c: (await c.copy()).close()",
        "kit.Client.close",
    ),
    "the program's class inherits": (
        "class Base: ...",
        "class A(kit.Base): ...\nA().go()",
        "kit.Base.go",
    ),
    "a string has the same word": ("", "print('NaN', kit.NaN)", "kit.NaN"),
    "a type checker is told to look away": ("", "nothing_here  # type: ignore", "nothing_here"),
}


@pytest.fixture
def errors(site, findings):
    def check(library, code):
        install(site, "kit", "2.0", {"kit.py": library})
        return [name for _, name, level in findings(f"import kit\n{code}") if level == "error"]

    return check


@pytest.mark.parametrize(("library", "code"), WORKS.values(), ids=WORKS)
def test_code_that_works_is_no_error(errors, library, code):
    assert errors(library, code) == []


@pytest.mark.parametrize(("library", "code", "name"), FAILS.values(), ids=FAILS)
def test_code_that_must_fail_is_an_error(errors, library, code, name):
    assert errors(library, code) == [name]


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


@pytest.mark.parametrize(("binary", "level"), [(b"\0spin\0", "warning"), (b"\0stop\0", "error")])
def test_a_stubs_silence_needs_the_binary_to_agree(site, findings, binary, level):
    files = {"kit/__init__.py": "from ._core import Top", "kit/_core.pyi": "class Top: ..."}
    install(site, "kit", "2.0", files | {"kit/_core.so": binary})
    assert findings("import kit\nkit.Top().spin()") == [(2, "kit.Top.spin", level)]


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


@pytest.mark.parametrize(("methods", "count"), [(3, 0), (120, 1)])
def test_a_large_class_that_sets_options_is_no_record(site, findings, methods, count):
    source = "class Box:\n  def set(self, name): setattr(self, name, 1)\n"
    source += "".join(f"  def method_{number}(self): ...\n" for number in range(methods))
    install(site, "kit", "2.0", {"kit.py": source})
    assert findings("import kit\nkit.Box().nope") == [(2, "kit.Box.nope", "warning")] * count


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


@pytest.mark.parametrize(("base", "count"), [("", 1), ("(acme.Shape)", 0)])
def test_the_projects_method_excuses_only_a_class_that_it_extends(project, findings, base, count):
    write(project, {"mine.py": f"import acme\nclass Star{base}:\n    def shine(self): ..."})
    found = findings("import acme\nacme.shape().shine()")
    assert found == [(2, "acme.Shape.shine", "warning")] * count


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
