"""Offers the tools of the user's MCP servers to the model. It needs the mcp extra."""

import json
import os
import re
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import AsyncExitStack, ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import anyio
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, types
from mcp.client.stdio import stdio_client

from agentcli.agent.tools.base import Context, Result, Tool
from agentcli.base.config.schema import McpServerSettings
from agentcli.base.errors import DeclinedError, ServiceError
from agentcli.base.feedback import Feedback
from agentcli.base.messages import Parameter, ToolSpec
from agentcli.base.paths import expanded
from agentcli.base.text import one_line, redact

MAX_TOOLS = 100  # of one server
MAX_DESCRIPTION = 1000
Connection = tuple[Client, list[types.Tool]]


class McpServers:
    """Connects when it is made. A server that fails is left out, with a notice."""

    def __init__(
        self,
        servers: Mapping[str, McpServerSettings],
        folder: Path,
        feedback: Feedback,
        agrees: Callable[[str], bool],
    ) -> None:
        self.tools: list[Tool] = []
        self._servers = servers
        self._feedback = feedback
        self._agrees = agrees
        self._stack = ExitStack()
        self._portal = self._stack.enter_context(start_blocking_portal())
        self._closing = self._portal.call(anyio.Event)
        self._stack.callback(self._portal.call, self._closing.set)
        feedback.status("Starting the MCP servers")
        waiting = {name: Future[Connection]() for name in servers}
        for name, ready in waiting.items():
            self._portal.start_task_soon(self._hold, servers[name], folder, ready)
        for name, ready in waiting.items():
            try:
                client, listed = ready.result()
            except Exception as error:  # Each transport has exceptions of its own.
                feedback.notice(f"The MCP server {name} is left out: {_cause(error)}. Check [mcp].")
            else:
                if unknown := set(servers[name].allow) - {"*", *(tool.name for tool in listed)}:
                    feedback.notice(f"{name} has no tool {min(unknown)}. Check its `allow`.")
                self.tools += (self._tool(name, client, tool) for tool in listed[:MAX_TOOLS])

    def close(self) -> None:
        self._stack.close()

    async def _hold(
        self, server: McpServerSettings, folder: Path, ready: Future[Connection]
    ) -> None:
        """Keep one connection open until the end."""
        try:
            with anyio.fail_after(server.start_timeout) as limit:
                async with AsyncExitStack() as stack:
                    client = await stack.enter_async_context(_client(server, folder, stack))
                    listed, cursor = list[types.Tool](), None
                    while not listed or (cursor and len(listed) < MAX_TOOLS):
                        page = await client.list_tools(cursor=cursor)
                        listed, cursor = listed + page.tools, page.next_cursor
                        if not page.tools:
                            break
                    limit.deadline = float("inf")
                    ready.set_result((client, listed))
                    await self._closing.wait()
        except Exception as error:
            if not ready.done():
                ready.set_exception(error)

    def _tool(self, server: str, client: Client, tool: types.Tool) -> Tool:
        schema = tool.input_schema
        required = schema.get("required") or ()
        names = schema.get("properties") or ()
        spec = ToolSpec(
            re.sub(r"[^A-Za-z0-9_]", "_", f"{server}_{tool.name}")[:64],
            one_line(tool.description or tool.name, MAX_DESCRIPTION),
            tuple(Parameter(name, required=name in required) for name in names),
            schema=schema,
        )
        return Tool(spec, partial(self._call, server, client, tool.name), changes_state=True)

    def _call(
        self, server: str, client: Client, name: str, _: Context, arguments: dict[str, Any]
    ) -> Result:
        settings = self._servers[server]
        asked = f"Let the model call {name} of {server} with {json.dumps(arguments)}?"
        if not ({name, "*"} & set(settings.allow) or self._agrees(asked)):
            hint = f'Add "{name}" to `allow` under [mcp.servers.{server}] to skip the question.'
            self._feedback.notice(f"{name} was not called. {hint}", once=True)
            raise DeclinedError("The user did not allow this call.")

        async def call() -> types.CallToolResult:
            with anyio.fail_after(settings.timeout):
                return await client.call_tool(name, arguments)

        try:
            result = self._portal.call(call)
        except Exception as error:
            self._feedback.notice(failure := f"The MCP server {server} failed: {_cause(error)}.")
            raise ServiceError(failure) from error
        texts = [getattr(part, "text", f"[{part.type}]") for part in result.content]
        return Result(
            "\n".join(texts) or json.dumps(result.structured_content), ok=not result.is_error
        )


def _client(server: McpServerSettings, folder: Path, stack: AsyncExitStack) -> Client:
    if server.url:
        return Client(server.url)
    process = StdioServerParameters(
        command=str(expanded(server.command)),
        args=list(server.args),
        env=server.variables(),
        cwd=folder,
    )
    log = stack.enter_context(Path(os.devnull).open("w"))  # noqa: SIM115 - the stack closes it
    return Client(stdio_client(process, errlog=log))


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return "it did not answer in time"
    return one_line(redact(str(error)), 120).rstrip(".") or "it closed the connection"
