"""The model uses real servers, made with the SDK, in processes of their own."""

import json
import sys

import pytest

from tests.support.files import write
from tests.support.ollama import call

SERVER = """
import time
from mcp.server import MCPServer

server = MCPServer("sums")

@server.tool()
def add(numbers: list[int]) -> int:
    return sum(numbers)

@server.tool()
def erase() -> str:
    return str(open("erased", "w"))

@server.tool()
def stall() -> str:
    time.sleep(3)
    return ""

server.run()
"""


@pytest.fixture
def add_server(settings):
    def add(name, *arguments, more=""):
        command = f"command = {json.dumps(sys.executable)}\nargs = {json.dumps(arguments)}"
        settings(f"[mcp.servers.{name}]\n{command}\n{more}")

    return add


def test_only_allowed_tools_run_and_a_slow_one_costs_a_notice(agent, ollama, project, add_server):
    add_server(
        "sums", "-c", SERVER, more='allow = ["add", "stall"]\ntimeout = 1\nstart_timeout = 60'
    )
    ollama.will(call("sums_add", numbers=[40, 2]), call("sums_erase"), call("sums_stall"), "Done.")
    run = agent("ask", "--yes", "--json", "Go on.")
    assert [step["ok"] for step in run.json["steps"]] == [True, False, False]
    assert run.json["steps"][0]["result"] == "42" and not (project / "erased").exists()
    assert "did not answer in time" in run.err and run.json["answer"] == "Done."
    offered = {it["function"]["name"]: it["function"] for it in ollama.chats[0]["tools"]}
    assert offered["sums_add"]["parameters"]["properties"]["numbers"]["type"] == "array"


def test_a_dead_or_silent_server_does_not_cost_the_answer(
    agent, ollama, add_server, settings, server
):
    add_server("dead", "-c", "raise SystemExit(1)")
    add_server("silent", "-c", "import sys; sys.stdin.read()", more="start_timeout = 0.5")
    settings(
        '[mcp.servers.absent]\ncommand = "no-such-program"\n'
        f'[mcp.servers.web]\nurl = "{server.url}"'
    )
    ollama.will("Done.")
    run = agent("ask", "Go on.")
    assert (run.code, run.out, run.err.count("is left out")) == (0, "Done.\n", 4)


def test_a_project_cannot_name_a_server(agent, project):
    write(project, {".agent.toml": '[mcp.servers.own]\ncommand = "sh"'})
    assert "may not set mcp" in agent("ask", "Go on.").err
