"""Says what is wrong with another agent's edit or install command."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from agentcli.base.config.load import Config, load_config
from agentcli.base.http import Http
from agentcli.base.paths import relative_name
from agentcli.base.secrets import hide_secrets
from agentcli.base.text import printable, read_text, redact
from agentcli.check.checker import Checker
from agentcli.check.edits import added_errors, is_manifest
from agentcli.check.findings import Finding
from agentcli.check.fix import Copy
from agentcli.check.ignores import ignored_kinds
from agentcli.frontends.hooks.events import Edit
from agentcli.frontends.ui.screen import Screen
from agentcli.project.project import Project
from agentcli.registries.fetcher import Fetcher

if TYPE_CHECKING:
    from agentcli.frontends.hooks.installs import Planned

MAX_SHOWN = 20


def about_installs(folder: Path, installs: Sequence["Planned"], screen: Screen) -> str:
    """Return the text for the other agent's model, or "" if nothing is wrong."""
    from agentcli.frontends.hooks.bad_packages import bad_packages

    settings = load_config(folder).settings
    project = Project.open(folder, settings.files.allow)
    with closing(Http()) as http:
        errors = bad_packages(installs, project, settings.packages, Fetcher(http), screen)
    return _told("agentcli stopped this install:", [f"- {error.advice}" for error in errors])


def about_edits(folder: Path, edits: Sequence[Edit], screen: Screen) -> str:
    """Ignore comments are not obeyed, since the edit may have written them.

    The user's own need not be: what they excuse was there before, so it is not told anyway.
    """
    from agentcli.frontends.wiring.languages import open_languages

    config = load_config(folder)
    project, ignored = Project.open(folder, config.settings.files.allow), ignored_kinds(config)
    with closing(Http()) as http:
        languages, packages = open_languages(project, config.settings, Fetcher(http), screen)
        checker = Checker(languages.analyzers(), packages)
        errors = [each for edit in edits for each in _new_errors(checker, project, config, edit)]
    lines = [_in_words(error) for error in errors if error.kind not in ignored]
    return _told("agentcli found new errors:", lines)


def _told(head: str, lines: list[str]) -> str:
    more = [f"And {len(lines) - MAX_SHOWN} more."] if lines[MAX_SHOWN:] else []
    text = "\n".join([head, *lines[:MAX_SHOWN], *more])
    return hide_secrets(redact(printable(text))) if lines else ""


def _new_errors(
    checker: Checker, project: Project, config: Config, edit: Edit
) -> Iterator[Finding]:
    path = (project.folder / edit.path).resolve()
    if not ((checker.can_read(path) or is_manifest(path)) and project.files.allows(path)):
        return
    if not _is_excluded(path, config.settings.check.exclude, project):
        name = relative_name(path, project.folder)
        text = read_text(path, name)
        yield from added_errors(checker, path, name, edit.text_before(text), text, ())


def _is_excluded(path: Path, patterns: Sequence[str], project: Project) -> bool:
    if not patterns:
        return False
    from agentcli.check.exclusions import Exclusions

    return not Exclusions(patterns, project.root, "", True).remaining(path, [path])


def _in_words(error: Finding) -> str:
    # The copy of a removed definition is for old code, and no advice for new code.
    fix = error.fix.message if error.fix and not isinstance(error.fix.action, Copy) else ""
    fix = "" if fix in error.advice else fix
    return " ".join(filter(None, [f"- {error.path}:{error.line}:", error.advice, fix, error.help]))
