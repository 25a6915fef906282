"""`agent index`"""

from __future__ import annotations

import os
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from agentcli.base.errors import AgentError, Exit, UsageError
from agentcli.base.paths import project_root
from agentcli.frontends.cli import options
from agentcli.frontends.ui.screen import Screen

if TYPE_CHECKING:
    from agentcli.sources.documents.indexer import Indexer

EXAMPLES = (
    "agent index docs ~/manuals/pump.pdf",
    "agent index",
    "agent index --list",
    "agent index --remove docs",
)


def index(
    paths: Annotated[
        list[Path] | None,
        Argument(metavar="PATH...", help="Files or folders; with none, those given before."),
    ] = None,
    list_all: Annotated[bool, Option("--list", help="List every project's index.")] = False,
    remove: Annotated[
        bool, Option("--remove", help="Take these paths out; with none, delete the index.")
    ] = False,
    config_file: options.ConfigFile = None,
    offline: options.Offline = False,
    yes: options.Yes = False,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
) -> Exit:
    """Index your own documents for this project.

    It reads Markdown, reStructuredText, text, HTML, PDF and source files. Questions then draw on
    them, and `agent docs --local` searches them.
    """
    from agentcli.base.config.load import load_config

    if list_all and (paths or remove):
        raise UsageError("--list takes no paths, and removes nothing.", "Give it alone.")
    named = {Path(os.path.realpath(path)): path for path in paths or []}
    with Screen(quiet=quiet, yes=yes, offline=offline) as screen:
        if list_all:
            _list(screen, as_json)
        elif remove:
            _remove(list(named), screen, as_json)
        else:
            return _update(
                named,
                load_config(Path.cwd(), config_file).settings.documents.model,
                screen,
                as_json,
            )
    return Exit.OK


def _update(named: dict[Path, Path], model: str, screen: Screen, as_json: bool) -> Exit:
    """Index the given paths, or else those indexed before. `named` maps real to typed paths."""
    from agentcli.frontends.ui.indexes import show_update
    from agentcli.project.files.access import ProjectFiles
    from agentcli.sources.documents import store
    from agentcli.sources.documents.indexer import Indexer, writer_lock

    project = project_root(Path.cwd())
    with writer_lock(project, screen), store.opened_or_new(project) as opened:
        for real, given in named.items():
            if not real.exists() and real not in opened.roots():
                raise UsageError(f"There is no file or folder {given}.", "Check the path.")
        if not (paths := list(named) or opened.roots()):
            raise UsageError(
                "There is nothing to index.", "Name a file or a folder: agent index docs"
            )
        indexer = Indexer(opened, ProjectFiles(project), screen)
        indexer.update(paths)
        code = _embed(indexer, model, screen) if opened.summary().chunks else Exit.OK
        summary, changes = opened.summary(), indexer.changes
    if not (changes.added or changes.changed or changes.unchanged or changes.removed):
        raise UsageError(
            "No document could be indexed.",
            "Give Markdown, reStructuredText, text, HTML, PDF or source that git does not ignore.",
        )
    if as_json:
        skipped = [{"path": path, "reason": reason} for path, reason in changes.skipped.items()]
        screen.json(asdict(summary) | asdict(changes) | {"skipped": skipped})
    else:
        show_update(screen, summary, changes)
    return code


def _embed(indexer: Indexer, model: str, screen: Screen) -> Exit:
    """Embed the indexed passages, and return the exit code.

    A missing extra or a declined download is the user's choice, and so is not a failure.
    """
    from agentcli.base.errors import DeclinedError
    from agentcli.base.extras import MissingExtraError
    from agentcli.base.http import Http
    from agentcli.sources.documents import models

    if model == models.OFF:
        return Exit.OK
    try:
        with closing(Http()) as http:
            embedder = models.obtain(model, http, screen)
    except AgentError as error:
        screen.notice(f"Only keywords are indexed. {error}")
        return Exit.OK if isinstance(error, DeclinedError | MissingExtraError) else error.exit_code
    indexer.embed(embedder)
    return Exit.OK


def _list(screen: Screen, as_json: bool) -> None:
    from agentcli.frontends.ui.indexes import show_indexes
    from agentcli.sources.documents import store

    summaries = []
    for path in store.every_path():
        try:
            with store.opened(path) as opened:
                summaries.append(opened.summary())
        except UsageError as error:
            screen.notice(error.message)
    summaries.sort(key=lambda summary: summary.project)
    if as_json:
        screen.json([asdict(summary) for summary in summaries])
    else:
        show_indexes(screen, summaries)


def _remove(paths: list[Path], screen: Screen, as_json: bool) -> None:
    """Remove paths from this project's index, or delete whole indexes.

    Each path is either one that was indexed in this project, or the folder of a project.
    """
    from agentcli.project.files.access import ProjectFiles
    from agentcli.sources.documents import store
    from agentcli.sources.documents.indexer import Indexer, writer_lock

    project, roots = project_root(Path.cwd()), []
    if paths and store.exists(project):
        with store.opened(store.path_for(project)) as opened:
            roots = opened.roots()
    parts = [path for path in paths if any(root.is_relative_to(path) for root in roots)]
    whole = [path for path in paths or [project] if path not in parts]
    if unknown := next((path for path in whole if not store.exists(path)), None):
        raise UsageError(f"{unknown} has no index of its own.", "`agent index --list` shows them.")
    if parts:
        with writer_lock(project, screen), store.opened_or_new(project) as opened:
            Indexer(opened, ProjectFiles(project), screen).forget(parts)
    for other in whole:
        with writer_lock(other, screen):
            store.delete(other)
    removed = [str(path) for path in (*parts, *whole)]
    if as_json:
        screen.json({"removed": removed})
    else:
        screen.result(f"Removed the index of {', '.join(removed)}. The documents are untouched.")
