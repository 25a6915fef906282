"""Reading files, pages and notebooks as their users write them."""

import errno
import json
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcli.check.documents import Document
from agentcli.languages.python.check.program import Program
from tests.support.files import saved_as, write

WRONG = "import acme\nacme.vanished()\n"


def notebook(*sources):
    return json.dumps({"cells": [{"cell_type": "code", "source": source} for source in sources]})


@pytest.fixture
def marked(agent, project):
    """The text that each finding's range covers in a page or a notebook."""

    def check(name, text):
        write(project, {name: text})
        lines = Document(name, text, "markdown" if name.endswith("md") else "notebook").lines
        return [
            lines[finding["line"] - 1][finding["column"] - 1 : finding["end_column"] - 1]
            for finding in agent("check", "--json", name).json["findings"]
        ]

    return check


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        pytest.param("a.ipynb", "", "is empty", id="empty"),
        pytest.param("a.ipynb", "{\n<<<<<<< HEAD\n}", "merge conflict", id="conflict"),
        pytest.param("a.ipynb", " " * 11_000_000, "larger than 10 MB", id="large"),
        pytest.param("a.py", bytes(range(256)) * 4, "binary", id="binary"),
    ],
)
def test_an_unreadable_file_hides_no_other(agent, project, name, content, said):
    write(project, {name: content, "b.py": WRONG, "c.py": ""})
    run = agent("check", "--json", ".")
    assert (run.code, len(run.json["findings"]), run.json["complete"]) == (1, 1, False)
    assert said in run.err and run.json["unchecked"][0]["path"] == name
    assert (agent("check", name, "c.py").code, agent("check", name).code) == (3, 2)


def test_a_file_without_permission_hides_no_other(agent, project, monkeypatch):
    write(project, {"a.py": "", "b.py": WRONG})

    def open_unless_locked(path, *arguments, open=Path.open, **options):
        if path.name == "a.py":  # A real mode does not stop root, or Windows.
            raise PermissionError(errno.EACCES, "Permission denied")
        return open(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_unless_locked)
    run = agent("check", ".")
    assert run.code == 1 and "Check its permissions" in run.err


def test_code_in_other_languages_is_mentioned(agent, project):
    write(project, dict.fromkeys(["a.py", "b.java", "c.zig", "d.csv", "vendor/e.go"], ""))
    run = agent("check", "--strict", "--json", "--exclude", "vendor", ".")
    assert (run.code, run.json["complete"], "b.java, c.zig" in run.err) == (0, True, True)
    assert [entry["path"] for entry in run.json["unchecked"]] == ["b.java", "c.zig"]


@pytest.mark.parametrize(
    ("encoding", "code"), [("shift_jis", 's = "表"'), ("latin-1", "café = 1"), ("koi8-r", "я = 1")]
)
@pytest.mark.parametrize("name", ["a.py", "script"])
def test_a_declared_encoding_is_obeyed(agent, project, encoding, code, name):
    text = f"#!/usr/bin/python\n# -*- coding: {encoding} -*-\nimport acme\n{code}; acme.vanished"
    write(project, {name: text.encode(encoding)})
    (finding,) = agent("check", "--json", name).json["findings"]
    assert (finding["name"], finding["column"]) == ("acme.vanished", len(code) + 8)


@saved_as
def test_unicode_with_a_declaration(agent, project, save):
    write(project, {"a.py": save(f"# coding: utf-8\ncafé = '表'\n{WRONG}")})
    found = agent("check", "--json", "a.py").json["findings"]
    assert [finding["name"] for finding in found] == ["acme.vanished"]


