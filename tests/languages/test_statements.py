"""Whatever is said about a library can be pointed to in its source."""

import pytest

from tests.support.environments import install, publish

TODAY = "class Scaler: ...\ndef concat(tables): ...\n"
GETTER = "\ndef __getattr__(name):\n  if name in {}: {}\n  raise AttributeError"
SERVES = """
def __getattr__(name):
    old_names = {"scale": "Scaler"}
    if name in old_names:
        deprecate(name, 3)
        return globals()[old_names[name]]
    raise AttributeError(name)
"""


@pytest.fixture
def acme(site, registry):
    """Installs 3.0, and publishes the earlier texts of its module."""

    def make(today, earlier=(), **others):
        files = {f"acme/{name}.py": text for name, text in others.items()}
        install(site, "acme", "3.0", files | {"acme/__init__.py": TODAY + today})
        texts = dict(earlier) | {"3.0": today}
        publish(
            registry, "acme", {it: files | {"acme/__init__.py": TODAY + texts[it]} for it in texts}
        )

    return make


@pytest.fixture
def outcome(agent):
    def check(use):
        found = agent("check", "--json", "-", stdin=f"import acme\n{use}".encode()).json
        return [(each["severity"], each["message"]) for each in found["findings"]]

    return check


@pytest.mark.parametrize(
    "table",
    [
        'TRANSFORMERS = {"scale": "Scaler"}',
        'FEATURENAMES = {"scale": "Use Scaler for this."}',
        'LEGACY_CODECS = {"scale": "Scaler"}',
        'DEPRECATED_OPTIONS = {"scale": Scaler}',
        'LEGACY_UNITS = {"scale": "A Scaler step"}',
    ],
)
def test_a_table_of_something_else_gives_no_advice(docs, acme, table):
    acme(table)
    absent = docs("acme.scale")[0]
    assert (absent["text"], absent["replacement"]) == ("acme.scale is not in acme 3.0.", None)


def test_advice_that_is_read_from_code_is_not_quoted(docs, acme):
    acme('_MOVED = {"scale": "Scaler"}' + GETTER.format("_MOVED", "raise AttributeError"))
    assert docs("acme.scale")[0]["text"].endswith("According to acme 3.0: Use Scaler instead.")


def test_the_librarys_own_words_are_quoted(docs, acme):
    acme('_REMOVED = {"scale": "It was replaced by `Scaler`."}')
    assert docs("acme.scale")[0]["text"].endswith('acme 3.0: "It was replaced by `Scaler`."')


def test_nothing_is_put_in_the_mouth_of_the_standard_library(docs):
    assert "\n" not in docs("unittest.TestCase.assertEquals")[0]["text"]


def test_a_name_has_not_left_while_a_getter_serves_it(docs, acme):
    acme("", {"1.0": "scale = 1", "1.1": SERVES, "1.2": SERVES, "1.5": SERVES, "2.0": ""})
    assert "it left in 2.0" in docs("acme.scale")[0]["text"]


def test_a_name_that_is_served_today_is_not_absent(docs, acme, outcome):
    acme(SERVES, {"1.0": "scale = 1"})
    [entry] = docs("acme.scale")
    assert (entry["kind"], bool(entry["deprecated"])) == ("api", True)
    assert [severity for severity, _ in outcome("acme.scale")] == ["warning"]


def test_a_release_that_is_not_read_leaves_the_date_open(docs, acme, registry):
    acme("", {"1.0": "scale = 1", "1.1": "", "2.0": ""})
    unread = registry.routes["/simple/acme/"].body["files"][1]
    unread |= {"filename": "acme-1.1.tar.gz", "size": 10**8}
    assert "it left in 2.0 or earlier" in docs("acme.scale")[0]["text"]


def test_a_namesake_is_not_called_a_successor(docs, site, registry):
    install(site, "acme", "3.0", {"acme/__init__.py": "def load(): ...", "acme/io.py": ""})
    publish(registry, "acme", {"2.0": {"acme/__init__.py": "", "acme/io.py": "def load(): ..."}})
    assert docs("acme.io.load")[0]["text"].endswith("left in 3.0. acme.load has the same name.")


ENGINE = "class Engine:\n  def scale(self): ...\n"
COPIES = [
    "for name in dir(engine): globals()[name] = getattr(engine, name)",
    "globals().update(vars(Engine))",
    "globals().update({n: f for n, f in inspect.getmembers(engine)})",
    "this = sys.modules[__name__]\nfor n in Engine.__dict__: setattr(this, n, getattr(engine, n))",
    "def export():\n  for n in dir(engine): globals()[n] = getattr(engine, n)\nexport()",
    "def put(n, f): globals()[n] = f\nfor n in dir(engine): put(n, getattr(engine, n))",
    "me = importlib.import_module(__name__)\nfor n in dir(engine): setattr(me, n, vars(engine)[n])",
    "me = sys.modules.get(__name__)\nfor n in dir(engine): setattr(me, n, getattr(engine, n))",
    "globals(\n).update(vars(Engine))",
    "ns = sys.modules[\n__name__].__dict__\rfor n in dir(engine): ns[n] = getattr(engine, n)",
    "export(Engine, __name__)",
    "def __getattr__(name): return getattr(engine, name)",
    "from .copied import *",
]


