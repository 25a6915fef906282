"""The manual's commands, settings, code and links, held against the product."""

import re
import shlex
from itertools import takewhile
from pathlib import Path

import pytest

from agentcli.base.markdown import code_blocks
from agentcli.frontends.cli.commands import command_line, with_command
from scripts.command_reference import PAGE, reference
from tests.support.files import write

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_CALL = re.compile(r"(?:^\s*|^\$ |\| |=\.\.\. |scripts/)agent(?: (.*)|$)", re.MULTILINE)


def blocks(*languages):
    return [
        pytest.param(block.code, id=f"{page.name}:{block.line}")
        for page in PAGES
        for block in code_blocks(page.read_text("utf-8"))
        if block.language in languages
    ]


def parse(words):
    """As far as Typer goes before it runs a command. A word that does not fit raises."""
    command = command_line()
    while words and words[0] in getattr(command, "commands", {}):
        command, words = command.commands[words[0]], words[1:]
    command.make_context("agent", words)


def test_the_reference_is_the_commands_own_help():
    assert PAGE.read_text("utf-8") == reference(), "Run scripts/command_reference.py."


def test_every_example_of_a_command_parses():
    texts = [block.values[0] for block in blocks("sh", "console", "text")]
    calls = {call for text in texts for call in _CALL.findall(text)}
    assert len(calls) > 50
    for call in calls:
        words = shlex.split(call, comments=True)
        parse(with_command(list(takewhile(lambda it: it not in ("|", "<", ">"), words))))


def test_every_flag_in_the_prose_exists():
    of_other_programs = {
        "--add-host",
        "--ctx-size",
        "--index-url",
        "--extra-index-url",
        "--find-links",
        "--no-index",
    }
    prose = " ".join(page.read_text("utf-8") for page in PAGES)
    named = set(re.findall(r"`(?:agent [\w -]*?)?(--[\w-]+)", prose)) - of_other_programs
    assert named and not named - set(re.findall(r"--[\w-]+", reference()))


@pytest.mark.parametrize("text", blocks("toml"))
def test_every_example_of_settings_loads(agent, settings, text):
    settings(text)
    run = agent("config", "show")
    assert run.code == 0, run.err


def test_the_example_of_the_python_api_runs(ollama, registry, project, capsys):
    (example,) = [it for it in blocks("python") if it.id.startswith("integrating")]
    registry.add_pypi("fastapi")
    write(project, {"app.py": "x = 1"})
    ollama.will("It sets x.")
    exec(example.values[0], {})
    assert "It sets x." in capsys.readouterr().out


def test_the_example_of_a_tool_works(use_tool, monkeypatch, project):
    (example,) = [it for it in blocks("python") if it.id.startswith("architecture")]
    exec(example.values[0], module := {})
    monkeypatch.setattr("agentcli.agent.tools.toolbox.TOOLS", [module["TOOL"]])
    write(project, {"app.py": "x = 1\ny = 2\n"})
    assert use_tool("count_lines", path="app.py")["result"] == "2"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = (page.parent / name) if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", it).replace(" ", "-") for it in headings]
