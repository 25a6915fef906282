"""A fix keeps behaviour. Each program runs on kit 1.0, and after its fix on kit 2.0."""

import json
import os

import pytest

from agentcli.frontends.ui.approval import Approval
from tests.support.difference import level_of_fix, sources_of
from tests.support.environments import install, publish
from tests.support.files import write

SAFE, UNSAFE, LEFT = "safe", "unsafe", ""
BOTH = """\
from warnings import warn
MISSING = object()
class Model:
    def dump(self): return "all"
    def rows(self): return [1, 2]
    def close(self): ...
class Error(Exception): ...
def area(x): return x * 2
def length(text): return len(text) / 2
def box(text): return 0, 0, len(text), 1
def now(zone=None): return zone or "local"
def flat(values): return list(values)
UTC = "utc"
"""


@pytest.fixture
def level(agent, project, site, registry, tmp_path):
    """The level of the fix that a program gets. `old` and `new` are added to the two releases."""

    def fix(old, new, program, others=None, command=("check", "."), modules=None):
        old_files = {"kit/__init__.py": BOTH + old}
        new_files = {"kit/__init__.py": BOTH + new} | (modules or {})
        install(site, "kit", "2.0", new_files)
        publish(registry, "kit", {"1.0": old_files, "2.0": new_files})
        write(tmp_path / "old", old_files)
        write(project, {"main.py": f"import kit\n{program}\n"} | (others or {}))
        return level_of_fix(agent, project, tmp_path / "old", site, *command)

    return fix


FORWARDS = """\
class Base(Model):
    def dict(self):
        warn("dict is deprecated. Use dump instead.", DeprecationWarning)
        return self.dump()
"""
SHOW = "def show(user: kit.Base): print(user.dict())\n"
HIDES = "    def dict(self): return 'hidden'\n"


@pytest.mark.parametrize(
    ("program", "other", "expected"),
    [
        (f"{SHOW}show(kit.Base())", "", SAFE),
        (f"{SHOW}show(kit.Base())", "class Bag(list):\n    def dump(self): ...", SAFE),
        (f"{SHOW}show(kit.Base())", f"class StandIn:\n{HIDES}", UNSAFE),
        (f"class User(kit.Base):\n{HIDES}{SHOW}show(User())", "", LEFT),
        (
            f"import b\n{SHOW}show(b.User())",
            f"from kit import Base as B\nclass User(B):\n{HIDES}",
            LEFT,
        ),
        (
            f"import b\nclass User(b.Shy, kit.Base): ...\n{SHOW}show(User())",
            f"class Shy:\n{HIDES}",
            LEFT,
        ),
        (f"class A(kit.Base): ...\nclass B(A):\n  dict = lambda _: 0\n{SHOW}show(B())", "", LEFT),
        (f"{SHOW}kit.Base.dict = lambda _: 0\nshow(kit.Base())", "", LEFT),
        (f"{SHOW}kit.Base.dict, a = lambda _: 0, 1\nshow(kit.Base())", "", LEFT),
        (f"{SHOW}show(type('A', (kit.Base,), {{'dict': lambda _: 0}})())", "", LEFT),
        (f"{SHOW}setattr(kit.Base, 'dict', lambda _: 0)\nshow(kit.Base())", "", LEFT),
    ],
)
def test_a_method_keeps_its_name_if_the_project_overrides_it(level, program, other, expected):
    assert level(FORWARDS, FORWARDS, program, {"b.py": other}, ("check", "main.py")) == expected


def test_a_new_name_does_not_run_into_a_member_of_the_projects(level):
    program = "class Mine(kit.Base):\n    def show(self): return 1\nprint(Mine().old())"
    base = "class Base:\n    def show(self): return 2\n"
    assert level(f"{base}    old = show\n", base, program) == LEFT


def test_nor_is_it_safe_if_the_library_does(level):
    library = f"{FORWARDS}class Shy(Base):\n{HIDES}"
    assert level(library, library, f"{SHOW}show(kit.Base())") == UNSAFE