@pytest.mark.parametrize("copy", COPIES)
def test_names_that_a_module_copies_have_not_left(docs, acme, outcome, copy):
    start = "import sys\nfrom .core import Engine\nengine = Engine()\n"
    acme(start + copy, {"1.0": "scale = gone = 1"}, core=ENGINE, copied=start + COPIES[0])
    assert outcome("acme.scale()") == []
    assert "may provide it at run time" in docs("acme.scale")[0]["text"]
    assert outcome("acme.gone") == [("error", "acme.gone is not in acme 3.0: it left in 3.0.")]


def test_names_that_are_copied_from_the_unknown_are_no_errors(acme, outcome):
    acme("engine = load()\n" + COPIES[0], {"1.0": "scale = 1"})
    [(severity, message)] = outcome("acme.scale")
    assert (severity, "left" in message) == ("warning", False)


@pytest.mark.parametrize(
    "copy",
    [
        "class Proxy: ...\nfor n in dir(Engine): setattr(Proxy, n, getattr(Engine, n))",
        "class Proxy:\n  def __init__(self, real=None):\n"
        "    for n in dir(real): setattr(self, n, getattr(real, n))",
        "def lend(to):\n  for n in dir(Engine): setattr(to, n, getattr(Engine, n))\n  return to\n"
        "@lend\nclass Proxy: ...",
    ],
)
def test_methods_that_a_class_copies_have_not_left(docs, acme, outcome, copy):
    acme(
        f"from .core import Engine\n{copy}", {"1.0": ENGINE.replace("Engine", "Proxy")}, core=ENGINE
    )
    assert outcome("acme.Proxy().scale()") == []
    assert "may provide it at run time" in docs("acme.Proxy.scale")[0]["text"]


def test_a_decorator_that_wraps_a_classs_own_methods_lends_it_nothing(acme, outcome):
    wrap = "def timed(to):\n  for n in dir(to): setattr(to, n, getattr(to, n))\n  return to\n"
    acme(f"{wrap}@timed\nclass Proxy: ...", {"1.0": ENGINE.replace("Engine", "Proxy")})
    assert [severity for severity, _ in outcome("acme.Proxy().scale()")] == ["error"]


def test_a_name_that_never_existed_is_not_cited(agent, acme, ollama):
    acme("", {"1.0": "scale = 1"})
    ollama.will("Ok")
    sources = agent("ask", "--json", "What do acme.Scaler.full_name and acme.scale do?").json[
        "sources"
    ]
    assert [source["title"] for source in sources] == ["acme 3.0", "acme 3.0 lacks acme.scale"]


@pytest.mark.parametrize("locale", ["en", "uk"])
def test_a_stubs_promise_for_another_locale_is_not_taught(agent, docs, site, ollama, locale):
    files = {
        "fakes/__init__.py": "class Fake:\n  def __getattr__(self, name): ...",
        "fakes/__init__.pyi": "class Fake:\n  def name(self): 'A name.'\n"
        "  def full_name(self): 'A full name.'",
        "fakes/config.py": f"DEFAULT_LOCALE = '{locale}'",
        "fakes/base.py": "class Provider:\n  def name(self): ...",
        "fakes/uk.py": "from . import base\nclass Provider(base.Provider):\n"
        "  def full_name(self): ...",
    }
    install(site, "fakes", "1.0", files)
    assert "Only a stub lists it" in docs("fakes.Fake.full_name")[0]["text"]
    ollama.goal = "function"
    ollama.will(*["```python\nimport fakes\ndef person(): return fakes.nope()\n```"] * 20)
    run = agent("ask", "--json", "Using fakes, write person() that returns a full name")
    titles = [source["title"] for source in run.json["sources"]]
    assert "fakes 1.0: fakes.Fake.name" in titles or locale == "uk"
    assert ("fakes 1.0: fakes.Fake.full_name" in titles) == (locale == "uk")


@pytest.mark.parametrize(
    "source",
    [
        "@deprecate_dims\ndef run(a, b=0): ...",
        "@ignore_deprecation_warnings\ndef run(a, b=0): ...",
        "def run(a, b=0):\n  _deprecate_dtypes('acme.run', a)",
        "def run(a, b=0):\n  deprecate('IM image format', 15)",
        "def run(a, b=0):\n  _warn_deprecated_python()",
    ],
)
def test_a_word_on_something_else_deprecates_no_function(acme, outcome, source):
    acme(source)
    assert outcome("acme.run(1)") == []


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("def run(b=0):\n  deprecate('acme.run', 4, 'concat')", "Use concat instead."),
        ("def run(b=0):\n  _deprecation_warning(module, 'run', remove=4)", ""),
        ("@deprecated(because='concat')\ndef run(b=0): ...", ""),
        ("def _run(b=0): ...\nrun = deprecated(_run)", ""),
        ("@deprecated_args(['b', 'c'])\ndef run(b=0, c=0): ...", ""),
        ("@deprecated_param('b', 'ignored')\ndef run(b=0): ...", ""),
        ("@renamed_kwarg(new='c', old='b')\ndef run(c=0): ...", "Use c instead."),
    ],
)
def test_a_successor_is_named_only_if_the_library_names_one(acme, outcome, source, advice):
    acme(source + "\ndef renamed_kwarg(**names): return other")
    [(_, message)] = outcome("acme.run(b=1)")
    assert message.endswith(f"is deprecated in acme 3.0. {advice}".strip())
