"""Edits are judged over the whole project. Each case names the place that they would break."""

import pytest

from tests.support.environments import install
from tests.support.files import write
from tests.support.ollama import call

UTIL = "LIMIT = 1\n\n\ndef helper():\n    return 1\n"
USER = "class User:\n    nick: str\n\n    def greet(self):\n        return 1\n"
TYPES = "export interface User {\n  nick: string;\n}\nexport function helper() {}\n"


def move(path, to):
    return [call("move_file", path=path, to=to)]


def edit(path, old, new):
    return [call("edit_file", path=path, old=old, new=new)]


def delete(path):
    return [call("delete_file", path=path)]


@pytest.fixture
def places(agent, ollama, project, site, registry):
    install(site, "boats", "1.0", {"boats.py": ""})
    write(project, {"util.py": UTIL, "pkg/__init__.py": "", "pkg/core.py": UTIL})
    write(project, {"users.py": USER, "src/types.ts": TYPES})

    def run(files, calls):
        write(project, files)
        ollama.will(*calls(), *["That is all."] * 4)
        done = agent("ask", "--edit", "--yes", "--json", "--offline", "Go on.")
        found = [f"{each['path']}:{each['line']}" for each in done.json["findings"]]
        assert {each["written"] for each in done.json["edits"]} == {not found}
        assert done.code == bool(found)
        return found

    return run


MOVED, MOVED_CORE = (lambda: move("util.py", "aids.py")), (lambda: move("pkg/core.py", "pkg/x.py"))
RENAMED = lambda: edit("util.py", "helper", "aid")  # noqa: E731
FIELD = lambda: edit("src/types.ts", "nick", "alias")  # noqa: E731


@pytest.mark.parametrize(
    ("name", "text", "calls"),
    [
        ("main.py", "import util", MOVED),
        ("main.py", "import util", lambda: move("main.py", "scripts/main.py")),
        (
            "main.py",
            "import util",
            lambda: move("util.py", "lib/aids.py") + edit("main.py", "util", "aids"),
        ),
        ("a.ipynb", '{"cells": [{"cell_type": "code", "source": "import util"}]}', MOVED),
        ("main.py", "import importlib; importlib.import_module('util')", MOVED),
        ("main.py", "import util; getattr(util, 'helper')", RENAMED),
        ("main.py", "from os import *; from util import *; helper()", RENAMED),
        (
            "pkg/__init__.py",
            "from .core import *; __all__ = ['LIMIT']",
            lambda: edit("pkg/core.py", "LIMIT", "MAX"),
        ),
        ("a.html", '<script src="src/types.ts"></script>', lambda: delete("src/types.ts")),
        ("a.yml", "a: 1", lambda: edit("a.yml", "1", "[1")),
        ("src/a.ts", "import './types';", lambda: edit("src/a.ts", "./types", "./kinds")),
        (
            "src/A.vue",
            "<script>import { helper } from './types'</script>",
            lambda: edit("src/types.ts", "helper", "aid"),
        ),
        ("main.py", "def f(): from util import helper", lambda: move("util.py", "lib/util.py")),
        ("main.py", "import util".encode("utf-16"), lambda: delete("util.py")),
        ("tests/test_a.py", "from pkg import core", MOVED_CORE),
        ("pkg/a.py", "from .core import LIMIT", MOVED_CORE),
        ("pkg/a.py", "from . import core", lambda: move("pkg/a.py", "pkg/deep/a.py")),
        ("pyproject.toml", 'project.scripts.run = "pkg.core:helper"', MOVED_CORE),
        ("main.py", "from util import helper as h", RENAMED),
        ("main.py", "import util as u; u.helper", RENAMED),
        ("main.py", "from util import *; helper()", RENAMED),
        ("main.py", "from unittest import mock; mock.patch('util.helper')", RENAMED),
        ("main.py", "import pkg.core; pkg.core.LIMIT", lambda: edit("pkg/core.py", "LIMIT", "MAX")),
        ("main.py", "from util import helper", lambda: edit("main.py", "helper", "aid")),
        (
            "main.py",
            "from users import User; User().greet()",
            lambda: edit("users.py", "greet", "hi"),
        ),
        (
            "main.py",
            "from users import User; User(nick='')",
            lambda: edit("users.py", "nick", "id"),
        ),
        ("src/a.ts", "import { helper } from './types.js';", lambda: move("src/types.ts", "t.ts")),
        ("src/b/A.vue", "import { helper } from '@/types'", lambda: delete("src/types.ts")),
        ("src/a.js", "require('./types')", lambda: move("src/a.js", "lib/a.js")),
        (
            "src/a.ts",
            "import { helper } from './types';",
            lambda: edit("src/types.ts", "helper", "aid"),
        ),
        ("src/a.ts", "import { User } from './types'; const f = (u: User) => u.nick;", FIELD),
        ("src/a.ts", "import { User } from './types'; const u: User = { nick: '' };", FIELD),
        ("src/a.ts", "import { User } from './types'; function f({ nick }: User) {}", FIELD),
        ("src/a.ts", "import { load } from './types'; load().map((it) => it?.nick);", FIELD),
    ],
)
def test_no_user_is_left_behind(places, name, text, calls):
    assert [place.rpartition("/")[2] for place in places({name: text}, calls)] == [
        f"{name.rpartition('/')[2]}:1"
    ]


