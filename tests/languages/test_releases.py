import os

import pytest

from tests.support.environments import install, make_venv, publish, wheel_of
from tests.support.files import write
from tests.support.server import Reply

TODAY = "def concat(tables): 'Join tables.'\ndef fetch(url, proxy=None): ...\nclass Table: ...\n"
FORMS = {
    "warning": 'def old():\n    warn("It is deprecated. Use acme.concat instead.", FutureWarning)',
    "variable": 'def old():\n    m = "Deprecated in favor of `concat`."\n    warn(m)',
    "decorator": '@deprecated("1.0", alternative="concat")\ndef old(): ...',
    "docstring": 'def old():\n    """Hi.\n\n    .. deprecated:: 1.0\n       Use :func:`concat`."""',
    "wrapper": 'old = deprecate("old", concat, "1.0")',
    "alias": "old = concat",
    "getattr": 'def __getattr__(name):\n    if name == "old":\n'
    '        warn("old is deprecated, use concat instead")\n        return concat',
}


@pytest.fixture
def history(site, registry):
    """Publishes the given texts of acme.py, and installs 3.0."""

    def make(texts, today=TODAY):
        install(site, "acme", "3.0", {"acme.py": today})
        releases = {version: {"acme.py": text} for version, text in texts.items()}
        publish(registry, "acme", releases | {"3.0": {"acme.py": today}})

    return make


def wheels_read(registry):
    return {path for path in registry.paths() if path.endswith(".whl")}


@pytest.mark.parametrize("form", FORMS)
def test_a_removed_name_with_the_library_s_own_advice(docs, history, form):
    history({"1.4": TODAY + FORMS[form], "1.5.3": TODAY + FORMS[form], "2.0.1": TODAY})
    absent, replacement = docs("acme.old")
    assert "not in acme 3.0: it left in 2.0, in favour of acme.concat." in absent["text"]
    assert absent["replacement"] == replacement["name"] == "acme.concat"


@pytest.mark.parametrize(
    "old",
    [
        'def fetch(url, proxies=None):\n    if proxies:\n        warn("proxies is deprecated. '
        "Use 'proxy' instead.\")",
        '@deprecate_kwarg("proxies", "proxy")\ndef fetch(url, proxy=None): ...',
    ],
)
def test_a_removed_keyword(docs, history, old):
    history({"2.0": old})
    assert docs("acme.fetch(proxies=...)")[0]["replacement"] == "proxy"


def test_advice_that_names_nothing_real_is_not_taken(docs, history):
    history({"2.0": TODAY + 'def old():\n    warn("Deprecated, use acme.merge instead.")'})
    [absent] = docs("acme.old")
    assert (absent["replacement"], "acme.merge" in absent["text"]) == (None, True)


def test_another_library_s_function_in_a_recipe_is_no_replacement(docs, history, site):
    install(site, "other", "1.0", {"other.py": "def read(): ..."})
    history({}, TODAY + '_REMOVED = {"old": "Use other.read(url) and split the result."}')
    assert docs("acme.old")[0]["replacement"] is None


@pytest.mark.parametrize(
    "code", ["-acme.concat", "1 / acme.concat", "not concat(x)", "concat(x) > 0"]
)
def test_an_operand_of_the_advice_is_no_replacement(docs, history, code):
    history({}, TODAY + f'_REMOVED = {{"old": "Use `{code}` instead."}}')
    absent = docs("acme.old")[0]
    assert absent["replacement"] is None and f"; use {code}." in absent["text"]


def test_an_exception_is_guessed_under_its_other_ending(docs, history):
    history({}, "class Timeout: ...\nclass TimeoutException(Exception): ...")
    assert docs("acme.TimeoutError")[1]["name"] == "acme.TimeoutException"


def test_today_s_own_table_of_removals_works_offline(docs, history):
    history({}, TODAY + '_REMOVED = {"old": "Use `concat` instead."}')
    assert docs("--offline", "acme.old")[0]["replacement"] == "acme.concat"


def test_a_name_from_a_later_release(docs, history):
    history({"3.1": TODAY, "3.2": TODAY + "new = 1", "4.0": TODAY + "new = 1"})
    assert "it came in 3.2" in docs("acme.new")[0]["text"]


@pytest.mark.parametrize("last", [0, 17, 38, 39])
def test_it_bisects_fetches_little_and_remembers(docs, history, registry, last):
    history({f"1.{n}": TODAY + "old = concat" * (n <= last) for n in range(40)})
    found = docs("acme.old")
    assert f"left in {'3.0' if last == 39 else f'1.{last + 1}'}," in found[0]["text"]
    assert len(wheels_read(registry)) <= 13
    assert docs("--offline", "acme.old") == found


