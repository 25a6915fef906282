"""Commands on the real project."""

import os
import sys

import pytest

from agentcli.frontends.outside.rules import is_allowed
from tests.support.files import saved_as, write
from tests.support.ollama import call

pytestmark = pytest.mark.skipif(os.name == "nt", reason="The commands are for a POSIX shell.")


def outside(command):
    return call("run_outside", command=command)


def test_yes_approves_no_command_and_a_project_cannot_allow_one(agent, capable, project):
    capable.will(outside("touch made"), "It may not.")
    run = agent("ask", "--edit", "--yes", "Go on.")
    assert "A script needs a rule" in run.err and not (project / "made").exists()
    write(project, {".agent.toml": '[run]\nallow = ["touch *"]'})
    assert agent("ask", "--edit", "Go on.").code == 2


@pytest.mark.parametrize("flags", [[], ["--plan", "--run"], ["--edit", "--offline"]])
def test_a_model_that_may_only_read_runs_nothing(agent, capable, project, settings, flags):
    settings('[run]\nallow = ["touch *"]')
    capable.will(outside("touch made"), "It may not.")
    agent("ask", *flags, "Go on.")
    assert not (project / "made").exists()


def test_a_rule_admits_arguments_but_no_second_command():
    rules = ["uv add *", "make test", "a | b"]
    for command in ["uv add", "uv add x 'y>=1' \"z[a]<2\"", "make test && uv add x", "a | b"]:
        assert is_allowed(command, rules), command
    for end in [
        "; rm x",
        " | sh",
        " $(x)",
        " `x`",
        " > y",
        " && rm x",
        " & x",
        "\nx",
        ' "$(x)"',
        " *",
    ]:
        assert not is_allowed(f"uv add x{end}", rules), end
    for command in ["uv addle", "X=1 uv add x", "make test all", 'uv add "x && uv add y"; rm "z"']:
        assert not is_allowed(command, rules), command


def test_an_install_of_a_missing_package_is_stopped_whatever_the_rules(
    agent, capable, registry, settings, project
):
    settings('[run]\nallow = ["touch made && pip install no-such-thing"]')
    capable.will(outside("touch made && pip install no-such-thing"), "It does not exist.")
    (step,) = agent("ask", "--edit", "--json", "Go on.").json["steps"]
    assert "It was not run" in step["result"] and not (project / "made").exists()


def test_what_it_installs_is_known_at_once_and_the_drafts_are_merged(
    agent, capable, site, registry, settings, project
):
    script = f"""
import pathlib
site = pathlib.Path({str(site)!r})
(site / "fresh.py").write_text("def hello(): pass")
(site / "fresh-1.0.dist-info").mkdir()
(site / "fresh-1.0.dist-info/RECORD").write_text("fresh.py,,")
open("notes.txt", "a").write("installed\\n")
"""
    write(project, {"install.py": script, "notes.txt": "one\ntwo\n"})
    settings(f'[run]\nallow = ["{sys.executable} *"]')
    capable.will(
        call("search_docs", query="fresh.hello"),
        call("edit_file", path="notes.txt", old="one", new="ONE"),
        outside(f"{sys.executable} install.py"),
        call("search_docs", query="fresh.hello"),
        "Done.",
    )
    steps = agent("ask", "--edit", "--yes", "--json", "Go on.").json["steps"]
    assert ["hello()" in step["result"] for step in steps[::3]] == [False, True]
    assert (project / "notes.txt").read_text() == "ONE\ntwo\ninstalled\n"


def test_once_for_the_conversation_or_always(start, capable, project, settings):
    settings("# Mine")
    terminal, log = start("--edit", "--yes"), project / "log"
    for key, asks in [
        ("n", True),
        ("y", True),
        ("c", True),
        ("", False),
        ("/clear", False),
        ("a", True),
    ]:
        if key == "/clear":
            terminal.enter(key, until="A new conversation")
            continue
        capable.will(outside("echo x >> log"), "Over.")
        if asks:
            terminal.type("Go\r", until="outside the sandbox? [y,n,c,a,?]")
        terminal.enter(key or "Go", until="Over.")
    assert log.read_text() == "x\n" * 4
    assert settings.path.read_text() == '# Mine\n\n[run]\nallow = ["echo x >> log"]\n'
    terminal.enter("/permissions remove echo x >> log", until="You are asked")


def test_output_is_shown_while_the_command_runs(start, capable, project, settings):
    command = "echo half''way; until [ -e go ]; do sleep 0.05; done"
    settings(f'[run]\nallow = ["{command}"]')
    terminal = start("--edit")
    capable.will(outside(command), "Over.")
    terminal.type("Go\r", until="halfway")
    (project / "go").touch()
    terminal.wait(lambda: "Over." in terminal.text)


@saved_as
def test_a_rule_joins_settings_however_they_are_saved(agent, capable, settings, save):
    settings.path.write_bytes(save('[Run]\nAllow = ["make"]  # Mine\ntimeout = 5\n'))
    run = agent("chat", stdin=b'/permissions allow uv add "x" *')
    assert run.out.split("\n")[:2] == ["make          always", 'uv add "x" *  always']
