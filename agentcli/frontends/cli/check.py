"""`agent check`"""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from agentcli.base.errors import Exit, UsageError
from agentcli.frontends.cli import options
from agentcli.frontends.ui.screen import Screen

if TYPE_CHECKING:
    from agentcli.check.checker import Checker
    from agentcli.check.documents import Document
    from agentcli.check.findings import Report

EXAMPLES = (
    "agent check src README.md analysis.ipynb",
    "agent check --with pandas==1.5.3 report.py",
    "agent check --fix src",
    "pbpaste | agent check -",
)


def check(
    paths: Annotated[
        list[Path],
        Argument(
            metavar="PATH...", help="Python, Markdown, notebooks or folders; - is standard input."
        ),
    ],
    versions: Annotated[
        list[str] | None,
        Option("--with", metavar="NAME==VERSION", help="Check against this version instead."),
    ] = None,
    fix: Annotated[
        bool, Option("--fix", help="Offer the changes that there is evidence for.")
    ] = False,
    dry_run: Annotated[bool, Option("--diff", help="Only show those changes.")] = False,
    yes: Annotated[bool, Option("-y", "--yes", help="Make them without asking.")] = False,
    strict: options.Strict = False,
    *,
    project_options: options.ProjectOptions,
    output: options.OutputOptions,
) -> Exit:
    """Find packages, names and keywords that your versions do not have.

    It runs none of the code, and needs no model.
    """
    from agentcli.base.config.load import load_config
    from agentcli.base.http import Http
    from agentcli.check.checker import Checker
    from agentcli.check.documents import TOO_LARGE
    from agentcli.frontends.ui.findings import report_json, show_report
    from agentcli.frontends.wiring.languages import open_languages
    from agentcli.project.project import Project
    from agentcli.registries.fetcher import Fetcher
    from agentcli.registries.spec import parse_requirement

    fix |= dry_run
    if fix and Path("-") in paths:
        raise UsageError("--fix changes files, so it cannot take standard input.", "Give a file.")
    folder = Path.cwd()
    settings = load_config(folder, project_options.config_file).settings
    specs = [parse_requirement(text) for text in versions or []]
    with Screen(quiet=output.quiet, yes=yes) as screen, closing(Http()) as http:
        project = Project.open(folder, python=project_options.python)
        fetcher = Fetcher(http, offline=project_options.offline)
        languages, packages = open_languages(project, settings, fetcher, screen)
        checker = Checker(languages.analyzers(specs), packages)
        documents = _read(checker, folder, paths, screen)
        too_large = [document.name for document in documents if document.is_too_large]
        for name in too_large:
            screen.notice(f"{name} is not checked. {TOO_LARGE} Split it or leave it out.")
        screen.status("Checking")
        report = checker.check(documents)
        repaired = _fix(checker, folder, documents, report, screen, dry_run) if fix else 0
        if repaired:
            report = checker.check(_read(checker, folder, paths, screen))
        if output.as_json:
            screen.json(report_json(report))
        else:
            show_report(screen, report, output.verbose)
        screen.detail((report.in_words(repaired), "dim"))
    if report.findings if strict else report.errors:
        return Exit.FINDING
    return Exit.UNKNOWN if report.is_incomplete else Exit.OK


def _fix(
    checker: Checker,
    folder: Path,
    documents: list[Document],
    report: Report,
    screen: Screen,
    dry_run: bool,
) -> int:
    """Offer the fixes, and return how many findings were fixed.

    With no terminal to ask in, --fix itself is the approval.
    """
    from agentcli.check.fixing import draft_fixes
    from agentcli.frontends.ui.approval import Approval, show_diff

    drafted = draft_fixes(checker, folder, documents, report, screen)
    approval = Approval(screen, is_result=False)
    for edit, findings in drafted.items():
        for finding in findings:
            if fix := finding.fix:
                place = f"{finding.path}:{finding.line}"
                screen.detail(("↻ ", "green"), f"{place}: {fix.old} → {fix.new}")
        if dry_run:
            show_diff(screen, edit)
        else:
            approval.offer([edit], is_approved=not screen.can_ask)
    return sum(len(drafted[edit]) for edit in approval.written)


def _read(checker: Checker, folder: Path, paths: list[Path], screen: Screen) -> list[Document]:
    from agentcli.check.files import read_documents
    from agentcli.frontends.cli.stdin import read_stdin

    documents = read_documents(checker, folder, [path for path in paths if path != Path("-")])
    if Path("-") in paths:
        documents.append(checker.document("-", read_stdin(screen, wait=True)))
    return documents
