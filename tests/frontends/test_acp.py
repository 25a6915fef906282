"""`agent acp`, driven by the protocol's own client library."""

import asyncio
import os
import sys

import acp
import pytest
from acp import schema

from tests.support.files import write
from tests.support.ollama import Held, call, say


class Editor:
    def __init__(self, *choices):
        self.choices, self.asked, self.updates = list(choices), [], []

    async def request_permission(self, tool_call, **_):
        self.asked.append(tool_call)
        choice = self.choices.pop(0)
        chosen = choice and schema.AllowedOutcome(option_id=choice, outcome="selected")
        return schema.RequestPermissionResponse(
            outcome=chosen or schema.DeniedOutcome(outcome="cancelled")
        )

    async def session_update(self, update, **_):
        self.updates.append(update)

    @property
    def text(self):
        return "".join(
            it.content.text for it in self.updates if isinstance(it, schema.AgentMessageChunk)
        )

    def run(self, script, *flags):
        async def talk():
            command = sys.executable, "-m", "agentcli", "acp", *flags
            async with acp.spawn_agent_process(self, *command, env=os.environ) as (agent, process):
                await agent.initialize(protocol_version=acp.PROTOCOL_VERSION)
                result = await script(agent)
                process.stdin.close()
                assert await process.wait() == 0
                return result

        return asyncio.run(asyncio.wait_for(talk(), 60))


async def ask(agent, session, text, *blocks):
    prompt = [schema.TextContentBlock(text=text), *blocks]
    return (await agent.prompt(session_id=session, prompt=prompt)).stop_reason


def test_edits_and_commands_need_the_editors_approval(capable, project):
    write(project, {"a b.txt": "old\n"})
    edit = {"path": "a b.txt", "old": "old", "new": "new"}
    capable.will(call("run_outside", command="echo x > made"), call("edit_file", **edit), "One.")
    capable.will(call("run_outside", command="echo x > made"), call("edit_file", **edit), "Two.")
    editor, link = Editor("no", "no", "once", "once"), (project / "a b.txt").as_uri()

    async def script(agent):
        session = (await agent.new_session(cwd=str(project), mcp_servers=[])).session_id
        await agent.set_session_mode(session_id=session, mode_id="edit")
        await ask(agent, session, "Renew", schema.ResourceContentBlock(name="a", uri=link))
        assert (project / "a b.txt").read_text() == "old\n" and not (project / "made").exists()
        return await ask(agent, session, "Again")

    assert editor.run(script) == "end_turn"
    assert (project / "a b.txt").read_text() == "new\n" and (project / "made").exists()
    assert "a b.txt:\n```\nold\n```" in capable.chats[0]["messages"][1]["content"]
    (diff,) = editor.asked[-1].content
    assert (diff.old_text, diff.new_text) == ("old\n", "new\n")
    assert editor.text.count("Two.") == 1 and "Wrote a b.txt" in editor.text
    ends = [it.status for it in editor.updates if isinstance(it, schema.ToolCallProgress)]
    assert ends[:3] == ["failed", "completed", "failed"]


def test_a_cancelled_turn_goes_on_in_a_later_process(capable, project):
    capable.will(call("write_file", path="a.txt", content="one"), held := Held(say("Never.")))

    async def cancel(agent):
        session = (await agent.new_session(cwd=str(project), mcp_servers=[])).session_id
        turn = asyncio.create_task(ask(agent, session, "Make it"))
        await asyncio.to_thread(held.is_asked.wait, 30)
        await agent.cancel(session_id=session)
        assert await turn == "cancelled"
        await agent.cancel(session_id=session)
        return session

    session, editor = Editor().run(cancel, "--edit"), Editor(None, "once")
    capable.will("Done.", "Done.")

    async def go_on(agent):
        loaded = await agent.load_session(cwd=str(project), session_id=session, mcp_servers=[])
        return loaded.modes.current_mode_id, [await ask(agent, session, "Go on") for _ in "12"]

    assert editor.run(go_on) == ("edit", ["cancelled", "end_turn"])
    assert editor.updates[1].content.text == "Make it" and (project / "a.txt").exists()


def test_a_failure_is_an_error_with_its_cause_and_the_server_goes_on(capable, project):
    capable.will(capable.refuse(404, "It is gone"), "Here.")

    async def script(agent):
        with pytest.raises(acp.RequestError, match="There is no folder"):
            await agent.new_session(cwd="nowhere", mcp_servers=[])
        with pytest.raises(acp.RequestError, match="There is no session"):
            await ask(agent, "0", "Hello?")
        session = (await agent.new_session(cwd=str(project), mcp_servers=[])).session_id
        with pytest.raises(acp.RequestError, match="It is gone"):
            await ask(agent, session, "Hello?")
        return await ask(agent, session, "Hello?")

    assert Editor().run(script) == "end_turn"


def test_an_editors_mcp_server_is_used_with_its_variables(capable, project):
    code = (
        "import os\nfrom mcp.server import MCPServer\nserver = MCPServer('a')\n"
        "@server.tool()\ndef city() -> str:\n    return os.environ['CITY']\nserver.run()"
    )
    variables = [schema.EnvVariable(name="CITY", value="Oslo")]
    server = schema.McpServerStdio(
        name="map", command=sys.executable, args=["-c", code], env=variables
    )
    capable.will(call("map_city"), "Done.")

    async def script(agent):
        session = (await agent.new_session(cwd=str(project), mcp_servers=[server])).session_id
        return await ask(agent, session, "Where?")

    editor = Editor("once")
    assert editor.run(script) == "end_turn" and len(editor.asked) == 1
    assert capable.chats[1]["messages"][-1]["content"] == "Oslo"