def test_a_large_wheel_is_read_in_parts(docs, site, registry):
    install(site, "acme", "3.0", {"acme.py": TODAY})
    publish(
        registry, "acme", {"2.0": {"acme.py": TODAY + "old = concat", "x": os.urandom(3_000_000)}}
    )
    assert docs("acme.old")[0]["replacement"] == "acme.concat"
    ranges = [it.headers["Range"][6:].split("-") for it in registry.requests if ".whl" in it.path]
    assert sum(int(end) - int(start) for start, end in ranges) < 600_000


def test_without_evidence_there_are_only_marked_guesses(agent, history):
    history({"2.0": TODAY})
    run = agent("docs", "acme.concatt")
    assert (run.code, "A guess: acme.concat" in run.out) == (1, True)
    assert "A guess: acme.concat" in agent("docs", "acme.Table.concat").out


def test_history_that_cannot_be_read_is_said_so(agent, history, registry):
    history({"2.0": TODAY + "old = concat"})
    registry.routes["/files/acme-2.0-py3-none-any.whl"] = Reply(status=403)
    assert "releases of acme were not searched" in agent("docs", "acme.old").err


def test_another_version_is_read_from_its_wheel(docs, history):
    history({"1.5": "def old(a): ..."})
    [entry] = docs("--package", "acme==1.5", "old")
    assert (entry["version"], entry["signature"]) == ("1.5", "acme.old(a)")
    assert docs("--offline", "--package", "acme==1.5", "old") == [entry]


@pytest.mark.parametrize(
    "files",
    [{"requirements.txt": "acme==1.0"}, {"uv.lock": '[[package]]\nname = "acme"\nversion = "1.0"'}],
)
def test_a_package_that_is_not_installed_is_read_at_its_pin(docs, registry, project, files):
    publish(registry, "acme", {"1.0": {"acme.py": TODAY}, "2.0": {"acme.py": TODAY}})
    write(project, files)
    assert docs("--package", "acme", "concat")[0]["version"] == "1.0"


@pytest.mark.parametrize(
    ("change", "code", "cause"),
    [
        ({"hashes": {"sha256": "00"}}, 3, "hash"),
        ({"size": 10**9}, 3, "larger than"),
        ({"filename": "acme-1.0.tar.bz2"}, 3, "no wheel"),
        ({"filename": "acme-1.0.tar.gz"}, 3, "not a sound archive"),
        ({"filename": "acme-0.9-py3-none-any.whl"}, 1, "no acme==1.0"),
        ({"url": "/other", "hashes": {}}, 3, "not a sound wheel"),
    ],
)
def test_a_wheel_that_cannot_be_trusted(agent, site, registry, change, code, cause):
    publish(registry, "acme", {"1.0": {"acme.py": TODAY}})
    registry.routes["/other"] = Reply(wheel_of({"acme.py": TODAY})[:-30])
    registry.routes["/simple/acme/"].body["files"][0] |= change
    run = agent("docs", "--package", "acme==1.0", "concat")
    assert (run.code, run.out, cause in run.err) == (code, "", True)


def test_a_question_is_grounded_in_the_installed_version(agent, history, ollama):
    history({"2.0": TODAY + "old = concat"})
    ollama.will("Ok")
    question = "With acme, should I use acme.old or `fetch`? See e.g. notes.txt."
    run = agent("ask", "--json", question)
    assert ollama.chats[0]["messages"][-1]["content"].split("\n") == [
        "acme 3.0 is installed.",
        "acme.old is not in acme 3.0: it left in 3.0, in favour of acme.concat.",
        "acme.concat(tables)",
        "acme.fetch(url, proxy=None)",
        "",
        question,
    ]
    assert all(source["title"].startswith("acme 3.0") for source in run.json["sources"])


def test_a_source_below_the_current_folder_is_shown_by_its_short_path(
    agent, history, ollama, site, monkeypatch
):
    history({})
    monkeypatch.chdir(site.parent)
    ollama.will("Ok")
    shown = agent("ask", "What does acme.concat do?").err
    assert f"Source: acme 3.0  {site.name}{os.sep}acme.py\n" in shown


def test_grounding_keeps_to_its_budget(agent, site, ollama):
    names = [f"function_{letter}" for letter in "abcdefghijklmnopqrst"]
    install(site, "acme", "1", {"acme.py": "".join(f"def {it}(a, b, c, d): ...\n" for it in names)})
    ollama.will("Ok")
    agent("ask", " ".join(f"acme.{name}" for name in names))
    assert 300 < len(ollama.chats[0]["messages"][-1]["content"].partition("\n\n")[0]) < 800


