import ast
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcli.check.documents import Document
from agentcli.languages.python.check.program import Program
from tests.support.environments import install, publish
from tests.support.files import write
from tests.support.server import Reply

WRONG = {
    "acme.in1d(1, 2)": "acme.in1d",
    "from acme import vanished": "acme.vanished",
    "acme.load('é').append(1)": "acme.Table.append",
    "acme.load('a', sep=';')": "acme.load(sep=)",
    "acme.isin(1)": "acme.isin",
    "acme.isin(1, 2, 3)": "acme.isin",
    "acme.area(1, 2, 3)": "acme.area",
    "acme.label(1, 2)": "acme.label",
    "acme.shape().corners()": "acme.Shape.corners",
    "'a'.contains('b')": "str.contains",
    "json.dumps(1)": "json",
    "import invented_kit": "invented_kit",
    "import distutils": "distutils",
}
RIGHT = """\
import acme, acme_modes, argparse, os, urllib.request
from unittest.mock import Mock
import mine
try:
    import speedups
except ImportError:
    pass
acme.load("a").price, acme.shape().radius(), acme.plot(width=2), mine.anything(x=1)
argparse.ArgumentParser().parse_args().dry_run, Mock().fetch(), urllib.request.urlopen
either = acme.isin if hasattr(acme, "isin") else acme.in1d
acme.area(1, 2, *[], step=3), acme.total(1, 2, 3, 4), acme.label(1)
acme.Model.fit(acme.Model()), acme.Model.objects, acme.Model().fitted, acme_modes.FAST
count: int = "a type error is none of our business"
def stamp(shape: acme.Shape):
    return shape.added_by_the_caller
def untyped(thing):
    return thing.whatever() or os.startfile
"""


def test_wrong_names_and_calls_are_errors(findings):
    expected = [(line, name, "error") for line, name in enumerate(WRONG.values(), 2)]
    assert findings("\n".join(["import acme", *WRONG])) == expected


def test_dynamic_but_right_code_is_not_an_error(agent, project):
    write(project, {"a.py": RIGHT, "mine.py": ""})
    run = agent("check", "--json", "--strict", "a.py")
    assert (run.code, run.json["findings"]) == (0, [])
    assert {"thing.whatever", "acme.Table.price"} <= {it["name"] for it in run.json["unchecked"]}


def test_what_a_person_sees(agent, project):
    write(project, {"src/a.py": "import acme\nacme.in1d(1, 2)"})
    run = agent("check", ".")
    message = "acme.in1d is not in acme 2.0: it left in 2.0, in favour of acme.isin."
    assert (run.code, run.out) == (1, f"src/a.py:2: error: {message}\n")
    assert run.err.endswith("\n2 names checked against acme 2.0; 1 error\n")


@pytest.mark.parametrize("code", ["acme.aging()", "acme.load('a').invented()"])
def test_a_warning_fails_only_with_strict(agent, findings, code):
    assert findings(f"import acme\n{code}")[0][2] == "warning"
    assert agent("check", "-", "--strict", stdin=f"import acme\n{code}".encode()).code == 1


def test_another_version(findings):
    found = findings("import acme\nacme.vanished()\nacme.isin(1, 2)", "--with", "acme==1.0")
    assert found == [(3, "acme.isin", "error")]


def test_a_real_package_that_is_not_installed_is_checked_from_its_wheel(agent, registry):
    publish(registry, "pyyaml", {"6.0": {"yaml/__init__.py": "def load(text): ..."}})
    run = agent("check", "-", stdin=b"import yaml\nyaml.load(1)\nyaml.parse(1)")
    assert "-:1: warning: yaml is not installed. Install it with `pip install pyyaml`." in run.out
    assert "-:3: error: yaml.parse is not in pyyaml 6.0" in run.out


def test_a_registry_that_fails_proves_nothing(agent, registry):
    registry.routes["/simple/maybe/"] = Reply(status=403)
    run = agent("check", "--json", "-", stdin=b"import maybe")
    assert (run.code, run.json["findings"], run.json["unchecked"][0]["name"]) == (3, [], "maybe")


def test_a_wheel_that_cannot_be_fetched_leaves_the_check_unfinished(agent, registry):
    registry.add_pypi("maybe")
    run = agent("check", "--json", "-", stdin=b"import maybe\nmaybe.go()")
    assert (run.code, run.json["unchecked"][0]["name"]) == (3, "maybe")


@pytest.mark.parametrize(
    "line", ["import google.cloud.storage", "from google.cloud import storage"]
)
def test_a_namespaces_package_is_found_however_it_is_imported(agent, registry, line):
    publish(registry, "google-cloud-storage", {"1.0": {"google/cloud/storage/__init__.py": ""}})
    assert "pip install google-cloud-storage" in agent("check", "-", stdin=line.encode()).out


