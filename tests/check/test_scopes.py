"""A name that no file binds may come from a host, `builtins`, or the code that runs it."""

import pytest

from tests.support.environments import install
from tests.support.files import write


@pytest.fixture
def errors(agent, project):
    def check(files):
        write(project, files)
        found = agent("check", "--json", ".").json["findings"]
        return [finding["name"] for finding in found if finding["severity"] == "error"]

    return check


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("ext.py", "def load_ipython_extension(shell): get_ipython().magic(), display(1)"),
        ("cells.py", "# %%\ndisplay(Out)"),
        ("job.py", "# Databricks notebook source\ndisplay(spark.table(dbutils.widgets.get('t')))"),
        ("jupyter_lab_config.py", "c.ServerApp.port = 1"),
        ("docs/conf.py", "tags.has('draft')"),
        ("step.py", "open(snakemake.input[0])"),
    ],
)
def test_a_host_gives_its_names_and_no_others(errors, name, code):
    assert errors({name: f"{code}\nmissing"}) == ["missing"]


def test_a_plain_module_has_no_host(errors):
    assert errors({"a.py": "display(1), tags, spark, c.x"}) == ["display", "tags", "spark", "c"]


@pytest.mark.parametrize(
    "files",
    [
        {"setup_names.py": f"import builtins, runpy, sys\n{code}"}
        for code in (
            "builtins.log = builtins.json = 1",
            "builtins.log: int = 1\nbuiltins.json, other = 1, 2",
            "import builtins as b\nb.log = b.json = 1",
            "setattr(builtins, 'log', 1)\nbuiltins.__dict__['json'] = 1",
            "for name in ('log', 'json'): setattr(builtins, name, 1)",
            "vars(builtins).update({'log': 1}, json=1)",
            "__builtins__['log'] = __builtins__.json = 1",
            "sys.modules['builtins'].log = __import__('builtins').json = 1",
            "def test(patcher):\n  patcher.setattr(builtins, 'log', 1)\n"
            "  patcher.patch('builtins.json')",
            "exec(open('a.py').read(), {'log': 1, 'json': 2})",
            "ns = {'log': 1}\nns['json'] = 2\nexec(code := '', ns)\nother = {'missing': 1}",
            "runpy.run_path('a.py', init_globals=dict(log=1, json=2))",
        )
    ]
    + [
        {"ruff.toml": 'builtins = [\n  "log",\n  "json",\n]\nsrc = ["missing"]'},
        {".flake8": "[flake8]\nbuiltins =\n  log,\n  json\nexclude = missing"},
        {"__builtins__.pyi": "log: int\njson: int"},
    ],
)
def test_names_that_the_project_provides(errors, files):
    assert errors(files | {"a.py": "log(json.dumps(1)), missing"}) == ["missing"]


def test_gettext_installs_the_names_that_it_is_asked_for(errors):
    setup = "import gettext\ngettext.install('app', names=['ngettext'])"
    assert errors({"setup_names.py": setup, "a.py": "_, ngettext, pgettext"}) == ["pgettext"]


def test_computed_built_ins_excuse_all_but_a_forgotten_import(errors):
    setup = "import builtins, os\nfor name in dir(os): setattr(builtins, name, getattr(os, name))"
    assert errors({"setup_names.py": setup, "a.py": "getcwd(), json.dumps(1)"}) == ["json"]


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": "import peek\npk(missing)"},
        {"a.py": "pk(missing)", "b.py": "import peek\npeek.install()"},
    ],
)
def test_a_library_adds_a_built_in(errors, site, files):
    source = "import builtins\ndef install(name='pk'): setattr(builtins, name, print)"
    install(site, "peek", "1.0", {"peek.py": source})
    assert errors(files) == ["missing"]


def test_a_kept_result_follows_the_built_ins(errors):
    assert errors({"a.py": "log()", "b.py": "import builtins\nbuiltins.log = print"}) == []
    assert errors({"b.py": "import builtins"}) == ["log"]


@pytest.mark.parametrize(
    "fill",
    [
        "copy_names(socket, globals())",
        "locals()['AF_INET'] = 2",
        "def fill():\n  names = globals()\n  for name in dir(socket): names[name] = 1",
        "for name in dir(socket): setattr(sys.modules[__name__], name, 1)",
    ],
)
def test_a_module_fills_its_own_globals(errors, fill):
    code = f"import socket, sys\nfrom tools import copy_names\n{fill}\nAF_INET, json.dumps(1)"
    assert errors({"a.py": code, "tools.py": ""}) == ["json"]


def test_a_module_that_only_reads_its_globals_is_held_to_them(errors):
    assert errors({"a.py": "print(eval('1', globals()), __name__)\nmissing"}) == ["missing"]


def test_a_package_has_the_submodules_that_it_imports_from(errors):
    files = {"pkg/__init__.py": "from .loader import load\nloader, missing", "pkg/loader.py": ""}
    assert errors(files) == ["missing"]
