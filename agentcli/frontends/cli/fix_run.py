"""The steps of one run of `agent fix`."""

import re
from contextlib import ExitStack, closing
from pathlib import Path

from agentcli.base.config.load import load_config
from agentcli.base.errors import Exit, UsageError
from agentcli.base.http import Http
from agentcli.base.language_names import parse_language
from agentcli.check.checker import Checker
from agentcli.check.fixing import Rewritable
from agentcli.check.ignores import Ignores, ignored_kinds
from agentcli.frontends.cli.check_options import FormatName, IgnoreOptions
from agentcli.frontends.cli.check_run import exclusions_of
from agentcli.frontends.cli.mend_options import MendOptions
from agentcli.frontends.ui import repairs
from agentcli.frontends.ui.approval import FAILING_TESTS
from agentcli.frontends.ui.host import TerminalHost
from agentcli.frontends.wiring.languages import open_languages
from agentcli.frontends.wiring.repairs import Workshop
from agentcli.languages.languages import Languages
from agentcli.languages.protocol import Language
from agentcli.project.project import Project
from agentcli.registries.fetcher import Fetcher
from agentcli.registries.spec import ECOSYSTEMS, Ecosystem
from agentcli.upgrade.repair.result import Result
from agentcli.upgrade.repair.steps import State
from agentcli.upgrade.scope import Scope, root_of

_RUNNERS = {
    Ecosystem.PYPI: r"python[\d.]*|py\.?test|tox|nox|manage\.py",
    Ecosystem.NPM: r"node|np[mx]|pnpm|yarn|bun|jest|vitest|mocha|ava|tape?",
    Ecosystem.CRATES: r"cargo",
}


def run_fix(options: MendOptions, format: FormatName) -> Exit:
    folder, (python, file, offline) = Path.cwd(), options.project
    screen = TerminalHost(quiet=options.output.quiet, yes=options.yes, offline=offline)
    with screen, closing(Http()) as http, ExitStack() as stack:
        config = load_config(folder, file, model=options.model, provider=options.provider)
        project = Project.open(folder, config.settings.files.allow, python, root_of(folder))
        fetcher = Fetcher(http, offline=offline)
        languages, packages = open_languages(project, config.settings, fetcher, screen)
        language = _language_of(options, languages)
        if not language.upgrader:
            raise UsageError(f"{language.names[0].title()} projects cannot be mended.")
        ignores = Ignores(ignored_kinds(config), screen)
        checker = Checker([language.analyzer((), "")], packages, ignores)
        exclusions = exclusions_of(project, config, IgnoreOptions(options.exclude))
        documents = {it.name: it for it in Scope.read(project, checker, exclusions).documents}
        workshop = Workshop(
            project, config, options.project, language, checker, screen, http, stack
        )
        rewritable = Rewritable(project.files, screen)
        _, suite = workshop.suites(options.test, (), (), documents, rewritable)
        loop = workshop.loop(suite, options.edit)
        screen.status("Running the tests")
        first = suite.run({})
        result = Result.of(loop, first, loop.mend(State(documents, first)))
        approval = repairs.GroupedApproval(screen, format == "text", result.changes)
        if options.dry_run:
            repairs.show_changes(screen, result.changes, format == "text")
        else:  # With no terminal to ask in, the command itself approves what needed no model.
            by_model = result.has_model_edits
            caution = FAILING_TESTS * (by_model and not result.last.has_passed)
            approval.offer(result.edits, not (screen.can_ask or by_model), caution)
        repairs.show_result(screen, result, bool(approval.written), format, project, options.edit)
    standing = result.last if approval.written else result.first
    if approval.has_failed or standing.trial.status == "not-run":
        return Exit.UNKNOWN
    return Exit.OK if standing.has_passed else Exit.FINDING


def _language_of(options: MendOptions, languages: Languages) -> Language:
    """Go by --language, or else by the program that runs the tests."""
    if options.language:
        return languages.of_ecosystem(ECOSYSTEMS[parse_language(options.language)])
    for word in re.findall(r"[\w.-]+", options.test):
        for ecosystem, runners in _RUNNERS.items():
            if re.fullmatch(runners, word):
                return languages.of_ecosystem(ecosystem)
    return languages.main