def test_ignore_rules_hold_in_a_subfolder(agent, project, monkeypatch):
    write(project, {".gitignore": "build/", "src/a.py": "x = 1", "src/build/b.py": "x = ("})
    monkeypatch.chdir("src")
    assert agent("check", ".").code == 0


def test_markdown_blocks_share_their_names(findings):
    text = """\
```python
import acme
table = acme.load(path)
```
1. Then:

   ```
   >>> table.append(1)
   some output
   ```

Or:

    acme.in1d(1, 2)

```
Traceback (most recent call last)
```
```py
def (
```
"""
    expected = [(8, "acme.Table.append"), (14, "acme.in1d"), (20, "")]
    assert findings(text) == [(*it, "error") for it in expected]


@pytest.mark.parametrize(
    "text",
    [
        "Run `pip install -U 'acme>=1' invented`:\n```\n```",
        "```sh\n$ uv add --group dev acme \\\n  invented && echo done\n```",
        "```\npoetry add invented\npip install -r requirements.txt -e . <name>\n```",
        "```bash\nnpm i -D invented\npip install -i https://corp.example secret\n```",
        "```console\ncargo add invented --features derive\n```",
        "```js\nimport fs from 'node:fs'\nimport a from './a'\nrequire('invented/x')\n```",
        "```rust\nmod own;\nuse own::A;\nuse std::io;\nuse invented::B;\n```",
    ],
)
def test_packages_in_install_lines_and_other_languages(findings, text):
    assert [name for _, name, _ in findings(text)] == ["invented"]


def test_a_notebook(agent, project):
    sources = [
        ["%pip install invented\n", "import acme"],
        ["%%bash\n", "a b"],
        "display(acme.in1d)",
        "acme.load?\n%time table = acme.load(1)\n!ls \\\n  -l (",
        "%%capture out\nprint(out, table)",
    ]
    cells = [{"cell_type": "code", "source": source} for source in sources]
    write(project, {"a.ipynb": json.dumps({"cells": cells})})
    found = agent("check", "--json", "a.ipynb").json["findings"]
    assert [(it["line"], it["name"]) for it in found] == [(1, "invented"), (5, "acme.in1d")]


def test_a_notebook_in_another_language_is_not_read_as_python(findings):
    cells = [{"cell_type": "code", "source": "x <- c(1:3)"}]
    assert not findings(json.dumps({"cells": cells, "metadata": {"kernelspec": {"language": "R"}}}))


@pytest.mark.parametrize("label", ["{python}", "Python title='a'", "py,linenums"])
def test_fence_labels(findings, label):
    assert findings(f"```{label}\nimport acme\nacme.in1d\n```") == [(3, "acme.in1d", "error")]


@pytest.mark.parametrize(
    ("test", "is_guard"), [("acme.__version__", True), ("IS_PYPY", True), ("conversion", False)]
)
def test_only_a_test_of_availability_is_a_guard(findings, test, is_guard):
    code = f"import acme\ndef f(IS_PYPY, conversion):\n  if {test}:\n    acme.in1d"
    assert bool(findings(code)) != is_guard


@pytest.mark.parametrize("path", ["absent.py", "a.go", "a.ipynb", "empty", "requirements.txt"])
def test_what_cannot_be_checked_is_bad_usage(agent, project, path):
    write(project, {"a.go": "", "a.ipynb": "[]", "empty/a.c": "", "requirements.txt": "acme"})
    assert agent("check", path).code == 2


@given(
    st.lists(st.sampled_from(["```", "```py", ">>> f(x)", "    g(y)", "h(z)", "", "- a", "!ls"]))
)
def test_code_stays_on_its_line_and_column(lines):
    program = Program(Document("a", "\n".join(lines), "markdown"))
    for name in (node for node in ast.walk(program.tree) if isinstance(node, ast.Name)):
        line, start, _, end = program.span(name)
        assert name.id == "eval" or lines[line - 1][start:end] == name.id


@pytest.mark.parametrize(
    ("use", "is_forgotten"),
    [
        ("draw.line(1)", True),
        ("draw.Pen()", True),
        ("Fonts.default()", True),
        ("draw.line()", False),  # These three may be variables that the fragment leaves out.
        ("draw.line", False),
        ("draw.other(1)", False),
    ],
)
def test_a_forgotten_submodule_of_an_imported_package_is_found(agent, site, use, is_forgotten):
    files = {"draw": "class Pen: ...\ndef line(at=0): ...", "Fonts": "def default(): ..."}
    files |= {"__init__": "", "image": ""}
    install(site, "paint", "1.0", {f"paint/{name}.py": code for name, code in files.items()})
    text = f"```python\nfrom paint import image\n{use}\n```"
    found = agent("check", "--json", "-", stdin=text.encode()).json["findings"]
    line = f"from paint import {use.partition('.')[0]}"
    assert [it["suggestions"] for it in found] == ([[line]] if is_forgotten else [])
