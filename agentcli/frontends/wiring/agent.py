"""Opens the agent. Every front end comes in here."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from agentcli.agent.agent import Agent
from agentcli.agent.host import Host
from agentcli.agent.tools.base import Context, Tool
from agentcli.base.config.load import Config
from agentcli.base.http import Http
from agentcli.frontends.wiring.abilities import Abilities, with_abilities
from agentcli.frontends.wiring.context import tool_context
from agentcli.frontends.wiring.providers import open_provider
from agentcli.project.project import Project

if TYPE_CHECKING:
    from agentcli.project.sandbox.watch import Finished

TASK_STEPS, SMALL_TASK_STEPS = 200, 50  # with --edit or --run, unless the user has chosen a number


@dataclass
class Setup:
    """Where the agent works, and what it may do. A change holds from the next question on."""

    folder: Path
    config: Config
    python: Path | None = None
    offline: bool = False
    abilities: Abilities = field(default_factory=Abilities)
    uses_mcp: bool = True
    can_offer_editing: bool = False
    run_outside: Callable[[Context, str], "Finished"] | None = None


@contextmanager
def open_agent(setup: Setup, host: Host, http: Http) -> Iterator[Agent]:
    """The user's MCP servers run until the block ends."""
    _new_context(
        setup, host, http, (), False
    )  # Bad settings are refused before a model is fetched.
    provider = open_provider(setup.config, http, host)
    with ExitStack() as servers:
        tools: Sequence[Tool] = ()
        if (mcp := setup.config.settings.mcp).servers and setup.uses_mcp:
            from agentcli.frontends.wiring.mcp import mcp_tools

            tools = mcp_tools(mcp, setup.folder, host, setup.offline, servers)

        def new_context() -> Context:
            return _new_context(setup, host, http, tools, agent.provider.profile.is_small)

        yield (agent := Agent(provider, new_context, host))


def _new_context(
    setup: Setup, host: Host, http: Http, other_tools: Sequence[Tool], is_model_small: bool
) -> Context:
    config, abilities = setup.config, setup.abilities.in_force
    project = Project.open(setup.folder, config.settings.files.allow, setup.python)
    if abilities.needs_drafts:
        project = project.with_drafts(config.settings.files.allow, config.user_file)
    if abilities != Abilities() and ("agent", "max_steps") not in config.origins:
        config = config.with_agent(max_steps=SMALL_TASK_STEPS if is_model_small else TASK_STEPS)
    if abilities.plan:
        config, other_tools = config.with_agent(mode="agent"), ()  # Those may change things.
    context = replace(
        tool_context(project, config, http, host, setup.offline),
        other_tools=tuple(other_tools),
        run_outside=setup.run_outside
        if abilities.edit or abilities.run or abilities.test
        else None,
        can_offer_editing=setup.can_offer_editing and not (abilities.edit or abilities.plan),
    )
    return with_abilities(context, abilities, host)