@pytest.mark.parametrize(
    "cells",
    [
        ["%run helpers.py", "helper(np.zeros(1), other)"],
        ["run -i helpers.py", "helper()"],
        ["%store -r table", "table"],
        ["%%cython\ncdef int f(): pass", "f()"],
        ["%%timeit -n 10 -r3 items = [1]\nitems.sort()"],
        ["\n%%bash --out listing\nls (", "listing"],
        ["%%capture --no-stderr out\nprint(1)", "out.show()"],
        ["cd ..", "ls -la", "pwd", "cat a/b.txt\n", "matplotlib inline", "pip list"],
        ["time = 1", "history = []", "history", "time - 1", "print(time, history)"],
        ["! echo it's", "a, b=!ls", "best = %timeit -o print(a, b)", "best.average", "%time"],
        ["for i in []:\n    !echo {i}\n    %time j = i\nprint(j)"],
        ["", "x = 1\r\ny = '\u2028\f'\r\n", ""],
        ['def f():\n    """\n    >>> f()\n    """\n%time f()', "f()"],
    ],
)
def test_what_ipython_runs_is_no_error(marked, cells):
    assert marked("a.ipynb", notebook("import acme", *cells, "é = acme.vanished")) == ["vanished"]


@pytest.mark.parametrize(
    "cell",
    [
        "%time x = acme.vanished()",
        "x = %time acme.vanished()",
        "%timeit -n 3 acme.vanished()",
        "%%timeit x = acme.vanished()\nx",
        "%%prun -s time\nacme.vanished()",
        "time acme.vanished()",
    ],
)
def test_the_code_in_a_magic_is_checked(marked, cell):
    assert marked("a.ipynb", notebook("import acme", cell)) == ["vanished"]


def test_a_magic_does_not_excuse_other_undefined_names(marked):
    assert marked("a.ipynb", notebook("%matplotlib inline", "ls", "nothing")) == ["nothing"]


@pytest.mark.parametrize(
    ("opening", "margin"),
    [
        ('!!! note "Title"\n\n    import the module (once).\n\n', "    "),
        ("Text\n???+ tip\n", "    "),
        ('=== "Linux"\n\n', "\t"),
        ('!!! note\n\n    === "Linux"\n\n', " " * 8),
        ("- item\n\n  !!! note\n\n", " " * 6),
        ("<details>\n\n", "    "),
        ("", "> "),
        ("> 1. item\n>\n", ">    "),
        ("- item\n\n", "\t"),
        ("> !!! note\n", ">     "),
    ],
)
def test_a_fence_is_found_wherever_it_is_nested(marked, opening, margin):
    fence = ["```python", "import acme", "if 'é':", "\tacme.vanished()", "```"]
    text = opening + "".join(f"{margin}{line}\n" for line in fence)
    assert marked("a.md", f"{text}\nAfter:\n\n    acme.in1d(1, 2)\n") == ["vanished", "in1d"]


def test_a_quoted_fence_is_found_in_piped_text(findings):
    assert findings("> ```py\n> import acme\n> acme.vanished\n> ```")[0][1] == "acme.vanished"


def test_an_ipython_session_in_a_page(marked):
    session = "In [1]: cd ..\n/home\nIn [2]: import acme\nIn [3]: if 1:\n   ...:     acme.vanished"
    assert marked("a.md", f"```python\n{session}\n```") == ["vanished"]


def test_a_syntax_error_is_at_the_pages_own_column(marked):
    assert marked("a.md", "> ```python\n> x = 1 $ 2\n> ```") == ["$"]


_MARGINS = st.sampled_from(["", "  ", "    ", "\t", "> "])
_LINES = st.sampled_from(
    ["```", "```py", "!!! note", "- a", "", "f(mark)", ">>> mark", "%time mark", "!ls \\", "cd .."]
)


@given(st.lists(st.tuples(_MARGINS, _LINES).map("".join)))
def test_a_name_keeps_its_place_in_any_page(lines):
    program = Program(Document("a.md", "\n".join(lines), "markdown"))
    for node in program.parents:
        if getattr(node, "id", "") == "mark":
            span = program.span(node)
            assert lines[span.line - 1][span.column : span.end_column] == "mark"


def test_a_folder_that_cannot_be_listed_makes_the_check_incomplete(agent, project, monkeypatch):
    write(project, {"a.py": "import json\njson.dumps", "locked/b.py": "import json\njson.nope"})
    scandir = os.scandir

    def refuse(path):  # Permissions do not bind root, as whom CI may run.
        if str(path).endswith("locked"):
            raise PermissionError(path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    run = agent("check", "--json", ".")
    assert (run.code, [entry["path"] for entry in run.json["unchecked"]]) == (3, ["locked"])
