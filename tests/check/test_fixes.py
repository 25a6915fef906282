"""What `--fix` writes, and what it leaves."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcli.base.errors import ServiceError
from agentcli.check.findings import Finding
from agentcli.check.spans import Span, TextEdit
from agentcli.check.text_edits import EditedText, without_overlaps
from agentcli.languages.python.api.signature import Parameter, Signature
from agentcli.languages.python.fixes.forwarding import Forward, new_arguments
from agentcli.languages.python.releases.history import ReleaseHistory
from tests.support.environments import install, publish
from tests.support.files import saved_as, write

BY = {"web/common/__init__.py": "", "web/common/by.py": "class By:\n    ID = 'id'"}
TODAY = """\
import functools
class Driver:
    def find(self, by="id", value=None): return by, value
    def items(self): yield 1
def total(values, axis=None): return values
class Array:
    def ravel(self): ...
def isin(a, b) -> Array: return a
def pair(first, second): return first, second
def connect(proxy=None, timeout=1, mode="a", retries=0): return proxy
def narrow(a): ...
class Error(Exception): ...
INFINITY = 1e999
route = functools.partial(print)
"""
YESTERDAY = """\
import functools
from safe import Markup, escape
from web.common.by import By
class Driver:
    def find(self, by="id", value=None): return by, value
    def find_by_id(self, id_):
        warn("find_by_id is deprecated. Use find() instead.")
        return self.find(by=By.ID, value=id_)
    def iteritems(self):
        warn("iteritems is deprecated. Use .items instead.")
        yield from self.items()
def total(values, axis=None): return values
def product(*args, **kwargs):
    "Its note names no successor."
    message = "product is deprecated."
    warn(message)
    return total(*args, **kwargs)
def row_total(rows):
    warn("row_total is deprecated. Use total instead.")
    return total(rows, axis=0)
def flat_total(values, axis=-1):
    warn("flat_total is deprecated. Use total instead.")
    return total(values, axis)
@contextmanager
def managed_total(values, axis=None):
    warn("managed_total is deprecated. Use total instead.")
    return total(values, axis)
def in1d(a, b):
    warn("in1d is deprecated. Use isin instead.")
    return isin(a, b).ravel()
def member(a, b, invert=False):
    warn("member is deprecated. Use isin instead.")
def isin(a, b): return a
def pair(first, second): return first, second
def swapped(a, b):
    warn("swapped is deprecated. Use pair instead.")
    return pair(b, a)
@deprecate_kwarg("kind", "mode", mapping={"old": "a"})
def connect(proxy=None, timeout=1, mode="a", retries=0, proxies=None, wait=None):
    if proxies:
        warn("proxies is deprecated. Use `proxy` instead.")
    if wait is not None:
        warn("wait is deprecated. Use `timeout` instead.")
        timeout = wait
    return proxies or proxy
def wide(*args, **kwargs):
    warn("wide is deprecated. Use narrow instead.")
    return narrow(*args, **kwargs)
def narrow(a, b=None): ...
class Error(Exception): ...
class Failure(Error):
    ".. deprecated:: 1.0 Use `Error` instead."
    def __init__(self, *args):
        warn("Failure is deprecated. Use Error instead.")
        super().__init__(*args)
Fault = deprecated(Error, "Use Error instead.")
INFINITY = 1e999
Infinity = INFINITY
route = functools.partial(print)
def url(pattern, name=None):
    warn("url is deprecated. Use route instead.")
    return route(pattern, name)
