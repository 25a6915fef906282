"""Inputs that are too large, too deep or oddly saved. `benchmarks.limits` tries the full sizes."""

import difflib
import json
import os
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentcli.base.text import printable, read_text
from agentcli.languages.python.check.program import column
from agentcli.project.editing.diffs import LONG_FILE_LINES, hunks
from agentcli.project.files.walk import walk
from agentcli.registries.manifests.workspaces import npm_member_names
from agentcli.sources.documents.formats.html import html
from agentcli.sources.documents.formats.lines import markdown
from tests.support.files import write

needs_pipes = pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="There are no named pipes.")


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        pytest.param("pyproject.toml", "a = " + "[" * 5000, "nested too deeply", id="arrays"),
        pytest.param("pyproject.toml", "a.'b'." * 51 + "a = 1", "nested too deeply", id="key"),
        pytest.param("Cargo.toml", "a = " + "1" * 5000, "not valid TOML", id="number"),
        pytest.param("Cargo.toml", "a\xa0= 1", "no-break spaces", id="no-break-space"),
        pytest.param("a.txt", "a\n" * 20_001, "a.txt:20001: that is more than", id="entries"),
    ],
)
def test_a_manifest_that_cannot_be_read_is_refused_with_the_cause(agent, project, name, text, said):
    write(project, {name: text})
    run = agent("check-pkg", "--offline", "-r", name)
    assert run.code == 2 and said in run.err


def test_an_endless_unknown_setting_is_named_briefly(agent, settings):
    settings("ab" * 5000 + " = 1")
    run = agent("config", "show")
    assert run.code == 2 and "unknown setting abab" in run.err and len(run.err) < 1000


def test_a_workspace_pattern_may_repeat_its_stars(project):
    root = json.dumps({"workspaces": ["**/" * 2000 + "b"]})
    write(project, {"package.json": root, "a/b/package.json": '{"name": "inner"}'})
    assert npm_member_names(project) == {"inner"}


def test_an_ignore_pattern_with_too_many_wildcards_is_passed_over(project):
    write(project, {".gitignore": "*a" * 6 + "\n" + "*b" * 7, "a" * 6: "", "b" * 7: ""})
    assert [it.name for it in walk(project)] == [".gitignore", "b" * 7]


@needs_pipes
def test_a_named_pipe_is_read_only_if_it_has_a_writer(agent, project, monkeypatch):
    os.mkfifo(pipe := project / "pipe")
    threading.Thread(target=pipe.write_text, args=["hello"], daemon=True).start()
    assert read_text(pipe) == "hello"
    monkeypatch.setattr("agentcli.base.text.PIPE_WRITER_SECONDS", 0.01)
    run = agent("check", "pipe")
    assert run.code == 2 and "pipe that nothing writes to" in run.err


def test_a_byte_of_a_name_that_is_no_text_is_spelt_out():
    assert printable(b"caf\xe9.md".decode(errors="surrogateescape")) == "caf\\xe9.md"


def test_too_much_code_is_left_unchecked_and_the_rest_is_checked(agent, project, site):
    outputs = {"cell_type": "code", "source": "(", "outputs": ["x" * 2_100_000]}
    write(project, {"a.py": "(" * 2_100_000, "b.ipynb": json.dumps({"cells": [outputs]})})
    write(project, {"c.md": "\n" * 100_001})
    run = agent("check", "a.py", "c.md")
    assert run.code == 3 and run.err.count("is not checked. It is over 2 MB or 100,000") == 2
    report = agent("check", "--json", "a.py", "b.ipynb").json
    assert [it["path"] for it in report["findings"]] == ["b.ipynb"]


def test_an_import_under_too_deep_a_test_is_left_unchecked(agent, site):
    code = "if 1" + " + 1" * 900 + ":\n import absent"
    run = agent("check", "--offline", "--json", "-", stdin=code.encode())
    entry = {"name": "-", "reason": "It is nested too deeply.", "path": "-", "line": 1}
    assert run.json["unchecked"] == [entry]


def test_a_column_counts_characters():
    assert [column("aé😀b", offset) for offset in (0, 1, 3, 7, 8)] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    "page", ["<![x y]><p>R&amp;D", "<p>R&D", "<p>R&amp;D<!-- <!--", "<p>R&amp;D<a <a "]
)
def test_broken_html_is_read_as_a_browser_reads_it(page):
    assert [it.text for it in html(page)] == ["R&D"]


def test_markdown_past_the_parsed_lines_is_kept_as_plain_text(monkeypatch):
    monkeypatch.setattr("agentcli.sources.documents.formats.lines.MAX_MARKDOWN_LINES", 2)
    assert [(it.text, it.level) for it in markdown("# A\n\n# B")] == [("A", 1), ("# B", 0)]


@settings(max_examples=30)
@given(*[st.lists(st.sampled_from(["a\n", "b\n", "c\n"]), max_size=20)] * 2)
def test_a_short_diff_is_the_standard_one(old, new):
    assert list(hunks(old, new)) == list(difflib.unified_diff(old, new))[2:]


def test_the_diff_of_a_long_repetitive_file_has_only_what_changed():
    old = ["a\n", "b\n"] * LONG_FILE_LINES
    new = [*old[:10], "new\n", *old[10:-1], "end\n"]
    assert "".join(hunks(old, new)) == (
        "@@ -8,6 +8,7 @@\n b\n a\n b\n+new\n a\n b\n a\n"
        "@@ -3997,4 +3998,4 @@\n a\n b\n a\n-b\n+end\n"
    )