def test_a_built_in_that_a_module_only_imports_does_not_date_a_removal(docs, site, registry):
    parts = "from builtins import int\n__all__ = ['a']\na = 1\nfor n in ['a']: __all__.append(n)"
    texts = {"1.0": "int = 1", "2.0": "from .parts import *", "3.0": ""}
    files = {it: {"acme/__init__.py": text, "acme/parts.py": parts} for it, text in texts.items()}
    install(site, "acme", "3.0", files["3.0"])
    publish(registry, "acme", files)
    assert "it left in 2.0" in docs("acme.int")[0]["text"]


INHERITS = "from other import Base\nclass Shell(Base): ..."
DEFINES = "class Shell:\n    def instance(self): ..."


def test_a_name_that_may_be_inherited_has_not_left(docs, history):
    history({"1.0": DEFINES}, INHERITS)
    assert "may provide it at run time" in docs("acme.Shell.instance")[0]["text"]


@pytest.mark.parametrize("unreadable", [INHERITS, "print 'Python 2'"])
def test_a_release_that_cannot_be_read_does_not_date_a_removal(docs, history, unreadable):
    history({"1.0": DEFINES, "2.0": unreadable}, "class Shell: ...")
    assert "it was last defined in 1.0, and may have" in docs("acme.Shell.instance")[0]["text"]


@pytest.mark.parametrize(
    ("default", "test", "is_deprecated"),
    [
        ("None", "data is not None", True),
        ("no_default", "data is not lib.no_default", True),
        ("False", "data", True),
        ("True", "data is False or other", True),
        ("None", "isinstance(data, Masked)", False),
        ("None", "data == 'old'", False),
        ("None", "data is None", False),
        ("None", "data is not None and other", False),
        ("no_default", "data is no_default", False),
    ],
)
def test_only_a_warning_on_every_use_deprecates_a_parameter(
    agent, history, default, test, is_deprecated
):
    history({}, f"def f(data={default}):\n    if {test}:\n        warn('This data is deprecated.')")
    run = agent("check", "-", stdin=b"import acme\nacme.f(data=1)")
    assert ("deprecated" in run.out) == is_deprecated


@pytest.mark.parametrize(
    ("words", "is_deprecated"),
    [
        ("", True),
        ("Use `rows` instead.", True),
        ("The `data` keyword has no effect.", True),
        ("Passing a dict is deprecated.", False),
        ("The default value of `data` will change.", False),
        ("`data` must hold only numbers.", False),
    ],
)
def test_a_docstring_s_note_on_some_values_deprecates_nothing(agent, history, words, is_deprecated):
    doc = f"Hi.\n\ndata : list\n    .. deprecated:: 1.0\n        {words}"
    history({}, f"def f(data=None):\n    {doc!r}")
    run = agent("check", "-", stdin=b"import acme\nacme.f(data=1)")
    assert ("deprecated" in run.out) == is_deprecated


@pytest.mark.parametrize(
    ("python", "name", "words"),
    [
        ("3.13", "unittest.TestCase.assertEquals", "left in 3.12, in favour of unittest.TestCase"),
        ("3.11", "itertools.batched", "came in 3.12"),
    ],
)
def test_the_standard_library_has_a_history(docs, registry, tmp_path, python, name, words):
    make_venv(tmp_path / "other", python)
    assert words in docs("--python", tmp_path / "other", name)[0]["text"]
    assert registry.paths() == []


@pytest.mark.parametrize(("installer", "is_asked"), [("uv", False), ("conda", True)])
def test_the_name_of_a_local_install_stays_here(
    agent, history, site, registry, installer, is_asked
):
    history({"2.0": TODAY + "old = concat"})
    write(site / "acme-3.0.dist-info", {"direct_url.json": "{}", "INSTALLER": installer})
    run = agent("check", "--json", "-", stdin=b"import acme\nacme.old()")
    assert (run.code, run.json["complete"], bool(registry.paths())) == (1, True, is_asked)


def test_each_release_is_opened_once_for_all_names(agent, site, registry):
    install(site, "acme", "3.0", {"acme/__init__.py": "", "acme/a.py": "", "acme/b.py": ""})
    old = {"acme/__init__.py": "", "acme/a.py": "x = 1", "acme/b.py": "y = 1"}
    publish(registry, "acme", {"2.0": old})
    run = agent("check", "-", stdin=b"from acme.a import x\nfrom acme.b import y")
    assert run.out.count("it left in 3.0") == 2
    assert sum(path.endswith(".whl") for path in registry.paths()) == 1


@pytest.mark.parametrize("path", ["/simple/acme/", "/files/acme-2.0-py3-none-any.whl"])
def test_after_one_failure_other_names_do_not_wait_for_the_network(agent, history, registry, path):
    history({"2.0": TODAY})
    registry.routes[path] = Reply(status=403)
    agent("check", "-", stdin=b"from acme import a, b, c")
    assert registry.paths().count(path) == 1
