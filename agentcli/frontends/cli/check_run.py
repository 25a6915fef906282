"""The steps of one run of `agent check`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from agentcli.base.config.load import Config
from agentcli.base.text import plural
from agentcli.check.baseline import Baseline
from agentcli.check.checker import Checker
from agentcli.check.documents import Document
from agentcli.check.exclusions import Exclusions
from agentcli.check.files import Files, read_files
from agentcli.check.ignores import Ignores, ignored_kinds
from agentcli.check.references import Report
from agentcli.frontends.cli.check_options import FixOptions, IgnoreOptions
from agentcli.frontends.cli.stdin import read_stdin
from agentcli.frontends.ui.screen import Screen
from agentcli.project.project import Project

if TYPE_CHECKING:
    from agentcli.check.fixer import Fixer

STDIN = Path("-")


class CheckRun:
    """Checks the paths when it is made. `files` and `report` always show the present state."""

    def __init__(
        self,
        checker: Checker,
        project: Project,
        config: Config,
        paths: Sequence[Path],
        options: IgnoreOptions,
        screen: Screen,
    ) -> None:
        self._gate = project.files
        self._paths = paths
        self._screen = screen
        self._exclusions = exclusions_of(project, config, options)
        self._baseline = Baseline(project.root)
        if options.baseline:
            project.files.check_link(options.baseline, str(options.baseline))
            self._baseline = Baseline.read(options.baseline, options.write_baseline)
        in_force = None if options.write_baseline else self._baseline
        self._checker = checker.ignoring(Ignores(ignored_kinds(config), screen, in_force))
        self.files, self.report = self._check()

    def fix(self, options: FixOptions) -> int:
        """Offer the fixes, and return how many findings were fixed.

        With no terminal to ask in, --fix itself is the approval.
        """
        from agentcli.check.fixing import Rewritable
        from agentcli.frontends.ui.approval import Approval
        from agentcli.frontends.ui.check_report import show_fixes
        from agentcli.frontends.ui.edits import show_edits

        screen, rewritable = self._screen, Rewritable(self._gate, self._screen)
        mended = self._fixer(rewritable.allows_or_says_why).fix(options.unsafe)
        edits = [rewritable.files[name].edited(each.text) for name, each in mended.items()]
        for each in mended.values():
            show_fixes(screen, [*each.findings, *each.uncovered])
        if options.dry_run:
            show_edits(screen, edits)
            return 0
        approval = Approval(screen, is_result=False)
        approval.offer(edits, is_approved=not screen.can_ask)
        if not approval.written:
            return 0
        self.files, self.report = self._check()
        return sum(len(each.findings) for each in mended.values())

    def confirm_fixes(self) -> None:
        """Try the report's fixes, and leave in it only those that `--fix` would make."""
        if any(finding.fix for finding in self.report.findings):
            from agentcli.check.fixing import Rewritable

            allows = Rewritable(self._gate, self._screen).allows
            self.report = self._fixer(lambda each: not each.path or allows(each)).promises()

    def write_baseline(self, path: Path) -> None:
        """Record the findings in the baseline. From then on they count as ignored."""
        self._baseline.updated(self.files.documents, self.report).write(path)
        self._screen.detail(f"Recorded {plural(len(self.report.findings), 'finding')} in {path}.")
        documents = {document.name: document for document in self.files.documents}
        self.report = Report(
            reference.ignored(documents[reference.path].format) if reference.finding else reference
            for reference in self.report.references
        )

    def _fixer(self, may_rewrite: Callable[[Document], bool]) -> "Fixer":
        from agentcli.check.fixer import Fixer

        documents, screen = self.files.documents, self._screen
        return Fixer(self._checker, self._gate, documents, self.report, may_rewrite, screen)

    def _check(self) -> tuple[Files, Report]:
        checker, screen = self._checker, self._screen
        saved = [path for path in self._paths if path != STDIN]
        files = read_files(checker, self._gate, saved, self._exclusions)
        if STDIN in self._paths:
            files.documents.append(checker.document("-", read_stdin(screen, wait=True)))
        if not (files.documents or files.unreadable or files.passed_over):
            screen.notice("Every file is excluded, so nothing was checked.")
        references = [*files.unreadable, *files.passed_over]
        screen.status("Checking")
        for done, found in enumerate(checker.references(files.documents), 1):
            references += found
            screen.count("Checking", done, len(files.documents))
        return files, Report(references)


def exclusions_of(project: Project, config: Config, options: IgnoreOptions) -> list[Exclusions]:
    """Return the settings' patterns, which start at the root, and the typed ones."""
    typed = [pattern for value in options.exclude or [] for pattern in value.split(",")]
    origin = config.origins.get(("check", "exclude"), "")
    return [
        Exclusions(config.settings.check.exclude, project.root, origin, options.force_exclude),
        Exclusions(typed, project.folder, "--exclude", options.force_exclude),
    ]
