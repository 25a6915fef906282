"""`agent check`"""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from agentcli.base.errors import Exit, UsageError
from agentcli.frontends.cli import options
from agentcli.frontends.cli.check_options import FixOptions, Format, IgnoreOptions, chosen_format
from agentcli.frontends.ui.screen import Screen

if TYPE_CHECKING:
    from agentcli.check.references import Report
    from agentcli.project.project import Project
    from agentcli.registries.spec import PackageSpec

_OTHER_LANGUAGES = ("js", "jsx", "ts", "tsx", ".rs")
EXAMPLES = (
    "agent check src README.md analysis.ipynb",
    "agent check --with pandas==1.5.3 report.py",
    "agent check --fix src",
    "agent check --exclude vendor --baseline baseline.json --write-baseline .",
    "pbpaste | agent check -",
)


def check(
    paths: Annotated[
        list[Path],
        Argument(
            metavar="PATH...", help="Code, Markdown, notebooks or folders; - is standard input."
        ),
    ],
    versions: Annotated[
        list[str] | None,
        Option("--with", metavar="NAME==VERSION", help="Check against this version instead."),
    ] = None,
    *,
    fixes: FixOptions,
    ignores: IgnoreOptions,
    strict: options.Strict = False,
    project_options: options.ProjectOptions,
    format: Format = None,
    output: options.OutputOptions,
) -> Exit:
    """Find packages, names and keywords that your versions do not have.

    It runs none of the code, and needs no model. To ignore a finding, end its line with
    `# agent: ignore` or `# agent: ignore[KIND]`. It reads Python, TypeScript, JavaScript
    and Rust.
    """
    from agentcli.base.config.load import load_config
    from agentcli.base.http import Http
    from agentcli.check.checker import Checker
    from agentcli.frontends.cli.check_run import CheckRun
    from agentcli.frontends.ui.check_report import show_findings, show_fixable, show_passed_over
    from agentcli.frontends.ui.findings import report_json, show_failures, show_unchecked
    from agentcli.frontends.wiring.languages import open_languages
    from agentcli.project.project import Project
    from agentcli.registries.fetcher import Fetcher

    _require_consistent(paths, fixes, ignores)
    format = chosen_format(format, output.as_json)
    config = load_config(Path.cwd(), project_options.config_file)
    with Screen(quiet=output.quiet, yes=fixes.yes) as screen, closing(Http()) as http:
        project = Project.open(Path.cwd(), config.settings.files.allow, project_options.python)
        fetcher = Fetcher(http, offline=project_options.offline)
        languages, packages = open_languages(project, config.settings, fetcher, screen)
        checker = Checker(
            languages.analyzers([_pin(text, paths, project) for text in versions or []]), packages
        )
        run = CheckRun(checker, project, config, paths, ignores, screen)
        repaired = run.fix(fixes) if fixes.safeties else 0
        if ignores.baseline and ignores.write_baseline:
            run.write_baseline(ignores.baseline)
        if format in ("text", "json"):  # The others show no fixes.
            run.confirm_fixes()
        report, documents = run.report, run.files.documents
        if format == "json":
            screen.json(report_json(report))
        elif format != "text":
            from agentcli.frontends.ui.ci_formats import show_for_ci

            show_for_ci(screen, report, format, project)
        else:
            show_findings(screen, report, documents, output.verbose)
            show_fixable(screen, report, documents, fixes.safeties)
            if output.verbose:
                show_unchecked(screen, report)
        show_passed_over(screen, run.files.passed_over)
        show_failures(screen, report, output.verbose)
        _show_summary(screen, project, report, repaired, output.verbose)
    if report.findings if strict else report.errors:
        return Exit.FINDING
    return Exit.OK if report.is_complete else Exit.UNKNOWN


def _pin(text: str, paths: list[Path], project: Project) -> PackageSpec:
    """Read a value of --with. The files to check, or else the manifests, give its language."""
    from agentcli.registries.manifests.declared import language_of
    from agentcli.registries.spec import Ecosystem, parse_package

    is_script = all(path.suffix.lower().rstrip("x").endswith(("js", "ts")) for path in paths)
    is_python = all(path.suffix.lower() in (".py", ".ipynb") for path in paths)
    language = "typescript" if is_script else None if is_python else language_of(text, project)
    if (spec := parse_package(text, language)).ecosystem is Ecosystem.CRATES:
        raise UsageError("--with takes no crates.", "Change the version in Cargo.toml.")
    return spec


def _require_consistent(paths: list[Path], fixes: FixOptions, ignores: IgnoreOptions) -> None:
    if fixes.safeties and Path("-") in paths:
        raise UsageError("--fix changes files, so it cannot take standard input.", "Give a file.")
    if fixes.unsafe and not fixes.safeties:
        raise UsageError("--unsafe-fixes does nothing alone.", "Add --fix or --diff.")
    if ignores.write_baseline and not ignores.baseline:
        raise UsageError("--write-baseline needs a file to write.", "Add --baseline FILE.")
    if ignores.write_baseline and fixes.safeties:
        raise UsageError("--write-baseline does not go with --fix or --diff.", "Fix first.")


def _show_summary(
    screen: Screen, project: Project, report: Report, repaired: int, verbose: bool
) -> None:
    """Print the counts. The environment comes first, since a wrong one explains many findings."""
    if verbose or any(not each.path.endswith(_OTHER_LANGUAGES) for each in report.findings):
        environment = project.environments.python or "none was found; name one with --python"
        screen.detail((f"Environment: {environment}", "dim"))
    if verbose and report.origins:
        screen.detail((f"Checked against: {', '.join(sorted(report.origins))}", "dim"))
    screen.detail((report.in_words(repaired), "dim"))