def test_an_argument_gets_no_name_that_an_override_lacks(level):
    old = "class Base:\n    def go(self, n=1): return n + 1\n"
    program = "class Mine(kit.Base):\n    def go(self, n=1): return n\n"
    program += "def run(it: kit.Base): print(it.go(2))\nrun(Mine())"
    new = "class Base:\n    def go(self, *, count=1): return count + 1\n"
    assert level(old, new, program, command=("upgrade", "kit", "--from=kit==1.0")) == LEFT


@pytest.mark.parametrize(
    "program",
    [
        "from two import trapz\nprint(trapz(1))",
        "import two as t\nprint(t.trapz(1))",
        "from two import *\nprint(trapz(1))",
        "from relay import trapz\nprint(trapz(1))",
        "import two\nprint(getattr(two, 'trapz')(1))",
        "import two\nvars(two)['trapz'] = abs\nprint(two.run())",
    ],
)
def test_a_name_that_others_import_through_a_module_stays_bound(level, program):
    others = {"two.py": "from kit import trapz\ndef run(): return trapz(3)\n"}
    others["relay.py"] = "from two import *"
    assert level("trapz = area", "", program, others, ("check", "two.py")) == SAFE


@pytest.mark.parametrize("name", ["ITEMS", "THINGS"])
def test_an_import_that_only_others_use_is_not_dropped(level, name):
    others = {"two.py": f"from kit import ITEMS as {name}\n"}
    assert level("ITEMS = [1]", "", f"from two import {name}\nprint({name})", others) == LEFT


def test_a_name_that_is_reached_through_the_projects_module_is_not_renamed(level):
    others = {"two.py": "from kit import later\n"}
    assert (
        level(LATER, LATER, "import two\nprint(two.later(1))", others, ("check", "main.py")) == LEFT
    )


def test_a_fix_that_adds_a_finding_to_another_file_is_dropped(level, project):
    kit = """\
class New: ...
@deprecated("Use New instead.")
class Old:
    def size(self): return 1
def later(x):
    warn("later is deprecated. Use area instead.", DeprecationWarning)
    return area(x)
"""
    kit = f"def deprecated(text): return lambda it: it\n{kit}"
    two = "import kit\nThing = kit.Old\nSIZE = kit.{}(1)\n"
    program = "from two import Thing\nprint(Thing().size())"
    assert level(kit, kit, program, {"two.py": two.format("later")}, ("check", "two.py")) == SAFE
    assert (project / "two.py").read_text() == two.format("area")


def test_a_fix_must_not_turn_an_error_into_an_unchecked_name(level):
    canvas = (
        "class Canvas:\n    def __init__(self): self.pen = eval('Pen()')\nclass Pen:\n    x = 1\n"
    )
    old = canvas.replace("class Pen", "    def rgb(self): return self.pen.rgb()\nclass Pen")
    assert level(f"{old}    def rgb(self): return 1\n", canvas, "print(kit.Canvas().rgb())") == LEFT


LIMITED = "class Limited(int):\n    low = 0\n"


@pytest.mark.parametrize(
    ("moved", "expected"),
    [(LIMITED, SAFE), (f"class Model: ...\n{LIMITED}", LEFT), (LIMITED.replace("0", "1"), LEFT)],
    ids=["moved", "in a copy of the old library", "a namesake"],
)
def test_a_class_is_followed_only_to_where_it_is_the_same(level, moved, expected):
    assert level(LIMITED, "", "print(kit.Limited.low)", modules={"kit/v1.py": moved}) == expected


CUT = "def cut(rows, start={}): return rows[start:]\n"


@pytest.mark.parametrize("call", ["old([1, 2])", "old([1, 2], 1)", "old(rows=[1, 2])"])
@pytest.mark.parametrize(
    "old", ["old = cut", "def old(rows, start=0): return cut(rows, start)"], ids=["alias", "call"]
)
def test_a_default_that_the_successor_has_lost_is_spelt_out(level, old, call):
    assert level(CUT.format(0) + old, CUT.format(1), f"print(kit.{call})") == SAFE


