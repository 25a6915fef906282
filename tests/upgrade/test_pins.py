"""A package's pins move everywhere or nowhere."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcli.apis.moves import Move
from agentcli.registries.spec import Ecosystem
from agentcli.upgrade.pins import ranges
from tests.support.environments import install, publish
from tests.support.files import saved_as, write
from tests.upgrade.conftest import NEW, OLD, release

# In each text, «old|new» is what moves. The environment has Python 3.12.
MOVED = {
    "requirements.txt": """\
ACME==«1.0|2.0»  # acme==1.0
acme-x==1.0
-c pins/frozen.txt
--requirement=base.lst
""",
    "base.lst": "acme  == «1.0|2.0»",
    "pins/frozen.txt": "acme===«1.0|2.0»",
    "constraints.txt": "acme[a, b] «>= 1, != 1.5, < 2|>= 2.0, != 1.5» ; os_name=='java'",
    "svc/requirements.txt": "acme«>=1,<3|>=2.0,<3»\n# acme==1.0",
    "requirements/dev.in": "acme (==«1.*|2.*»)",
    "docs/reqs.txt": 'acme==«1.0|2.0»; python_version>="3.9"\nacme==0.9; python_version<"3.9"',
    "requirements-py38.txt": "acme==0.9",
    "requirements-open.txt": "acme>=1,!=1.5\nacme",
    "later/requirements.txt": "acme==3.0",
    "tox.ini": """\
[testenv]
deps =
    acme==«1.0|2.0»
    py38: acme==0.9
    py{311,312}: acme~=«1.0|2.0»
    acme09: acme==0.9
commands = pip install -q acme==«1.0|2.0» other
[testenv:lint]
deps = acme«<2|>=2.0»
""",
    "setup.cfg": "[options]\ninstall_requires =\n    acme«!=1.1,<2|>=2.0,!=1.1»",
    "setup.py": """\
import acme
needs = ["acme == «1.0|2.0»", 'acme==0.9; python_version < "3.9"']
if acme == 1.0: print("acme==1.0 is old")
""",
    "noxfile.py": "def f(session): session.install('pytest', 'acme==«1.0|2.0»')",
    "pyproject.toml": """\
