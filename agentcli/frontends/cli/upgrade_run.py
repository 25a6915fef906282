"""The steps of one run of `agent upgrade`."""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from agentcli.base.config.load import load_config
from agentcli.base.errors import Exit, UsageError
from agentcli.base.http import Http
from agentcli.base.language_names import parse_language
from agentcli.check.checker import Checker
from agentcli.check.files import read_files
from agentcli.check.ignores import Ignores, ignored_kinds
from agentcli.check.references import Reference, Report
from agentcli.frontends.cli.check_options import FormatName, IgnoreOptions
from agentcli.frontends.cli.check_run import exclusions_of
from agentcli.frontends.cli.upgrade import UpgradeOptions
from agentcli.frontends.ui import upgrades
from agentcli.frontends.ui.approval import Approval, agrees_unsandboxed, show_diff
from agentcli.frontends.ui.ci_formats import show_for_ci
from agentcli.frontends.ui.screen import Screen
from agentcli.frontends.wiring.languages import open_languages
from agentcli.languages.protocol import Upgrader
from agentcli.project.editing.saved import FileEdit
from agentcli.project.project import Project
from agentcli.registries.fetcher import Fetcher
from agentcli.registries.manifests.declared import dependencies
from agentcli.registries.spec import ECOSYSTEMS, Ecosystem, parse_package
from agentcli.upgrade.outcome import Outcome
from agentcli.upgrade.pins import lock_command, pin_edits
from agentcli.upgrade.planning import Plan, Planner
from agentcli.upgrade.upgrade import Upgrade

if TYPE_CHECKING:
    from agentcli.upgrade.mending import Mender
    from agentcli.upgrade.proving import Proof


def run_upgrade(names: Sequence[str], options: UpgradeOptions, format: FormatName) -> Exit:
    screen = Screen(
        quiet=options.output.quiet, yes=options.fixes.yes, offline=options.project.offline
    )
    with screen, closing(Http()) as http:
        run = UpgradeRun(Path.cwd(), names, options, screen, http)
        outcome = run.outcome()
        if format == "text":
            upgrades.show_outcome(screen, outcome, options.output.verbose, is_table=not names)
        has_failed = run.offer(outcome, is_result=format == "text")
        if format == "json":
            screen.json(upgrades.outcome_json(outcome))
        elif format != "text":
            show_for_ci(screen, outcome.standing, format, Project.open(Path.cwd()))
        upgrades.show_summary(screen, outcome, options.may_fix, options.output.verbose)
    report = outcome.standing
    if outcome.has_failed_tests or (report.findings if options.strict else report.errors):
        return Exit.FINDING
    return Exit.OK if report.is_complete and not has_failed else Exit.UNKNOWN