def test_a_default_that_the_old_function_relied_on_is_spelt_out(level):
    old = CUT.format(0) + "def old(rows): return cut(rows)"
    assert level(old, CUT.format(1), "print(kit.old([1, 2]))") == SAFE


def test_an_alias_is_not_followed_to_what_has_become_a_method(level):
    old = "class Door:\n    @property\n    def shut(self): return False\n    closed = shut\n"
    new = "class Door:\n    def shut(self): return False\n"
    assert level(old, new, "print(bool(kit.Door().closed))") == LEFT


def test_a_copy_does_not_hide_the_use_of_a_lost_member(level):
    old = "class Pen:\n    def rgb(self): return 1\n"
    old += "def old(pen):\n    colour = pen.rgb()\n    return colour\n"
    assert level(old, "class Pen: ...", "print(kit.old(kit.Pen()))") == LEFT


LOAD = "def load(rows, skip=False):\n    if skip:\n        rows = rows[1:]\n    return rows\n"
WARNS = "def load(rows, skip=False):\n    if {}:\n        warn('skip is deprecated.')\n"
WARNS += "    return flat(rows[skip:])\n"
HANDS_ON = "def load(rows, start=1, skip=None):\n    if skip is not None:\n"
HANDS_ON += "        warn('skip is deprecated. Use `start` instead.')\n        start = {}\n"
HANDS_ON += "    return rows[start:]\n"
PLAIN = "def load(rows): return rows"
CHOOSES = "def load(rows, skip=False):\n    if skip: {}\n    else: {}\n    return {}"
IMPORTS = "from builtins import min as pick", "from builtins import list as pick"
SKIPS = "def skips(function): return lambda rows, skip=False: function(rows[skip:])\n"
REBINDS = """\
def load(rows, skip=MISSING):
    if skip is not MISSING:
        warn("The skip keyword is deprecated.", DeprecationWarning)
    else:
        skip = False
    return rows[skip:]
"""
STARTS = "def load(rows, start=1): return rows[start:]"
ADVISES = (
    "def load(rows, start=0, skip=0):\n    if skip:\n        warn('skip is deprecated. Use {}.')\n"
)
ADVISES += "    return rows[max(start, skip):]\n"


@pytest.mark.parametrize(
    ("old", "new", "argument", "expected"),
    [
        (LOAD, "def load(rows): return rows[1:]", "skip=False", LEFT),
        (LOAD, "def load(rows): return rows[1:]", "False", LEFT),
        (LOAD, "def load(rows): return rows", "skip=False", SAFE),
        (LOAD, "def load(rows): return rows", "False", SAFE),
        (LOAD, "def load(rows): return rows", "skip=True", LEFT),
        (LOAD, "def load(rows):\n    rows = rows[1:]\n    return rows", "skip=True", SAFE),
        (WARNS.format("skip"), "def load(rows): return flat(rows)", "skip=False", UNSAFE),
        (WARNS.format("not skip"), "def load(rows): return flat(rows[1:])", "skip=False", LEFT),
        (WARNS.format("skip"), "def load(rows): return flat(rows[True:])", "skip=False", LEFT),
        (REBINDS, REBINDS, "skip=True", LEFT),
        (CHOOSES.format("start = 1", "start = 0", "rows[start:]"), PLAIN, "skip=True", LEFT),
        (CHOOSES.format(*IMPORTS, "pick(rows)"), PLAIN, "skip=True", LEFT),
        (f"{SKIPS}@skips\ndef load(rows, skip=False): return rows", PLAIN, "skip=True", LEFT),
        (LOAD, LOAD.replace("skip", "headless"), "skip=True", SAFE),
        (LOAD, "def load(rows, sort=False): return sorted(rows)", "skip=True", LEFT),
        (LOAD, "def load(rows, skips=False): return rows * skips", "skip=True", LEFT),
        (HANDS_ON.format("skip"), STARTS, "skip=2", SAFE),
        (HANDS_ON.format("skip"), STARTS, "skip=None", SAFE),
        (HANDS_ON.format("skip"), STARTS, "skip=int('2')", UNSAFE),
        (HANDS_ON.format("skip + 1"), STARTS, "skip=1", LEFT),
        (ADVISES.format("`start`"), STARTS.replace("=1", "=0"), "skip=2", UNSAFE),
        (ADVISES.format("`start` or `stop`"), STARTS, "skip=2", LEFT),
    ],
)
def test_only_the_code_or_the_advice_shows_what_became_of_a_keyword(
    level, old, new, argument, expected
):
    assert level(old, new, f"print(kit.load([3, 2, 1], {argument}))") == expected


