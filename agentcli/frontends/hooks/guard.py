"""Says what is wrong with another agent's edit or install command."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path

from agentcli.base.config.load import Config, load_config
from agentcli.base.http import Http
from agentcli.base.paths import relative_name
from agentcli.base.text import printable, read_text, redact
from agentcli.check.checker import Checker
from agentcli.check.documents import Document
from agentcli.check.edits import added_errors, is_manifest
from agentcli.check.findings import Finding
from agentcli.check.ignores import Ignores, ignored_kinds
from agentcli.check.packages import NAMES_INDEX
from agentcli.frontends.hooks.events import Edit
from agentcli.frontends.hooks.runners import as_install
from agentcli.frontends.ui.screen import Screen
from agentcli.frontends.wiring.languages import open_languages
from agentcli.project.project import Project
from agentcli.registries.fetcher import Fetcher
from agentcli.registries.manifests.workspaces import npm_member_names

MAX_SHOWN = 20


def objections(folder: Path, commands: Sequence[str], edits: Sequence[Edit], screen: Screen) -> str:
    """Return the text for the other agent's model, or "" if nothing is wrong."""
    config = load_config(folder)
    project = Project.open(folder, config.settings.files.allow)
    with closing(Http()) as http:
        languages, packages = open_languages(project, config.settings, Fetcher(http), screen)
        checker = Checker(languages.analyzers(), packages)
        lines = [f"- {error.advice}" for error in _bad_packages(checker, commands, project)]
        checker = checker.ignoring(Ignores(ignored_kinds(config), screen))
        errors = (each for edit in edits for each in _new_errors(checker, project, config, edit))
        lines += map(_in_words, errors)
    if not lines:
        return ""
    head = "agentcli stopped this install:" if commands else "agentcli found new errors:"
    more = [f"And {len(lines) - MAX_SHOWN} more."] if lines[MAX_SHOWN:] else []
    return redact(printable("\n".join([head, *lines[:MAX_SHOWN], *more])))


def _bad_packages(checker: Checker, commands: Sequence[str], project: Project) -> list[Finding]:
    installs = [as_install(command, project.folder) for command in commands]
    page = Document("command", "\n".join(["```sh", *installs, "```"]), "markdown")
    errors = checker.check([page]).errors if commands else []
    for path in _requirements_files(commands, project):
        name = relative_name(path, project.folder)
        errors += added_errors(checker, path, name, "", read_text(path), ())
    bad = (error for error in errors if error.kind in ("package-missing", "package-unsafe"))
    return [error for error in bad if error.name not in npm_member_names(project.folder)]


def _requirements_files(commands: Sequence[str], project: Project) -> Iterator[Path]:
    for command in (command for command in commands if not NAMES_INDEX.search(command)):
        for option, name in pairwise(shlex.split(command)):
            path = (project.folder / name).resolve() if option in ("-r", "--requirement") else None
            if path and is_manifest(path) and path.is_file() and project.files.allows(path):
                yield path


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
    fix = error.fix.message if error.fix and error.fix.action != "copy" else ""
    fix = "" if fix in error.advice else fix
    return " ".join(filter(None, [f"- {error.path}:{error.line}:", error.advice, fix, error.help]))