class UpgradeRun:
    def __init__(
        self,
        folder: Path,
        names: Sequence[str],
        options: UpgradeOptions,
        screen: Screen,
        http: Http,
    ) -> None:
        self._options, self._screen, self._http = options, screen, http
        file = options.project.config_file
        self._config = config = load_config(
            folder, file, model=options.model, provider=options.provider
        )
        self._project = Project.open(folder, config.settings.files.allow, options.project.python)
        fetcher = Fetcher(http, offline=options.project.offline)
        languages, self._packages = open_languages(self._project, config.settings, fetcher, screen)
        language = languages.of_ecosystem(self._ecosystem_of(names))
        if not language.upgrader:
            raise UsageError(f"Upgrades are not supported for {language.names[0].title()}.")
        self._upgrader: Upgrader = language.upgrader
        self._targets = [parse_package(name, language.names[0]) for name in names]
        self._starts = [parse_package(text, language.names[0]) for text in options.starts or []]

    def outcome(self) -> Outcome:
        """Compare, mend and test, as far as the options ask. Nothing is written."""
        options, project = self._options, self._project
        self._screen.status("Looking up the versions")
        plan = Planner(project, self._upgrader, self._packages, self._starts).plan(self._targets)
        gaps = [Reference.failed(name, name, why) for name, why in plan.left_out.items()]
        if not plan.moves:
            return Outcome(plan, Report(gaps), Report(gaps))
        if options.test:
            action = "Download the new versions' wheels, to run your tests with them?"
            self._screen.require_consent(action, "Or leave out --test.")
        upgrade = self._compare(plan, gaps)
        found, mender = Report([*gaps, *upgrade.report.references]), None
        if options.may_fix:
            upgrade.fix(options.fixes.unsafe)
        if options.edit and (upgrade.report.errors or options.test):
            mender = self._mender(upgrade)
            mender.mend_errors()
        proof = self._prove(upgrade, mender) if options.test else None
        left = Report([*gaps, *upgrade.report.references])
        edits = self._with_pins(upgrade) if options.may_fix else []
        command = lock_command(project, plan.moves)
        return Outcome(plan, found, left, upgrade.mended, edits, proof, command, upgrade.documents)

    def offer(self, outcome: Outcome, is_result: bool) -> bool:
        """Show the one diff, and write it if it is approved. Return whether a write failed."""
        screen, options = self._screen, self._options
        if options.fixes.dry_run:
            for edit in outcome.edits:
                show_diff(screen, edit, is_result)
            return False
        # With no terminal to ask in, --fix itself approves what needed no model.
        approval, by_model = Approval(screen, is_result), outcome.has_model_edits
        fails = by_model and outcome.has_failed_tests
        approval.offer(outcome.edits, not (screen.can_ask or by_model), fails)
        outcome.written = approval.written
        return approval.has_failed

    def _ecosystem_of(self, names: Sequence[str]) -> Ecosystem:
        """Go by --language, or else by the manifest that lists the package. Python comes first."""
        if self._options.language:
            return ECOSYSTEMS[parse_language(self._options.language)]
        for ecosystem in Ecosystem:
            listed = {spec.key for spec in dependencies(self._project, ecosystem)}
            bare = {
                name[0] + name[1:].replace("=", "@").partition("@")[0] for name in names if name
            }
            if listed & set(map(ecosystem.normalise, bare)) if names else listed:
                return ecosystem
        return Ecosystem.PYPI

    def _compare(self, plan: Plan, gaps: list[Reference]) -> Upgrade:
        """Check the project's files at both versions. Those that cannot be read join `gaps`."""
        project, ignores = self._project, Ignores(ignored_kinds(self._config), self._screen)
        old, new = (
            Checker([analyzer], self._packages, ignores)
            for analyzer in self._upgrader.analyzers(plan.moves)
        )
        exclusions = exclusions_of(project, self._config, IgnoreOptions(self._options.exclude))
        files = read_files(new, project.files, [Path()], exclusions)
        gaps += files.unreadable
        code = [document for document in files.documents if document.format != "markdown"]
        return Upgrade(plan.moves, (old, new), code, project.files, self._screen)

    def _mender(self, upgrade: Upgrade) -> "Mender":
        from agentcli.frontends.wiring.answering import open_provider
        from agentcli.upgrade.mending import Mender

        provider = open_provider(self._config, self._http, self._screen)
        return Mender(upgrade, self._upgrader, provider, self._screen)

    def _prove(self, upgrade: Upgrade, mender: "Mender | None") -> "Proof":
        from agentcli.project.sandbox.isolation import offer_install
        from agentcli.project.sandbox.sandbox import Sandbox
        from agentcli.upgrade.proving import Prover

        project, screen, settings = self._project, self._screen, self._config.settings.run
        offer_install(project.root, screen)

        def agrees(shown: str) -> bool:
            return agrees_unsandboxed(screen, shown, upgrade.edits)

        with tempfile.TemporaryDirectory(prefix="agentcli-", ignore_cleanup_errors=True) as folder:
            screen.status("Installing the new versions in a throwaway folder")
            toolchains = self._upgrader.toolchains(
                upgrade.moves, upgrade.needed, Path(folder).resolve()
            )
            old, new = (Sandbox(project, each, settings, screen, agrees) for each in toolchains)
            prover = Prover(upgrade, self._upgrader, self._options.test, old, new)
            return prover.prove(self._options.may_fix, mender.mend if mender else None)

    def _with_pins(self, upgrade: Upgrade) -> list[FileEdit]:
        edits = {edit.before.path: edit for edit in upgrade.edits}
        texts = {path: edit.text for path, edit in edits.items()}  # setup.py is code too.
        edits |= {edit.before.path: edit for edit in pin_edits(self._project, upgrade.moves, texts)}
        return list(edits.values())
