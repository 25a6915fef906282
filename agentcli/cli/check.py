"""`agent check`"""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from agentcli.cli import options
from agentcli.errors import Exit, UsageError
from agentcli.ui.screen import Screen

if TYPE_CHECKING:
    from agentcli.verify.documents import Document
    from agentcli.verify.findings import Report
    from agentcli.verify.verifier import Verifier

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
    python: options.Python = None,
    config_file: options.ConfigFile = None,
    offline: options.Offline = False,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    verbose: options.Verbose = False,
) -> Exit:
    """Find packages, names and keywords that your versions do not have.

    It runs none of the code, and needs no model.
    """
    from agentcli.config.load import load_config
    from agentcli.http import Http
    from agentcli.packages.wanted import parse_requirement
    from agentcli.ui.findings import report_json, show_report
    from agentcli.verify.documents import TOO_LARGE
    from agentcli.verify.verifier import Verifier
    from agentcli.wiring.library import open_library

    fix |= dry_run
    if fix and Path("-") in paths:
        raise UsageError("--fix changes files, so it cannot take standard input.", "Give a file.")
    settings = load_config(config_file).settings
    wanted = [parse_requirement(text) for text in versions or []]
    with Screen(quiet=quiet, yes=yes) as screen, closing(Http()) as http:
        documents = _read(paths, screen)
        for document in (it for it in documents if it.is_too_large):
            screen.notice(f"{document.name} is not checked. {TOO_LARGE} Split it or leave it out.")
        library = open_library(settings, http, screen, offline=offline, python=python)
        verifier = Verifier(library, [library.package(each) for each in wanted])
        screen.status("Checking")
        report = verifier.check(documents)
        repaired = _fix(verifier, documents, report, screen, dry_run) if fix else 0
        if repaired:
            report = verifier.check(_read(paths, screen))
        if as_json:
            screen.json(report_json(report))
        else:
            show_report(screen, report, verbose)
        screen.detail((report.in_words(repaired), "dim"))
    if report.findings if strict else report.errors:
        return Exit.FINDING
    return Exit.UNKNOWN if report.is_incomplete else Exit.OK


def _fix(
    verifier: Verifier, documents: list[Document], report: Report, screen: Screen, dry_run: bool
) -> int:
    """How many findings were mended. In a script, --fix is itself the approval."""
    from agentcli.ui.approval import Approval, show_diff
    from agentcli.verify.upgrade import draft_fixes

    drafted, approval = draft_fixes(verifier, documents, report, screen), Approval(screen, False)
    for edit, findings in drafted.items():
        for it in findings:
            if it.fix:
                screen.detail(("↻ ", "green"), f"{it.path}:{it.line}: {it.fix.old} → {it.fix.new}")
        if dry_run:
            show_diff(screen, edit)
        else:
            approval.offer([edit], is_approved=not screen.can_ask)
    return sum(len(drafted[edit]) for edit in approval.written)


def _read(paths: list[Path], screen: Screen) -> list[Document]:
    from agentcli.cli.stdin import read_stdin
    from agentcli.verify.documents import Document
    from agentcli.verify.files import read_documents

    documents = read_documents([path for path in paths if path != Path("-")])
    if Path("-") in paths:
        documents.append(Document.of_text("-", read_stdin(screen, wait=True)))
    return documents