"""


@pytest.fixture(autouse=True)
def _web(site, registry):
    install(site, "safe", "1.0", {"safe.py": "class Markup: ...\ndef escape(text): ..."})
    install(site, "web", "2.0", {"web/__init__.py": TODAY} | BY)
    publish(registry, "web", {"1.0": {"web/__init__.py": YESTERDAY} | BY})


@pytest.fixture
def fixed(agent, project):
    """A file's text after `--fix`."""

    def fix(text, *flags, name="a.py"):
        write(project, {name: text})
        agent("check", "--fix", name, *flags)
        return (project / name).read_text()

    return fix


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("web.product([1], axis=1), web.product", "web.total([1], axis=1), web.total"),
        ("web.Infinity, web.Failure, web.Fault", "web.INFINITY, web.Error, web.Error"),
        ("web.Driver().iteritems()", "web.Driver().items()"),
        ("web.connect(wait = 2)", "web.connect(timeout = 2)"),
        ("web.url('a', name='b')", "web.route('a', name='b')"),
        ("web.url(pattern='a')", "web.route('a')"),
        ("web.row_total(\n    ([1]),  # why\n)", "web.total(\n    ([1]), axis=0,  # why\n)"),
        ("web.row_total(rows=[1])", "web.total(values=[1], axis=0)"),
        ("web.flat_total(1), web.flat_total(1, 0)", "web.total(1, axis=-1), web.total(1, 0)"),
        ("web.swapped(input(), 2)", "web.pair(second=input(), first=2)"),
    ],
)
def test_fix_does_what_the_old_release_did(fixed, old, new):
    assert fixed(f"import web\n{old}\n") == f"import web\n{new}\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("web.member(1, 2)", "web.isin(1, 2)"),
        ("web.connect(proxies={})", "web.connect(proxy={})"),
    ],
)
def test_a_name_with_behaviour_of_its_own_needs_unsafe_fixes(fixed, old, new):
    assert fixed(f"import web\n{old}") == f"import web\n{old}"
    assert fixed(f"import web\n{old}", "--unsafe-fixes") == f"import web\n{new}"


def test_a_forwarder_that_is_passed_as_a_value_keeps_its_own_code(fixed):
    text = "import web\nlist(map(web.row_total, []))\n"
    assert fixed(text) == text
    assert "    return web.total(rows, axis=0)\n" in fixed(text, "--unsafe-fixes")


@pytest.mark.parametrize(
    "code",
    [
        "web.Driver().find_by_id(*['user'])",
        "web.connect(wait=1, timeout=2)",
        "web.wide(1, b=2)",
        "web.wide(1, 2)",
        "web.connect(kind='old')",
    ],
)
def test_a_fix_that_would_break_its_call_is_dropped_and_the_others_stay(fixed, code):
    text = f"import web\nweb.{{0}}(1)\n{code}\nweb.{{0}}(2)\n"
    assert fixed(text.format("product"), "--unsafe-fixes") == text.format("total")


def test_a_constant_argument_comes_with_its_import(fixed):
    text = "import web\nbrowser = web.Driver()\n" + "browser.{}'user')\n" * 2
    assert fixed(text.format(*["find_by_id("] * 2)) == (
        "from web.common.by import By\n" + text.format(*["find(By.ID, "] * 2)
    )


def test_there_is_no_fix_while_the_old_release_cannot_be_read(agent, monkeypatch):
    def fail(*_):
        raise ServiceError("The registry is down.")

    monkeypatch.setattr(ReleaseHistory, "api_at", fail)
    run = agent("check", "--json", "-", stdin=b"import web\nweb.row_total(1)")
    assert run.json["findings"][0]["fix"] is None


