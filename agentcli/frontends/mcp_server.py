"""Serves our tools to other agents over the Model Context Protocol. It needs the mcp extra."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from agentcli.agent.tokens import excerpt
from agentcli.agent.tools import query_database, read_file, search_files
from agentcli.agent.tools.base import Context, Result
from agentcli.agent.tools.toolbox import TOOLS, Toolbox
from agentcli.base.errors import AgentError, UsageError
from agentcli.base.messages import ToolCall
from agentcli.base.text import printable, redact
from agentcli.base.version import __version__
from agentcli.frontends.mcp_tools import Upgrading, server_tools

MAX_RESULT_TOKENS = 20_000
_INSTRUCTIONS = (
    "These tools read the library versions that the user really has. Look a name up with "
    "search_docs, vet a package with check_package, and pass code to check_code before you give it."
)


class ToolServer:
    """An MCP server of the read-only tools.

    Each call gets a new context, since packages and indexes may change while the server runs.
    """

    def __init__(
        self, new_context: Callable[[], Context], upgrading: Upgrading, with_json: bool
    ) -> None:
        self._with_json = with_json
        self._new_context = new_context
        context = new_context()
        self._pages = context.pages  # A search's results may be read by a later call.
        self._tools = list({it.spec.name: it for it in (*TOOLS, *server_tools(upgrading))}.values())
        if Path.home().resolve().is_relative_to(root := context.project.files.root):
            # Some clients start servers in the home folder or above it, which exposes every file.
            file_tools = (read_file.TOOL, search_files.TOOL)
            self._tools = [tool for tool in self._tools if tool not in file_tools]
            context.feedback.notice(f"No file tools in {root}; name one with --project.")

    def serve(self) -> None:
        """Answer requests on standard input and output until the client disconnects."""
        anyio.run(self._serve)

    async def _serve(self) -> None:
        server: Server[Any] = Server(
            "agentcli",
            version=__version__,
            instructions=_INSTRUCTIONS,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    async def _list_tools(self, *_: object) -> types.ListToolsResult:
        context = await anyio.to_thread.run_sync(self._context)
        schema = f" Its tables:\n{context.database.schema()}" if context.database else ""
        tools = [
            types.Tool(
                name=spec.name,
                description=spec.description + (schema if spec == query_database.TOOL.spec else ""),
                input_schema=spec.json_schema(),
                annotations=types.ToolAnnotations(read_only_hint=True),
            )
            for spec in Toolbox(context, "", self._tools).offered("all")
        ]
        return types.ListToolsResult(tools=tools)

    async def _call_tool(
        self, _: object, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        result = await anyio.to_thread.run_sync(
            self._run, ToolCall(call.name, call.arguments or {})
        )
        locations = (source.location for source in result.sources)
        unmentioned = dict.fromkeys(
            location for location in locations if location not in result.text
        )
        text = "\n".join([result.text, *(f"Source: {location}" for location in unmentioned)])
        text = printable(excerpt(text, MAX_RESULT_TOKENS).text)
        content = types.TextContent(type="text", text=text)
        # Some clients show their model the JSON in place of the text, and it is far longer.
        data = result.data if self._with_json else None
        return types.CallToolResult(
            content=[content], structured_content=data, is_error=not result.ok
        )

    def _run(self, call: ToolCall) -> Result:
        try:
            for tool in (tool for tool in self._tools if tool.spec.name == call.name):
                # Our own model's slips are put right, but a program must be told of them.
                if unknown := call.arguments.keys() - {each.name for each in tool.spec.parameters}:
                    raise UsageError(
                        f"{tool.spec.signature} takes no {', '.join(sorted(unknown))}."
                    )
            return Toolbox(self._context(), "", self._tools).run(call)
        except AgentError as error:
            return Result(redact(f"Error: {error}"), ok=False)

    def _context(self) -> Context:
        return replace(self._new_context(), pages=self._pages)