@pytest.mark.parametrize("name", ["Field", "Flag"])
def test_a_keyword_is_followed_through_the_constructors_of_subclasses(level, name):
    new = """\
class Field:
    def __init__(self, *, on_dump=MISSING):
        self.value = on_dump
class Flag(Field):
    def __init__(self, *, truthy=None, **options):
        super().__init__(**options)
"""
    handing = """default=MISSING):
        if default is not MISSING:
            warn("The 'default' argument is deprecated. Use 'on_dump' instead.")
            if on_dump is MISSING:
                on_dump = default"""
    old = new.replace("MISSING):", f"MISSING, {handing}")
    assert level(old, new, f"print(kit.{name}(default=False).value)") == SAFE


@pytest.mark.parametrize(
    ("signature", "advice", "body", "use", "expected"),
    [
        ("x", "area", "return x + x", "kit.old(2)", UNSAFE),
        ("x", "area or length", "return x + x", "kit.old(2)", LEFT),
        ("count", "area", "return count + 1", "kit.old(2)", LEFT),
        ("text", "length", "return len(text), 1", "kit.old('ab')[1]", LEFT),
        ("text", "length", "return len(text), 1", "kit.old('ab')", LEFT),
        ("text", "box", "return len(text), 1", "kit.old('ab')", LEFT),
        ("text", "length", "return divmod(len(text), 2)", "(size := kit.old('ab')[0])", LEFT),
        ("values", "flat(values).index(1)", "return values.index(1)", "kit.old([1])", LEFT),
        ("", "now(kit.UTC)", "return 'utc'", "kit.old()", LEFT),
        ("", "UTC", "return UTC", "kit.old()", LEFT),
    ],
)
def test_an_advised_function_must_fit_its_use(level, signature, advice, body, use, expected):
    old = f"def old({signature}):\n    warn('old is deprecated. Use `{advice}` instead.',"
    old += f" DeprecationWarning)\n    assert True\n    {body}\n"
    assert level(old, old, f"print({use})") == expected


@pytest.mark.parametrize(
    ("member", "use"),
    [
        ("@property\n    def closed(self): return False", "bool(it.closed)"),
        ("@property\n    def old(self):\n        {}\n        return len([1, 2])", "it.old"),
        ("def old(self):\n        {}\n        yield from self.rows()", "next(it.old())"),
        ("async def old(self):\n        {}\n        return [1]", "run(it.old())"),
    ],
)
def test_a_member_does_not_become_one_of_another_kind(level, member, use):
    new = "class Table(Model):\n    size = 1\n"
    old = f"{new}    {member}\n".format("warn('old is deprecated. Use rows instead.')")
    assert level(old, new, f"from asyncio import run\nit = kit.Table()\nprint({use})") == LEFT


SHAPES = "class Shape: ...\nclass Square(Shape): ...\n"
FAILURE = "class Failure(Error):\n    '.. deprecated:: 1.0 Use `Error` instead.'\n"
CHECKS = "def is_shape(it):\n    found = isinstance(it, Shape)\n    return found\n"