IMPORTS = {
    "from web import Driver, Markup, escape\nescape(Markup())": (
        "from web import Driver\nfrom safe import Markup, escape\nescape(Markup())"
    ),
    "from web import escape as e  # why\ne(1)": "from safe import escape as e  # why\ne(1)",
    "from safe import escape\nfrom web import escape\nescape(1)": (
        "from safe import escape\nescape(1)"
    ),
    "from web import (\n    Driver,  # a\n    escape,\n    product,  # b\n)\nproduct(escape)": (
        "from safe import escape\nfrom web import (\n    Driver,  # a\n    total,  # b\n)\n"
        "total(escape)"
    ),
    "if input(): from web import Driver, escape; escape(1)": (
        "if input(): from web import Driver; from safe import escape; escape(1)"
    ),
    "from web import product\nf'{product(1)}'\ndef f(product): return product": (
        "from web import total\nf'{total(1)}'\ndef f(product): return product"
    ),
    "from web import product, total\nproduct(total)": "from web import total\ntotal(total)",
    "from web import product\ndef f(total): return product(total)": (
        "from web import total as product\ndef f(total): return product(total)"
    ),
    "from web import product\n__all__ = ['product']\nproduct(1)": (
        "from web import total as product\n__all__ = ['product']\nproduct(1)"
    ),
    "from web import Failure\ndef f(a: 'Failure'): raise Failure": (
        "from web import Error as Failure\ndef f(a: 'Failure'): raise Failure"
    ),
    "from web import row_total\nrow_total(1)": "from web import total\ntotal(1, axis=0)",
    "import web\nweb.Markup(web.escape)": "import safe\nimport web\nsafe.Markup(safe.escape)",
    "import safe as s, web\nweb.Markup()": "import safe as s, web\ns.Markup()",
    "import web\ndef f(safe): return web.escape(safe)": (
        "from safe import escape\nimport web\ndef f(safe): return escape(safe)"
    ),
    "import safe, web\ndef f(safe, escape): return web.escape(1)": (
        "import safe as safe_\nimport safe, web\ndef f(safe, escape): return safe_.escape(1)"
    ),
    "def f():\n    import web\n    web.escape(1)": (
        "def f():\n    import safe\n    import web\n    safe.escape(1)"
    ),
}


@pytest.mark.parametrize(("old", "new"), IMPORTS.items())
def test_fix_changes_an_import_with_its_uses_and_respects_scopes(fixed, old, new):
    assert fixed(old) == new


@pytest.mark.parametrize(
    ("name", "text", "added"),
    [
        ("a.py", '#!/usr/bin/python\n"""Doc."""\n{}json.dumps(1), json.loads', "import json\n"),
        ("a.py", "from __future__ import annotations; {}x = json.dumps(1)", "import json; "),
        ("a.py", "# Licence\n\n{}# About f\n@print\ndef f(): json.dumps(1)", "import json\n"),
        ("a.md", "> ```python\n> {}json.dumps(1)\n> json.loads\n> ```", "import json\n> "),
        ("a.md", "1. So:\n\n   ```py\n   {}json.dumps(1)\n   ```", "import json\n   "),
        ("a.md", "```pycon\n>>> {}json.dumps(1)\n'1'\n```", "import json\n>>> "),
        ("a.md", "```python\nIn [1]: {}json.dumps(1)\nOut[1]: 1\n```", "import json\nIn [1]: "),
        (
            "a.md",
            "```py\n1\n```\n```py\n{}json.dumps\n```\n```py\njson.loads\n```",
            "import json\n",
        ),
    ],
)
def test_a_forgotten_import_lands_once_in_the_right_place(fixed, name, text, added):
    assert fixed(text.format(""), name=name) == text.format(added)


def test_fix_goes_on_to_what_an_import_uncovers(fixed):
    text = "{}web.total(1), web.{}(1), web.invented"
    assert fixed(text.format("", "product")) == text.format("import web\n", "total")


def test_fix_adds_no_import_of_a_package_that_does_not_exist(fixed):
    assert fixed("np.zeros(1)", "--unsafe-fixes") == "np.zeros(1)"


@pytest.mark.parametrize(
    ("name", "header", "is_own"),
    [
        ("src/_vendor/a.py", "", False),
        ("third_party/a.py", "", False),
        ("a_pb2.py", "# Generated by the protocol buffer compiler.\n", False),
        ("a.py", '"""Tables.\n\nDO NOT EDIT.\n"""\n', False),
        ("versioneer.py", "# Version: 0.18\n", False),
        ("six.py", "__version__ = '1.16.0'\n", False),
        ("six.py", "", True),
        ("vendor.py", "__version__ = '1.0'\n", True),
        ("a.py", '"""Plots the data that is\ngenerated by the sensor."""\n', True),
    ],
)
def test_a_vendored_or_generated_file_is_checked_but_left(agent, project, name, header, is_own):
    write(project, {name: f"{header}import web\nweb.product(1)"})
    run = agent("check", "--fix", name)
    assert ("total" in (project / name).read_text(), run.code) == (is_own, int(not is_own))
    assert ("so it was not fixed" in run.err) != is_own