[project]
dependencies = ["acme~=«1.0|2.0»", "acme==0.9; python_version < \\"3.9\\"", "my-acme==1.0"]
[tool.poetry.dependencies]
acme = [
  { version = "^0.9", python = "<3.9" },
  { python = "^3.9", extras = ["a"], version = "^«1.0|2.0»" },
]
[tool.poetry.group.a.dependencies]
"Acme"  =  '«1.0|2.0»'
[tool.poetry.group.b.dependencies.acme]
version = "~«1.0|2.0»"
""",
    "Pipfile": '[packages]\nacme = {version = "==«1.0|2.0»"}\n[dev-packages]\nacme = "*"',
    "environment.yml": "dependencies:\n  - acme=«1.0|2.0»\n  - pip:\n    - acme==«1.0|2.0»",
    "Dockerfile": "RUN pip install six \\\n  acme==«1.0|2.0» && echo done\nRUN echo acme==1.0",
    ".github/workflows/a.yml": "- run: pip install acme==«1.0|2.0»\n- run: pip install acme==0.9",
    "tool.py": '# /// script\n# dependencies = ["acme==«1.0|2.0»"]\n# ///\nx = "acme==1.0"',
    "locked/requirements.in": "acme==«1.0|2.0»",
    "locked/requirements.txt": "acme==1.0 \\\n  --hash=sha256:ab",
    "tests/fixtures/requirements.txt": "acme==1.0",
    "README.md": "pip install acme==1.0",
}


def side(text, index):
    first, *parts = text.split("«")
    pairs = (part.split("»") for part in parts)
    return first + "".join(choices.split("|")[index] + rest for choices, rest in pairs)


def texts(project, names):
    return {name: (project / name).read_text("utf-8") for name in names}


def test_every_pin_moves_and_keeps_its_form(upgrade, project):
    write(project, {name: side(text, 0) for name, text in MOVED.items()} | {"poetry.lock": ""})
    run = upgrade("", "--fix", "--json")
    assert texts(project, MOVED) == {name: side(text, 1) for name, text in MOVED.items()}
    assert (run.code, run.json["lock_command"]) == (0, "poetry lock")
    for place in ("tox.ini:4", "tox.ini:6", "locked/requirements.txt:1", "a.yml:2", "py38.txt:1"):
        assert f"{place} keeps" in run.err


@saved_as
def test_a_manifest_keeps_its_encoding(upgrade, project, save):
    write(project, {"requirements.txt": save("# é\nacme==1.0\n")})
    upgrade("", "--fix")
    assert (project / "requirements.txt").read_bytes() == save("# é\nacme==2.0\n")


def test_code_and_pins_are_one_change(upgrade, agent, project):
    files = {"requirements.txt": "acme>=1", "setup.py": "import acme\nacme.LOWEST, 'acme<2'"}
    write(project, files)
    assert upgrade("acme.LOWEST", "--fix").code == 0
    assert texts(project, files) == {
        "requirements.txt": "acme>=2.0",
        "setup.py": "import acme\n-acme.INFINITY, 'acme>=2.0'",
    }
    agent("undo", "--yes")
    assert texts(project, files) == files and "LOWEST" in (project / "a.py").read_text()


@pytest.mark.parametrize(
    ("code", "other", "said"),
    [
        ("acme.gone(1)", "", "errors remain in a.py"),
        ("def f(table): return table.iteritems()", "", "may still break"),
        ("", "acme>=1,!=2.0", "rules out 2.0"),
        ("", "acme==1.0 --hash=sha256:ab", "hashes"),
        ("", "acme==${VERSION}", "variable"),
        ("", "acme @ git+https://example.com/acme@v1", "URL"),
    ],
)
def test_no_pin_moves_while_something_is_in_the_way(upgrade, project, code, other, said):
    write(project, files := {"requirements.txt": "acme==1.0", "svc/requirements.txt": other})
    run = upgrade(code, "--fix")
    assert (run.code, texts(project, files)) == (1, files) and said in run.out + run.err


def test_a_read_only_pin_holds_the_others(upgrade, project):
    write(project, files := {"requirements.txt": "acme==1.0", "constraints.txt": "acme==1.0"})
    (project / "constraints.txt").chmod(0o444)
    assert (upgrade("", "--fix").code, texts(project, files)) == (1, files)


def test_failing_tests_hold_the_pin(prove, project):
    write(project, {"requirements.txt": "acme==1.0"})
    run = prove("exit(not hasattr(acme, 'UNSET'))", "--fix")
    assert (run.json["edits"], run.json["packages"][0]["pins_held"]) == ([], "the tests fail")


@pytest.fixture
def plugin(registry, site):
    def add(*needs, is_installed=False):
        """Each version, from 1.0 on, has one of these requirements."""
        files = {f"{n}.0": release("plugin", f"{n}.0", "", it) for n, it in enumerate(needs, 1)}
        publish(registry, "plugin", files)
        if is_installed:
            install(site, "plugin", "1.0", files["1.0"])

    return add


@pytest.mark.parametrize("is_installed", [False, True])
@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": "acme==1.0\nplugin==1.0"},
        {"requirements.txt": "acme==1.0", "constraints.txt": "plugin<2"},
        {"pyproject.toml": '[project]\ndependencies = ["acme==1.0", "plugin"]'},
    ],
)
def test_a_package_that_forbids_the_version_holds_it(upgrade, project, plugin, files, is_installed):
    plugin("acme<2", "acme<2", is_installed=is_installed)
    write(project, files)
    run = upgrade("", "--fix", "--json")
    assert (run.code, texts(project, files)) == (1, files)
    assert run.json["packages"][0]["status"] == "needs work"
    assert "needs acme<2" in run.json["findings"][0]["message"]


def test_two_packages_can_move_together(upgrade, project, plugin):
    plugin("acme<2", "acme>=2")
    write(project, {"requirements.txt": "acme==1.0\nplugin==1.0"})
    assert "agent upgrade acme plugin" in upgrade("", "--fix").out
    assert not upgrade("acme.gone(1)", "plugin", "--fix", "--json").json["edits"]
    assert upgrade("", "plugin", "--fix").code == 0
    assert (project / "requirements.txt").read_text() == "acme==2.0\nplugin==2.0"


def test_a_pin_that_the_new_version_forbids_holds_it(upgrade, project, registry, plugin):
    plugin("six", "six")
    releases = {"1.0": release("acme", "1.0", OLD), "2.0": release("acme", "2.0", NEW, "plugin>=2")}
    publish(registry, "acme", releases)
    write(project, {"requirements.txt": "acme==1.0\nplugin~=1.0"})
    assert "acme 2.0 needs plugin>=2" in upgrade("", "--fix").out
    write(project, {"requirements.txt": "acme==1.0\nplugin>=1.0", "b/requirements.txt": "plugin<2"})
    assert upgrade("", "--fix").code == 0


def test_one_broken_package_does_not_hold_another(upgrade, project, plugin):
    plugin("six", "six")
    write(project, {"requirements.txt": "acme==1.0\nplugin==1.0"})
    upgrade("acme.gone(1)", "plugin", "--fix")
    assert (project / "requirements.txt").read_text() == "acme==1.0\nplugin==2.0"


def test_the_start_is_the_pin_for_this_python(upgrade, project):
    write(project, {"requirements.txt": 'acme==0.9; python_version<"3.9"\nacme==1.0'})
    assert upgrade("", "--json").json["packages"][0]["from"] == "1.0"


@pytest.mark.parametrize("main", ["", "plugin==2.0"])
def test_a_pin_in_a_further_file_is_a_start_too(agent, project, plugin, main):
    plugin("six", "six")
    write(project, {"a.py": "", "requirements.txt": main, "svc/constraints.txt": "plugin==1.0"})
    assert agent("upgrade", "plugin", "--fix").code == 0
    assert (project / "svc/constraints.txt").read_text() == "plugin==2.0"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("^1.2.0", "^2.1.0"),
        ("1.x", "2.x"),
        (">=1.0.0 <2", ">=2.1.0"),
        ("1.0.0 - 1.5.0", ">=2.1.0"),
        ("^0.9 || ^1", "^2.1.0"),
        ("^1 || ^2", "^1 || ^2"),
    ],
)
def test_the_ranges_of_npm(old, new):
    assert ranges.moved(old, Move(Ecosystem.NPM, "a", "1.2.0", "2.1.0"), is_needed=False) == new


_SIGNS = st.sampled_from(["==", "~=", ">=", ">", "<", "<=", "!=", "== "])
_CLAUSES = st.tuples(_SIGNS, st.sampled_from(["1.0", "1.5.2", "2.0", "3.1"])).map("".join)


@given(st.lists(_CLAUSES, min_size=1, max_size=4), st.booleans())
def test_a_moved_range_has_the_new_version_and_all_its_exclusions(clauses, is_needed):
    new = ranges.moved(", ".join(clauses), Move(Ecosystem.PYPI, "a", "1.0", "2.0.1"), is_needed)
    assert ranges.admits(new, "2.0.1", Ecosystem.PYPI)
    assert all(clause in new for clause in clauses if clause.startswith("!="))
    assert not (is_needed and ranges.admits(new, "1.0", Ecosystem.PYPI))


ELSEWHERE = {
    "requirements.txt": "acme \\\n  ==«1.0|2.0»",
    "deps/prod.txt": "# Ours\nsix\nacme==«1.0|2.0»\n",
    "pins.freeze": "Acme==«1.0|2.0»",
    "Makefile": "all:\n\t$(PIP) install acme==«1.0|2.0»",
    "Dockerfile": 'RUN ["pip", "install", "acme==«1.0|2.0»"]',
    "Containerfile": "RUN pip install \\\n  # Ours\n  acme==«1.0|2.0»",
    "bin/start": "#!/bin/sh\npoetry add acme@^«1.0|2.0»\nconda install -y acme=«1.0|2.0»",
    "Jenkinsfile": "sh 'pip install acme==«1.0|2.0»'",
    ".gitlab-ci.yml": "script:\n- pip install\n  six\n  acme==«1.0|2.0»",
    ".devcontainer.json": '{"postCreateCommand": "pip install acme==«1.0|2.0»"}',
    "n.ipynb": '{"cells": [{"cell_type": "code", "source": "%pip install acme==«1.0|2.0»"}]}',
    "a/pyproject.toml": '[tool.poetry]\ndependencies = {my-acme = "1.0", acme = "«1.0|2.0»"}',
    "b/pyproject.toml": '[tool.poetry.dependencies]\nacme.version = "«1.0|2.0»"',
    "conda/meta.yaml": "requirements:\n  run:\n    - acme «1.0|2.0»\n    - acme ==«1.0|2.0»",
    "job.py": "job = dict(requirements=['acme==1.0'])",
    "chart.yaml": "packages:\n  acme: 1.0",
    "notes.txt": "We ran pip install acme==1.0 once.",
    "messages.properties": "advice=Run pip install acme==1.0",
    "tests/expected": "acme==1.0",
    "start.sh": "pip install six && export acme=1.0",
    "CHANGES": "acme==1.0",
}


def test_a_pin_in_any_file_or_form_is_moved_or_named(upgrade, project):
    write(project, {name: side(text, 0) for name, text in ELSEWHERE.items()})
    run = upgrade("", "--fix")
    assert texts(project, ELSEWHERE) == {name: side(text, 1) for name, text in ELSEWHERE.items()}
    named = set(re.findall(r"(\S+):\d still names acme 1.0", run.err))
    assert named == {"chart.yaml", "job.py", "messages.properties", "start.sh", "tests/expected"}
