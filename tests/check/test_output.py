"""What a check prints, and how it says that it is incomplete."""

import io
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console

from agentcli.check.findings import Finding
from agentcli.check.spans import Span
from agentcli.frontends.ui.excerpts import excerpt
from agentcli.frontends.ui.status import StatusLine
from tests.support.environments import install
from tests.support.files import write
from tests.support.ollama import call
from tests.support.server import Reply

WRONG = "import acme\nacme.vanished()\n"
MARKED = ["    2 | acme.vanished()", "      |      ^^^^^^^^ missing-name"]


def test_a_pipe_gets_one_line_for_a_finding_unless_it_asks_for_more(agent, project):
    write(project, {"a.py": WRONG + "def f(thing): thing.whatever()"})
    plain, verbose = agent("check", "a.py"), agent("check", "-v", "a.py")
    assert plain.out.startswith("a.py:2: error: acme.vanished") and plain.out.count("\n") == 1
    assert verbose.out.splitlines() == [
        plain.out.strip(),
        *MARKED,
        "  [no-such-global] All of its module's names are known, and this is not among them.",
    ]
    assert "Unchecked: a.py:3: thing.whatever." in verbose.err


@pytest.mark.skipif(sys.platform == "win32", reason="There is no pseudo-terminal.")
def test_a_terminal_shows_the_line(project):
    from tests.support.terminal import scrollback, spawn

    write(project, {"a.py": WRONG})
    shown = scrollback(spawn("check", "a.py").read())
    assert shown[shown.index(MARKED[0]) :][:2] == MARKED


_TEXT = st.lists(st.sampled_from(["a", " ", "\t", "表", "e\u0301", "\x1b[31m", "b" * 90])).map(
    "".join
)


@given(_TEXT, _TEXT, st.integers(50, 120))
def test_the_marks_stand_under_the_name_and_the_rows_fit(before, after, width):
    span = Span(7, len(before), 7, len(before) + 3)
    finding = Finding("a.py", span, "", "missing-name", "error", "")
    source, marks = (
        "".join(part if isinstance(part, str) else part[0] for part in row)
        for row in excerpt(finding, f"{before}名XY{after}", width, "")
    )
    assert cell_len(source.partition("名")[0]) == marks.index("^") and marks.count("^") == 4
    assert max(cell_len(source), cell_len(marks)) <= width and source.isprintable()


def test_a_long_run_shows_a_bar(monkeypatch):
    monkeypatch.setattr("agentcli.frontends.ui.status._BAR_DELAY_SECONDS", 0)
    console = Console(file=io.StringIO(), force_terminal=True, _environ={"TERM": "xterm"})
    status = StatusLine(console)
    status.update("Checking", "1 of 4", 0.25)
    status.close()
    assert (console.file.getvalue().count("━"), console.file.getvalue().count("─")) == (5, 15)


def test_the_environment_is_named_with_findings_or_on_request(agent, project, tmp_path):
    write(project, {"wrong.py": WRONG, "right.py": "import acme"})
    runs = [("wrong.py",), ("right.py", "-v"), ("right.py",)]
    named = [f"{tmp_path / 'env'} (VIRTUAL_ENV)" in agent("check", *run).err for run in runs]
    assert named == [True, True, False]


def test_the_summary_names_only_a_few_packages(agent, site):
    for number in range(8):
        install(site, f"kit{number}", "1.0", {f"kit{number}.py": "x = 1"})
    code = "".join(f"import kit{number}\n" for number in range(8)) + "kit7.x"
    summary = agent("check", "-", stdin=code.encode()).err
    assert "against kit7 1.0, kit0 1.0, kit1 1.0, kit2 1.0, kit3 1.0 and 3 more" in summary
    assert "kit6 1.0" in agent("check", "-v", "-", stdin=code.encode()).err


def test_fixes_are_advertised_only_where_they_can_be_made(agent, project):
    write(project, {"a.py": (code := "json.dumps(1)\n")})
    assert "--fix can mend 1 finding." in agent("check", "a.py").err
    assert "--fix" not in agent("check", "-", stdin=code.encode()).err
    agent("check", "--unsafe-fixes", "a.py")
    assert (project / "a.py").read_text() == code


def test_format_json_is_json(agent):
    runs = (agent("check", "-", flag, stdin=WRONG.encode()) for flag in ("--json", "--format=json"))
    first, second = (run.json for run in runs)
    assert first == second and first["complete"] and first["findings"][0]["column"] == 6


@pytest.mark.parametrize(("more", "code"), [("", 3), (WRONG, 1)])
def test_a_failed_look_up_makes_a_check_incomplete(agent, registry, more, code):
    registry.routes["/simple/maybe/"] = Reply(status=403)
    run = agent("check", "-q", "--json", "-", stdin=f"import maybe\n{more}".encode())
    assert (run.code, run.json["complete"]) == (code, False)
    assert "Could not look up maybe" in run.err and "Check your credentials" in run.err


@pytest.mark.parametrize(("flags", "code"), [((), 0), (("--strict",), 3)])
def test_a_failed_look_up_makes_an_answer_incomplete(agent, ollama, registry, flags, code):
    registry.routes["/simple/maybe/"] = Reply(status=403)
    ollama.will("```python\nimport maybe\n```")
    run = agent("ask", "--json", *flags, "Go")
    assert (run.code, run.json["complete"], "HTTP 403" in run.err) == (code, False, True)


def test_a_failed_look_up_makes_a_report_incomplete(agent, ollama, registry, project):
    registry.routes["/simple/maybe/"] = Reply(status=403)
    write(project, {"notes.md": "We use maybe."})
    report = "We use maybe. [1]\n\n```python\nimport maybe\n```"
    ollama.will(call("read_file", path="notes.md"), "Some notes.", report)
    run = agent("research", "--json", "--strict", "What do we use?")
    assert (run.code, run.json["complete"]) == (3, False)


@pytest.mark.parametrize(
    ("code", "has_tick"),
    [
        ("import acme\nacme.isin(1, 2)", True),
        ("import acme\nacme.aging()", True),
        ("import acme\nundefined()", False),
        ("thing.whatever", False),
    ],
)
def test_a_tick_needs_a_clean_check_of_something(agent, ollama, code, has_tick):
    ollama.will(*[f"```python\n{code}\n```"] * 6)
    assert ("✓" in agent("ask", "Go").err) == has_tick