@pytest.mark.parametrize(("link", "path"), [("a.py", "a.py"), (".", "lib/a.py")])
def test_fix_never_writes_through_a_link_to_outside(agent, project, tmp_path_factory, link, path):
    outside = tmp_path_factory.mktemp("outside")
    write(outside, {"a.py": (text := "import web\nweb.product(1)")})
    try:
        (project / path.partition("/")[0]).symlink_to(outside / link)
    except OSError:
        pytest.skip("Links cannot be made here.")
    run = agent("check", "--fix", path)
    assert ((outside / "a.py").read_text(), "outside the project" in run.err) == (text, True)


@pytest.mark.parametrize(("coding", "word"), [("latin-1", "café"), ("shift_jis", "表")])
def test_fix_keeps_a_declared_encoding(agent, project, coding, word):
    text = f"# coding: {coding}\nimport web\nprint('{word}', web.{{}}(1))\n"
    write(project, {"a.py": text.format("product").encode(coding)})
    agent("check", "--fix", "a.py")
    assert (project / "a.py").read_bytes() == text.format("total").encode(coding)


@pytest.mark.parametrize(
    ("code", "meant"),
    [
        ("import acme\nacme.conact([])", "acme.concat"),
        ("import acme\nacme.load('a', seperator=';')", "separator"),
        ("import os\nos.removedir('a')", "os.removedirs"),
        ("import os\nos.exists('a')", "os.path.exists"),
    ],
)
def test_a_like_spelling_is_only_suggested(agent, project, code, meant):
    write(project, {"a.py": code})
    run = agent("check", "--fix", "--unsafe-fixes", "a.py")
    assert ((project / "a.py").read_text(), f"Did you mean {meant}" in run.out) == (code, True)


@pytest.mark.parametrize(
    "text",
    ["import web\nfirst, second = web.member(1, 2)", "import datetime\ndatetime.date\ntime()"],
)
def test_even_an_unsafe_fix_is_not_a_guess(fixed, text):
    assert fixed(text, "--unsafe-fixes") == text


@pytest.mark.parametrize("set_up", ["os.environ['THREADS'] = '1'", "sys.path.insert(0, 'lib')"])
def test_a_forgotten_import_follows_the_set_up(fixed, set_up):
    start = f"import os, sys\n{set_up}\n"
    assert fixed(f"{start}json.dumps(1)\n") == f"{start}import json\njson.dumps(1)\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("import web\nweb.in1d(1, 2)", "import web\nweb.isin(1, 2).ravel()"),
        ("from collections import Mapping", "from collections.abc import Mapping"),
        ("import collections.abc\ncollections.Set", "import collections.abc\ncollections.abc.Set"),
    ],
)
def test_a_small_body_is_inlined_and_a_moved_class_followed(fixed, old, new):
    assert fixed(old) == new


def test_fix_leaves_a_keyword_whose_value_must_change_too(agent, project):
    write(project, {"a.py": (text := "import acme\nacme.load('a', spaced=True)")})
    assert "in favour of separator" in agent("check", "--fix", "a.py").out
    assert (project / "a.py").read_text() == text


