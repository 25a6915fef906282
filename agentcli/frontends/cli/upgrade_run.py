"""The steps of one run of `agent upgrade`."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from agentcli.apis.moves import Move
from agentcli.base.config.load import load_config
from agentcli.base.errors import Exit, UsageError
from agentcli.base.http import Http
from agentcli.base.language_names import parse_language
from agentcli.check.checker import Checker
from agentcli.check.ignores import Ignores, ignored_kinds
from agentcli.check.references import Report
from agentcli.frontends.cli.check_options import FormatName, IgnoreOptions
from agentcli.frontends.cli.check_run import exclusions_of
from agentcli.frontends.cli.mend_options import UpgradeOptions
from agentcli.frontends.ui import upgrades
from agentcli.frontends.ui.approval import FAILING_TESTS, Approval
from agentcli.frontends.ui.ci_formats import show_for_ci
from agentcli.frontends.ui.edits import show_edits
from agentcli.frontends.ui.host import TerminalHost
from agentcli.frontends.wiring.languages import open_languages
from agentcli.languages.protocol import Upgrader
from agentcli.project.project import Project
from agentcli.registries.fetcher import Fetcher
from agentcli.registries.manifests.declared import dependencies
from agentcli.registries.spec import ECOSYSTEMS, Ecosystem, PackageSpec, parse_package
from agentcli.upgrade.outcome import Outcome
from agentcli.upgrade.pins.conflicts import Conflicts
from agentcli.upgrade.pins.locks import lock_command
from agentcli.upgrade.pins.moving import Pins
from agentcli.upgrade.pins.planning import PinPlan, plan_pins
from agentcli.upgrade.planning import Plan, Planner
from agentcli.upgrade.scope import Scope, files_of, root_of
from agentcli.upgrade.templates import lost_in_templates
from agentcli.upgrade.upgrade import Upgrade
from agentcli.upgrade.verdicts import Evidence

if TYPE_CHECKING:
    from agentcli.upgrade.proving import Proof


def run_upgrade(names: Sequence[str], options: UpgradeOptions, format: FormatName) -> Exit:
    screen = TerminalHost(
        quiet=options.output.quiet, yes=options.fixes.yes, offline=options.project.offline
    )
    with screen, closing(Http()) as http:
        run = UpgradeRun(Path.cwd(), names, options, screen, http, root_of(Path.cwd()))
        outcome = run.outcome()
        if format == "text":
            upgrades.show_outcome(screen, outcome, options.output.verbose, is_table=not names)
        has_failed = run.offer(outcome, is_result=format == "text")
        if format == "json":
            screen.json(upgrades.outcome_json(outcome))
        elif format != "text":
            show_for_ci(screen, outcome.standing, format, run.project, upgrades.ci_remarks(outcome))
        upgrades.show_summary(screen, outcome, options.may_fix, options.output.verbose)
    report = outcome.standing
    if outcome.has_failed_tests or (report.findings if options.strict else report.errors):
        return Exit.FINDING
    if has_failed or outcome.has_empty_tests or not report.is_complete:
        return Exit.UNKNOWN
    return Exit.FINDING if outcome.pins.held else Exit.OK


class UpgradeRun:
    def __init__(
        self,
        folder: Path,
        names: Sequence[str],
        options: UpgradeOptions,
        screen: TerminalHost,
        http: Http,
        root: Path | None = None,
    ) -> None:
        self._options, self._screen, self._http = options, screen, http
        file = options.project.config_file
        self._config = config = load_config(
            folder, file, model=options.model, provider=options.provider
        )
        self.project = Project.open(
            folder, config.settings.files.allow, options.project.python, root
        )
        self._exclusions = exclusions_of(self.project, config, IgnoreOptions(options.exclude))
        fetcher = Fetcher(http, offline=options.project.offline)
        languages, self._packages = open_languages(self.project, config.settings, fetcher, screen)
        language = languages.of_ecosystem(self._ecosystem_of(names))
        if not language.upgrader:
            raise UsageError(f"Upgrades are not supported for {language.names[0].title()}.")
        self._language = language
        self._upgrader: Upgrader = language.upgrader
        self._targets = [parse_package(name, language.names[0]) for name in names]
        self._starts = [parse_package(text, language.names[0]) for text in options.starts or []]

    def outcome(self) -> Outcome:
        """Compare, mend and test, as far as the options ask. Nothing is written."""
        options, upgrader = self._options, self._upgrader
        self._screen.status("Looking up the versions")
        planner = Planner(self.project, upgrader, self._packages, self._starts, self._pins_of)
        plan = planner.plan(self._targets)
        if not (moves := plan.moves or (plan.current if options.test else [])):
            return Outcome(plan)
        if options.test and not all(map(self._is_in_place, moves)):
            action = "Download the new versions, to run your tests with them?"
            self._screen.require_consent(action, "Or leave out --test.")
        upgrade, scope = self._compare(moves)
        found = upgrade.promises()
        if options.may_fix:
            upgrade.fix(options.fixes.unsafe)
        with ExitStack() as stack:
            proof = self._mend_and_prove(upgrade, stack) if options.edit or options.test else None
        return self._conclude(plan, upgrade, scope, found, proof)

    def offer(self, outcome: Outcome, is_result: bool) -> bool:
        """Show the one diff, and write it if it is approved. Return whether a write failed."""
        screen, options = self._screen, self._options
        if options.fixes.dry_run:
            show_edits(screen, outcome.edits, is_result)
            return False
        # With no terminal to ask in, --fix itself approves what needed no model.
        approval, by_model = Approval(screen, is_result), outcome.has_model_edits
        fails = by_model and outcome.has_failed_tests
        approval.offer(outcome.edits, not (screen.can_ask or by_model), FAILING_TESTS * fails)
        outcome.written = approval.written
        return approval.has_failed

    def _ecosystem_of(self, names: Sequence[str]) -> Ecosystem:
        """Go by --language, or else by the manifest that lists the package. Python comes first."""
        if self._options.language:
            return ECOSYSTEMS[parse_language(self._options.language)]
        for ecosystem in Ecosystem:
            listed = {spec.key for spec in dependencies(self.project, ecosystem)}
            bare = {
                name[0] + name[1:].replace("=", "@").partition("@")[0] for name in names if name
            }
            if listed & set(map(ecosystem.normalise, bare)) if names else listed:
                return ecosystem
        return Ecosystem.PYPI

    def _is_in_place(self, move: Move) -> bool:
        return move.old == move.new == self._upgrader.installed_version(move.name)

    def _compare(self, moves: Sequence[Move]) -> tuple[Upgrade, Scope]:
        """Check the project's files at both versions."""
        project, ignores = self.project, Ignores(ignored_kinds(self._config), self._screen)
        old, new = (
            Checker([analyzer], self._packages, ignores)
            for analyzer in self._upgrader.analyzers(moves)
        )
        scope = Scope.read(project, new, self._exclusions)
        return Upgrade(moves, (old, new), scope.documents, project.files, self._screen), scope

    def _pins_of(self, package: PackageSpec) -> list[PackageSpec]:
        files = files_of(self.project, self._exclusions)
        return Pins(self.project, package.ecosystem, files, (), ()).specs_of(package)

    def _conclude(
        self, plan: Plan, upgrade: Upgrade, scope: Scope, found: Report, proof: "Proof | None"
    ) -> Outcome:
        """Judge each package by what was `found` at first, and its pins by what is left."""
        options, project, moves = self._options, self.project, upgrade.moves
        self._screen.status("Reading the pins")
        pins = Pins(project, moves[0].ecosystem, scope.files, scope.documents, upgrade.edits, moves)
        may_fetch = options.may_fix or bool(options.test)
        conflicts = Conflicts(project, pins, self._upgrader, self._packages, may_fetch)
        imports = {move.name: self._upgrader.import_pattern(move) for move in moves}
        others = [*scope.gaps(imports, project.files), *pins.unreadable, *conflicts.of(plan.moves)]
        others += lost_in_templates(scope.files, moves, self._upgrader.lost_tags, project.files)
        left = upgrade.promises() if upgrade.edits else found
        found, left = Report([*others, *found.references]), Report([*others, *left.references])
        before = Evidence(moves, found, proof, upgrade.mended, options.fixes.dry_run)
        obstacle = Evidence(moves, left, proof).obstacle
        return Outcome(
            plan,
            found,
            left,
            upgrade.mended,
            list(map(before.verdict, moves)),
            plan_pins(plan.moves, pins, conflicts, obstacle) if options.may_fix else PinPlan(),
            proof,
            lock_command(project, plan.moves) if plan.moves else "",
            {it.name: it.text.split("\n") for it in pins.manifests} | upgrade.lines,
        )

    def _mend_and_prove(self, upgrade: Upgrade, stack: ExitStack) -> "Proof | None":
        """The tests come before the model, since what they find may need none."""
        from agentcli.frontends.wiring.repairs import Workshop
        from agentcli.upgrade.proving import prove, tested

        options, moves, proof = self._options, upgrade.moves, None
        versions = ", ".join(f"{move.name} {move.new}" for move in moves if not move.needed_by)
        parts = self._language, upgrade.new, self._screen, self._http, stack, versions
        workshop = Workshop(self.project, self._config, options.project, *parts)
        if options.test:
            self._screen.status("Installing the new versions in a throwaway folder")
            files = upgrade.saved, upgrade.rewritable
            old, new = workshop.suites(options.test, moves, upgrade.needed, *files)
            # The agent's own tools would see the old versions.
            loop = workshop.loop(new, options.edit, all(map(self._is_in_place, moves)))
            proof = prove(upgrade, old, new, loop if options.may_fix else None)
        texts = upgrade.texts
        if options.edit and upgrade.report.errors:
            workshop.mender.mend_errors(upgrade)
        return (
            replace(proof, new=tested(upgrade, new)) if proof and upgrade.texts != texts else proof
        )