@pytest.mark.parametrize(
    ("old", "program"),
    [
        (SHAPES, "print(isinstance(kit.Square(), kit.Shape))"),
        (SHAPES + CHECKS, "print(kit.is_shape(kit.Square()))"),
        (SHAPES + FAILURE, "print(isinstance(kit.Error(), (int, kit.Failure)))"),
    ],
)
def test_no_other_class_takes_the_place_of_one_that_is_tested_for(level, old, program):
    assert level(old, "class Square: ...", program) == LEFT


@pytest.mark.parametrize(
    ("decorator", "result"), [("lambda x: function(x) + 1", "@"), ("function", "")]
)
def test_a_copy_keeps_each_decorator_that_does_something(level, project, decorator, result):
    kept = f"def docked(function):\n    function.__doc__ = 'A.'\n    return {decorator}\n"
    old = f"{kept}@docked\ndef old(x):\n    y = area(x)\n    return y\n"
    assert level(old, kept, "print(kit.old(1))") == UNSAFE
    assert ("@" in (project / "main.py").read_text()) == bool(result)


LATER = """\
def later(x):
    warn("later is deprecated. Use area instead.", DeprecationWarning)
    return area(x)
def latest(x):
    warn("latest is deprecated. Use `kit.wide` instead.", DeprecationWarning)
    return wide(x, 1, 2)
def wide(x): ...
"""


WARN = "warn('old is deprecated. Use area instead.', DeprecationWarning)"
SIZED = f"""\
class Box:
    area = 1
    @property
    def old(self):
        {WARN}
        return self.area
    @old.setter
    def old(self, value): self.area = value * 2
"""


@pytest.mark.parametrize(
    ("body", "program", "expected"),
    [
        ("area(x)", "kit.old(1)\nprint(1)", SAFE),
        ("area(x)", "print(kit.old(1))", LEFT),
        ("area(x)", "print(list(map(kit.old, [1])))", LEFT),
        ("return area(x)", "print(f'a={kit.old(1)}')", SAFE),
        ("return area(x)", "print(f'{kit.old(1) = }')", LEFT),
        ("return area(x) * 'a'", "print(f'{kit.old(1)}')", LEFT),
        ("return area(x)", "from kit import old\nfrom b import *\nprint(old(1))", SAFE),
        ("return area(x)", "from b import *\nfrom kit import old\nprint(old(1), area(1))", SAFE),
        (
            "return area(x)",
            "from unittest.mock import patch\nwith patch.multiple(kit, old=abs): print(kit.old(1))",
            LEFT,
        ),
    ],
)
def test_a_fix_minds_the_place_of_its_use(level, body, program, expected):
    old = f"def old(x):\n    {WARN}\n    {body}\n"
    assert level(old, old, program, {"b.py": "area = str"}) == expected


def test_a_fix_does_not_pass_by_a_setter(level):
    assert level(SIZED, SIZED, "box = kit.Box()\nbox.old += 1\nprint(box.area)") == LEFT


def test_a_default_that_calls_share_is_not_inlined(level):
    old = "def old(x, seen=[]):\n    warn('old is deprecated.', DeprecationWarning)\n"
    old += "    return flat([seen.append(x), seen])\n"
    assert level(old, old, "kit.old(1)\nprint(kit.old(2))") == LEFT


def test_the_promised_count_is_the_count_that_is_made(agent, project, site):
    install(site, "kit", "2.0", {"kit.py": BOTH + LATER})
    code = "import kit\nkit.later(kit.later(1))\nkit.latest(1)\nkit.aera(1)\n"
    write(project, {"a.py": code, "b.py": "kit.later(1)\n", "vendor/c.py": code})
    assert "--fix can mend 3 findings." in agent("check", "--offline", ".").err
    fixes = [each["fix"] for each in agent("check", "--offline", "--json", ".").json["findings"]]
    assert len(list(filter(None, fixes))) == 3
    run = agent("check", "--offline", "--fix", ".")
    assert "3 repaired" in run.err and "can mend" not in run.err