@pytest.mark.parametrize(
    "advice", ["`-kit.new`", "`kit.new(a, axis=0)`", "`new(a, 2)`", "`kit.new` with a dtype"]
)
def test_fix_leaves_a_name_whose_advice_is_more_than_a_name(agent, project, site, advice):
    source = f'def new(*a): ...\ndef olds(): ...\n_REMOVED = {{"old": "Use {advice}."}}'
    install(site, "kit", "2.0", {"kit.py": source})
    write(project, {"a.py": (text := "import kit\nkit.old(1)")})
    shown = agent("check", "--offline", "--fix", "a.py").out
    assert ("kit.new" in shown, "Did you mean" in shown) == (True, False)
    assert (project / "a.py").read_text() == text


def test_fix_imports_in_the_block_that_needs_it_and_keeps_a_legacy_encoding(agent, project):
    text, legacy = (
        "```py\r\n1 + 1\n```\n```py\n{}acme.{}(1, 2)\r\n```\n",
        b"# caf\xe9\njson.dumps(1)",
    )
    write(project, {"a.py": legacy, "b.md": text.format("import acme\n", "in1d").encode()})
    write(project, {"c.md": text.format("", "isin").encode()})
    agent("check", "--fix", ".")
    assert (project / "a.py").read_bytes() == legacy.replace(b"json", b"import json\njson")
    assert (project / "b.md").read_bytes().decode() == text.format("import acme\n", "isin")
    assert (project / "c.md").read_bytes().decode() == text.format("import acme\n", "isin")


@saved_as
def test_fix_changes_only_what_there_is_evidence_for(agent, project, save):
    text = '"""Café."""\n{}import acme\n'
    text += 't = acme.load("é", {}=";"); acme.{}(t, json.dumps(1))\nt.append(1)\n'
    write(project, {"a.py": save(text.format("", "sep", "in1d"))})
    run = agent("check", "--fix", "a.py")
    assert (project / "a.py").read_bytes() == save(
        text.format("import json\n", "separator", "isin")
    )
    assert (run.code, run.out.count("error"), "3 repaired" in run.err) == (1, 1, True)


@given(st.text("ab\n", max_size=12), st.data())
def test_edits_that_are_kept_never_overlap(text, data):
    def place(offset):
        return text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset) - 1

    ends = st.lists(st.integers(0, len(text)), min_size=2, max_size=2).map(sorted)
    edits, lengths = {}, {}
    for start, end in data.draw(st.lists(ends)):
        span = Span(*place(start), *place(end))
        edits[Finding("", span, "", "", "error", "")] = [TextEdit(span, "X")]
        lengths[span] = end - start
    kept = [edit for own in without_overlaps(edits).values() for edit in own]
    edited = EditedText(text, kept)
    assert len(edited.text) == len(text) + sum(1 - lengths[edit.span] for edit in kept)
    assert [edited.text[written.start] for written in edited.written] == ["X"] * len(kept)


@given(st.permutations(["a", "b", "c", "9"]), st.integers(0, 4), st.integers(0, 3), st.data())
def test_an_inlined_call_binds_what_the_old_function_did(values, unnamed, count, data):
    def new(w=0, x=0, y=0, z=0):
        return w, x, y, z

    def signature(**defaults):
        return Signature(tuple(Parameter(name, default=str(it)) for name, it in defaults.items()))

    named = [f"{name}={value}" for name, value in zip("wxyz", values, strict=True)]
    call = f"new({', '.join(values[:unnamed] + named[unnamed:])})"
    old = eval(f"lambda a=0, b=7, c=8: {call}", {"new": new})
    keywords = data.draw(st.lists(st.sampled_from("abc"[count:] or "a"), unique=True))[: 3 - count]
    forward = Forward(signature(a=0, b=7, c=8), signature(w=0, x=0, y=0, z=0), call, {})
    given_values = iter(range(10, 20))
    written = ", ".join(
        (argument.keyword and f"{argument.keyword}=")
        + (argument.constant or str(next(given_values)))
        for argument in new_arguments(forward, count, keywords)
    )
    by_keyword = {keyword: value for value, keyword in enumerate(keywords, 10 + count)}
    assert eval(f"new({written})") == old(*range(10, 10 + count), **by_keyword)
