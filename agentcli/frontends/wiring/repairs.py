"""Builds what `agent fix` and `agent upgrade` need to run tests, and to ask a model."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from agentcli.agent.host import Host
from agentcli.apis.moves import Move
from agentcli.base.config.load import Config
from agentcli.base.http import Http
from agentcli.check.checker import Checker
from agentcli.check.documents import Document
from agentcli.check.fixing import Rewritable
from agentcli.frontends.wiring.abilities import UNSANDBOXED, Abilities
from agentcli.languages.protocol import Language, Upgrader
from agentcli.project.project import Project
from agentcli.project.sandbox.isolation import offer_install
from agentcli.project.sandbox.sandbox import Job, Sandbox, Toolchain
from agentcli.upgrade.repair.checked import CheckedRepairs
from agentcli.upgrade.repair.loop import Loop
from agentcli.upgrade.repair.suite import Suite

if TYPE_CHECKING:
    from agentcli.agent.agent import Agent
    from agentcli.upgrade.mending import Mender
    from agentcli.upgrade.repair.search import Proposer


@dataclass(frozen=True)
class Workshop:
    """Its throwaway folders and its model last as long as the `stack`."""

    project: Project
    config: Config
    chosen: tuple[Path | None, Path | None, bool]  # --python, --config and --offline
    language: Language
    checker: Checker
    host: Host
    http: Http
    stack: ExitStack
    versions: str = "the installed libraries"

    def suites(
        self,
        command: str,
        moves: Sequence[Move],
        added: Sequence[str],
        documents: Mapping[str, Document],
        rewritable: Rewritable,
    ) -> tuple[Suite | None, Suite]:
        """Return the tests with the old versions, if those can be had, and with the new ones."""
        project, host = self.project, self.host
        offer_install(project.root, host)
        scratch = tempfile.TemporaryDirectory(prefix="agentcli-", ignore_cleanup_errors=True)
        folder = Path(self.stack.enter_context(scratch)).resolve()
        old, new = self._upgrader.toolchains(moves, added, folder)
        repairer = self._upgrader.repairer(moves, self.checker)

        def agrees(job: Job) -> bool:
            return host.approve(UNSANDBOXED, job.shown, job.edits)

        def suite(toolchain: Toolchain) -> Suite:
            sandbox = Sandbox(project, toolchain, self.config.settings.run, host, agrees)
            return Suite(command, sandbox, repairer, documents, rewritable)

        return suite(old) if old else None, suite(new)

    def loop(self, suite: Suite, has_model: bool, may_use_tools: bool = True) -> Loop:
        checked = CheckedRepairs(self.checker, self.project.files)

        def open_model() -> Proposer:
            from agentcli.upgrade.repair.by_model import ModelRepairs

            is_capable = may_use_tools and not self.mender.agent.provider.profile.is_small
            agent = self._agent(Abilities(edit=True, test=suite.command)) if is_capable else None
            return ModelRepairs(self.mender, agent, self.language.docs, suite, checked)

        return Loop(suite, checked, open_model if has_model else None)

    @cached_property
    def mender(self) -> Mender:
        from agentcli.upgrade.mending import Mender

        return Mender(self._agent(Abilities()), self._upgrader, self.checker, self.versions)

    @property
    def _upgrader(self) -> Upgrader:
        assert self.language.upgrader
        return self.language.upgrader

    def _agent(self, abilities: Abilities) -> Agent:
        from agentcli.frontends.wiring.agent import Setup, open_agent

        python, _, offline = self.chosen
        setup = Setup(self.project.folder, self.config, python, offline, uses_mcp=False)
        agent = open_agent(replace(setup, abilities=abilities), self.host, self.http)
        return self.stack.enter_context(agent)
