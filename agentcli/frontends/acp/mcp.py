"""Adds the MCP servers that an editor names to those of the user's settings."""

from collections.abc import Iterable
from dataclasses import replace

from acp import schema
from msgspec import structs

from agentcli.base.config.load import Config
from agentcli.base.config.schema import McpServerSettings, McpSettings


class _EditorsServer(McpServerSettings, frozen=True):
    values: tuple[tuple[str, str], ...] = ()  # An editor gives them, where settings give names.

    def variables(self) -> dict[str, str]:
        return dict(self.values)


def with_servers(config: Config, servers: Iterable[object]) -> Config:
    """Only those that are programs, since we have announced no other kind."""
    given: dict[str, McpServerSettings] = {
        server.name: _EditorsServer(
            server.command,
            tuple(server.args),
            values=tuple((each.name, each.value) for each in server.env),
        )
        for server in servers
        if isinstance(server, schema.McpServerStdio)
    }
    mcp = McpSettings(given | config.settings.mcp.servers)
    return replace(config, settings=structs.replace(config.settings, mcp=mcp))
