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