@pytest.mark.parametrize(
    ("files", "calls"),
    [
        ({"run": "#!/usr/bin/env python3\nimport util"}, MOVED),
        ({"a.py": "import util", "util.pyi": ""}, MOVED),
        ({"a.py": "from random import mine", "random.py": "mine = 1"}, lambda: delete("random.py")),
        (
            {"a.py": "from b import f\nf(x=1)", "b.py": "def f(x): ..."},
            lambda: edit("b.py", "x", "y"),
        ),
        (
            {
                "a.py": "from b import C\nC.B",
                "b.py": "import enum\nclass C(enum.Enum):\n A=1\n B=2",
            },
            lambda: edit("b.py", " B=2", ""),
        ),
        ({"a.sh": "source ./b.sh", "b.sh": ""}, lambda: delete("b.sh")),
        (
            {"a.ts": "import '@own/types';", "tsconfig.json": '{"paths": {"@own/*": ["./src/*"]}}'},
            lambda: delete("src/types.ts"),
        ),
        ({"a.rs": "mod b;", "b.rs": ""}, lambda: move("b.rs", "c.rs")),
        ({"a.c": '#include "b.h"', "b.h": ""}, lambda: move("b.h", "c.h")),
        (
            {"a.go": "package a; var x = f()", "b.go": "package a; func f() {}"},
            lambda: delete("b.go"),
        ),
        (
            {
                "a.java": "class a { int f(B b) { return b.size; } }",
                "B.java": "class B { int size; }",
            },
            lambda: edit("B.java", "size", "length"),
        ),
    ],
)
def test_nor_where_it_takes_more_files_to_see(places, files, calls):
    assert [place.partition(":")[0] for place in places(files, calls)] == [next(iter(files))]


@pytest.mark.parametrize(
    ("files", "calls"),
    [
        ({"main.py": "import util"}, lambda: MOVED() + edit("main.py", "util", "aids")),
        ({"main.py": "import util; util.LIMIT"}, lambda: move("util.py", "util/__init__.py")),
        ({"main.py": "from pkg.core import helper  # util.helper"}, RENAMED),
        ({"main.py": "from util import gone"}, RENAMED),
        ({"main.py": "import logging\nlogging.getLogger('pkg.core')"}, MOVED_CORE),
        (
            {"a.py": "open('b.json')", "b.py": "import json\nx = 1"},
            lambda: edit("b.py", "import json", ""),
        ),
        (
            {"a.py": "from b import B\n{}.get(1)", "b.py": "class B:\n def get(self): ..."},
            lambda: edit("b.py", "get", "take"),
        ),
        ({"a.js": "f({\n  x,\n});"}, lambda: edit("a.js", "  x,", "  x,\n  ...rest,")),
        ({"main.py": "import util\ndef f(util): return util.helper, 'util.py'"}, RENAMED),
        ({"tool/main.py": "import util", "tool/util.py": ""}, MOVED),
        ({"main.py": "import random", "random.py": ""}, lambda: delete("random.py")),
        ({"main.py": "import boats", "boats.py": ""}, lambda: delete("boats.py")),
        (
            {"main.py": "from util import helper"},
            lambda: edit("util.py", "def helper():\n    return 1", "from pkg.core import *"),
        ),
        (
            {"main.py": "x = 1", ".gitignore": "made.py", "pkg/made.py": ""},
            lambda: edit("main.py", "x = 1", "import pkg.made"),
        ),
        ({"main.py": "import sys\nsys.argv[0].greet()"}, lambda: edit("users.py", "greet", "hi")),
        (
            {"a.py": "class A(dict):\n    x = 1\n    def get(self): ...\nA().get(1)"},
            lambda: edit("a.py", "    def get(self): ...", ""),
        ),
        ({"src/a.ts": "// import './types'\nimport 'types';"}, lambda: delete("src/types.ts")),
        ({"src/a.ts": "interface B { nick: 1 }\nconst f = (b: B) => b.nick;"}, FIELD),
    ],
)
def test_what_breaks_nothing_is_written(places, files, calls):
    assert places(files, calls) == []
