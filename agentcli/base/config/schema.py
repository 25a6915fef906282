"""Every setting, with its type, bounds and default."""

import os
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

FORMAT_VERSION = 1

Address = Annotated[str, Meta(pattern=r"^$|^https?://[^/\s]")]


class ProviderSettings(Struct, frozen=True):
    type: Literal["ollama", "openai", "anthropic"] = "ollama"
    base_url: Address = ""
    model: str = ""
    api_key_env: str = ""
    context: Annotated[int, Meta(ge=1024, le=10_000_000)] | None = None
    temperature: Annotated[float, Meta(ge=0, le=2)] | None = None
    timeout: Annotated[float, Meta(gt=0, le=86_400)] = 600.0
    reply_timeout: Annotated[float, Meta(gt=0, le=86_400)] = 600.0
    native_tools: bool = True
    small: bool | None = None
    prefill: bool | None = None
    native_search: bool = True
    web_search_tool: Annotated[str, Meta(pattern=r"^web_search_\w+$")] = "web_search_20250305"


class AgentSettings(Struct, frozen=True):
    max_steps: Annotated[int, Meta(ge=0, le=1000)] = 8
    effort: Literal["quick", "normal", "thorough"] = "normal"
    mode: Literal["auto", "code", "agent"] = "auto"


class DocSites(Struct, frozen=True):
    python: tuple[str, ...] = ("docs.python.org", "readthedocs.io")
    javascript: tuple[str, ...] = ("developer.mozilla.org", "nodejs.org")
    typescript: tuple[str, ...] = ("typescriptlang.org", "developer.mozilla.org", "nodejs.org")
    rust: tuple[str, ...] = ("doc.rust-lang.org", "docs.rs")


class SearchSettings(Struct, frozen=True):
    backend: Literal["duckduckgo", "searxng", "scavio", "off"] = "duckduckgo"
    base_url: Address = ""
    max_uses: Annotated[int, Meta(ge=0, le=100)] = 8
    allowed_domains: tuple[str, ...] = ()
    blocked_domains: tuple[str, ...] = ()
    doc_sites: DocSites = field(default_factory=DocSites)

    @property
    def is_on(self) -> bool:
        return self.backend != "off" and self.max_uses > 0


class PackageSettings(Struct, frozen=True):
    pypi_index: Address = ""
    npm_registry: Address = ""
    crates_index: Address = ""
    advisories: bool = True
    trusted_hosts: tuple[str, ...] = ()


class CheckSettings(Struct, frozen=True):
    exclude: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()


class FileSettings(Struct, frozen=True):
    allow: tuple[str, ...] = ()


class SessionSettings(Struct, frozen=True):
    save: bool = True


class DocumentSettings(Struct, frozen=True):
    model: Annotated[str, Meta(min_length=1)] = "Xenova/all-MiniLM-L6-v2"


class DatabaseSettings(Struct, frozen=True):
    path: str = ""


class RunSettings(Struct, frozen=True):
    trial: bool = True
    timeout: Annotated[float, Meta(gt=0, le=86_400)] | None = None
    test_timeout: Annotated[float, Meta(gt=0, le=86_400)] = 300.0
    memory_mb: Annotated[int, Meta(ge=16, le=10_000_000)] = 4096
    readable: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()  # the commands that may run outside the sandbox without asking

    @property
    def code_timeout(self) -> float:
        return self.timeout or 30.0

    @property
    def command_timeout(self) -> float:
        """A model's command may well be the test suite."""
        return self.timeout or self.test_timeout


class RoleSettings(Struct, frozen=True):
    provider: str = ""
    model: str = ""


class ResearchSettings(Struct, frozen=True):
    researcher: RoleSettings = field(default_factory=RoleSettings)
    writer: RoleSettings = field(default_factory=RoleSettings)


class McpServerSettings(Struct, frozen=True):
    command: str = ""
    args: tuple[str, ...] = ()
    env: tuple[str, ...] = ()  # the names of the variables that it gets
    url: Address = ""
    allow: tuple[str, ...] = ()  # the tools that may be called without asking
    start_timeout: Annotated[float, Meta(gt=0, le=600)] = 10.0
    timeout: Annotated[float, Meta(gt=0, le=86_400)] = 60.0

    def variables(self) -> dict[str, str]:
        return {name: os.environ[name] for name in self.env if name in os.environ}


class McpSettings(Struct, frozen=True):
    servers: dict[str, McpServerSettings] = field(default_factory=dict)


class Settings(Struct, frozen=True):
    format: int = FORMAT_VERSION
    provider: str = "ollama"
    model: str = ""
    providers: dict[str, ProviderSettings] = field(default_factory=dict)
    agent: AgentSettings = field(default_factory=AgentSettings)
    search: SearchSettings = field(default_factory=SearchSettings)
    packages: PackageSettings = field(default_factory=PackageSettings)
    check: CheckSettings = field(default_factory=CheckSettings)
    files: FileSettings = field(default_factory=FileSettings)
    sessions: SessionSettings = field(default_factory=SessionSettings)
    documents: DocumentSettings = field(default_factory=DocumentSettings)
    database: DatabaseSettings = field(default_factory=DatabaseSettings)
    research: ResearchSettings = field(default_factory=ResearchSettings)
    run: RunSettings = field(default_factory=RunSettings)
    mcp: McpSettings = field(default_factory=McpSettings)


BUILT_IN_PROVIDERS = {
    "ollama": {"type": "ollama", "api_key_env": "OLLAMA_API_KEY"},
    "openai": {"type": "openai", "api_key_env": "OPENAI_API_KEY"},
    "anthropic": {"type": "anthropic", "api_key_env": "ANTHROPIC_API_KEY"},
}