def test_a_fix_that_a_files_encoding_cannot_hold_leaves_the_others(agent, project, site):
    arrow = "def old():\n    warn('old is deprecated. Use area.', DeprecationWarning)\n"
    install(site, "kit", "2.0", {"kit.py": f"{BOTH}{LATER}{arrow}    return area('→')\n"})
    legacy = "# coding: latin-1\nimport kit\nkit.old()  # é\n".encode("latin-1")
    write(project, {"a.py": legacy, "b.py": "import kit\nkit.old()\n"})
    assert "--fix can mend 1 finding." in agent("check", "--offline", ".").err
    assert "1 repaired" in agent("check", "--offline", "--fix", ".").err
    assert (project / "a.py").read_bytes() == legacy


def test_all_files_are_written_together_or_not_at_all(agent, project, site, monkeypatch):
    install(site, "kit", "2.0", {"kit.py": BOTH + LATER})
    cells = {"cells": [{"cell_type": "code", "source": "import kit\nkit.later(1)"}]}
    write(project, {"a.py": "import kit\nkit.later(1)\n", "b.ipynb": json.dumps(cells)})
    offer, saved = Approval.offer, {}

    def after_the_user_saves(*arguments, **options):
        write(project, {"b.ipynb": json.dumps(cells, indent=1)})
        saved.update(sources_of(project))
        offer(*arguments, **options)

    monkeypatch.setattr(Approval, "offer", after_the_user_saves)
    agent("check", "--offline", "--fix", ".")
    assert sources_of(project) == saved


def test_the_promised_count_follows_files_that_are_not_checked(agent, project, site):
    def is_promised():
        return "--fix can mend 1 finding." in agent("check", "--offline", "a.py").err

    install(site, "kit", "2.0", {"kit.py": BOTH + LATER})
    write(project, {"a.py": "import kit\nkit.later(1)\n"})
    assert is_promised() and is_promised()
    write(project, {"test_a.py": "from unittest.mock import patch\npatch('kit.later')\n"})
    assert not is_promised()
    before = (project / "test_a.py").stat()
    write(project, {"test_a.py": "from unittest.mock import patch\npatch('kit.other')\n"})
    os.utime(project / "test_a.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert is_promised() or os.name == "nt"  # There, `ctime` is the time of creation.
    (project / "a.py").chmod(0o444)
    assert not is_promised()


@pytest.mark.skipif(os.name == "nt", reason="Links need privileges on Windows.")
def test_the_promised_count_follows_what_may_be_read(agent, project, site, settings):
    install(site, "kit", "2.0", {"kit.py": BOTH + LATER})
    write(project, {"a.py": "import kit\nkit.later(1)\n", "../b.py": "patch('kit.later')\n"})
    (project / "b.py").symlink_to("../b.py")
    assert "can mend" in agent("check", "--offline", "a.py").err
    settings('[files]\nallow = ["../b.py"]')
    assert "can mend" not in agent("check", "--offline", "a.py").err


@pytest.mark.parametrize("is_editable", [False, True])
def test_a_fix_follows_a_library_that_changes_within_its_version(agent, project, site, is_editable):
    old = "def old(a):\n    warn('old is deprecated. Use new.', DeprecationWarning)\n"
    write(project, {"a.py": "import kit\nkit.old(a=1)\n"})
    origin = {"kit-2.0.dist-info/direct_url.json": '{"url": "file:///kit"}'} if is_editable else {}
    for parameter in ("first", "renamed"):
        files = {"kit.py": f"def new({parameter}): ...\n{old}    return new(a)\n"} | origin
        if is_editable and (site / "kit.py").exists():
            write(site, files)
        else:
            install(site, "kit", "2.0", files)
        assert f"+kit.new({parameter}=1)" in agent("check", "--offline", "--diff", "a.py").err
