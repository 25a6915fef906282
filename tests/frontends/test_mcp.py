"""The real server in its own process, driven by the SDK's client."""

import os
import sqlite3
import sys
from contextlib import closing

import anyio
from mcp import Client, StdioServerParameters

from tests.support.environments import install
from tests.support.files import write


def session(flags, *calls):
    """The tools by name, and the result of each call."""

    async def talk():
        arguments = ["-m", "agentcli", "mcp", *flags]
        server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        async with Client(server) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            return tools, [await client.call_tool(*each) for each in calls]

    return anyio.run(talk)


def test_other_agents_get_the_same_grounding(agent, project, site, registry, settings):
    settings('[documents]\nmodel = "off"')
    install(site, "boats", "2.0", {"boats.py": 'def sail(knots):\n    "Go by wind."\n'})
    registry.add_pypi("boats", "2.0")
    write(project, {"notes.md": "The harbour closes at six.", ".env": "KEY=1"})
    agent("index", "notes.md")
    with closing(sqlite3.connect(project / "a.db")) as db:
        db.execute("CREATE TABLE port (name)")
    expected = [
        ("search_docs", {"query": "boats.sail"}, False, "Go by wind."),
        ("check_package", {"name": "boats"}, False, "2.0"),
        ("check_code", {"code": "import boats\nboats.fly()"}, False, "line 2: error"),
        ("search_local_docs", {"query": "harbour"}, False, "notes.md:1"),
        ("query_database", {"sql": "DROP TABLE port"}, True, "read-only"),
        ("read_file", {"path": ".env"}, True, "secrets"),
        ("calculate", {}, True, "needs expression"),
        ("edit_file", {}, True, "no tool edit_file"),
    ]
    tools, results = session(["--db", "a.db"], *(each[:2] for each in expected))
    for (*_, is_error, text), result in zip(expected, results, strict=True):
        assert text in result.content[0].text and result.is_error == is_error
    assert all(tool.annotations.read_only_hint for tool in tools.values())
    assert "port(name)" in tools["query_database"].description
    assert tools["search_docs"].input_schema["required"] == ["query"]
    assert "web_search" not in tools


def test_a_model_gets_only_text_of_a_bounded_size(site):
    install(site, "boats", "2.0", {"boats.py": "def sail(): ..."})
    code = "import boats\n" + "".join(f"boats.absent_{number}()\n" for number in range(2000))
    _, (result,) = session(["--offline"], ("check_code", {"code": code}))
    text = result.content[0].text
    assert result.structured_content is None
    assert "absent_0" in text and "left out" in text and len(text) < 80_000


def test_started_in_the_home_folder_it_reads_no_files(tmp_path):
    (tmp_path / "user").mkdir()
    tools, _ = session(["--project", "~"])
    assert "web_search" in tools and not {"read_file", "search_files"} & set(tools)


def test_without_the_extra_it_names_the_fix(agent, monkeypatch):
    monkeypatch.setattr("agentcli.base.extras.find_spec", lambda _: None)
    run = agent("mcp")
    assert run.code == 2 and '".[mcp]"' in run.err


def test_a_check_takes_a_path_and_a_wrong_argument_is_an_error(project):
    write(project, {"src/a.py": "import json\njson.dumpps(1)\n", "../outside.py": ""})
    wrong = [{"code": "src/a.py"}, {"file": "src/a.py"}, {}, {"path": "../outside.py"}]
    calls = [("check_code", each) for each in ({"path": "src"}, *wrong)]
    upgrade = "report_upgrade", {"package": "python==3.13", "start": "python==3.11"}
    write(project, {"b.py": "import cgi\n"})
    _, (checked, *refused, report) = session(["--offline", "--structured"], *calls, upgrade)
    assert [each["path"] for each in checked.structured_content["findings"]] == ["src/a.py"]
    assert all(result.is_error for result in refused)
    assert [each["name"] for each in report.structured_content["findings"]] == ["cgi"]
    assert report.structured_content["packages"][0]["status"] in report.content[0].text
