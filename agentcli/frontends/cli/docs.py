"""`agent docs`"""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from agentcli.base.errors import Exit, UsageError
from agentcli.base.language_names import parse_language
from agentcli.frontends.cli import options
from agentcli.frontends.ui.screen import Screen

if TYPE_CHECKING:
    from agentcli.apis.entry import Entry
    from agentcli.base.config.schema import SearchSettings
    from agentcli.base.http import Http
    from agentcli.base.language_names import LanguageName

EXAMPLES = (
    "agent docs pandas.DataFrame.ffill",
    "agent docs 'httpx.Client(proxies=)'",
    "agent docs convert a pydantic model to a dict",
    "agent docs --package pandas==1.5.3 DataFrame.append",
    "agent docs -l javascript --package express Router",
    "agent docs --local how do we roll back a release",
)


def docs(
    query: Annotated[list[str], Argument(metavar="QUERY", help="A name, or a plain question.")],
    package: Annotated[
        str | None,
        Option("--package", metavar="NAME[==VERSION]", help="Look in this package alone."),
    ] = None,
    local: Annotated[
        bool, Option("--local", help="Search the documents that `agent index` has read.")
    ] = False,
    count: Annotated[
        int, Option("-n", "--count", metavar="COUNT", min=1, max=100, help="Results to show.")
    ] = 5,
    language: options.Language = None,
    yes: Annotated[
        bool, Option("-y", "--yes", help="Agree to downloading the model that ranks by meaning.")
    ] = False,
    *,
    project_options: options.ProjectOptions,
    output: options.OutputOptions,
) -> Exit:
    """Show documentation for the versions that you have.

    It reads their guides too, and runs the examples in a sandbox. For a name that your version
    lacks, it says what became of it. It needs no model.
    """
    from agentcli.base.config.load import load_config
    from agentcli.base.http import Http
    from agentcli.frontends.ui.docs import docs_json, show_docs
    from agentcli.frontends.wiring.languages import open_languages
    from agentcli.project.project import Project
    from agentcli.registries.fetcher import Fetcher
    from agentcli.registries.manifests.declared import language_of
    from agentcli.registries.spec import parse_package

    folder = Path.cwd()
    settings, text = load_config(folder, project_options.config_file).settings, " ".join(query)
    if local and (package or language):
        raise UsageError("--local searches your own documents.", "Leave out --package and -l.")
    if local:
        with Screen(quiet=output.quiet) as screen:
            return _search_own_documents(
                settings.documents.model, text, count, screen, output.as_json, output.verbose
            )
    language_name = parse_language(language) if language else None
    with Screen(quiet=output.quiet, yes=yes) as screen, closing(Http()) as http:
        if not project_options.offline and (yes or " " in text):
            _offer_embedding_model(settings.documents.model, http, screen, yes)
        project = Project.open(folder, settings.files.allow, project_options.python)
        fetcher = Fetcher(http, offline=project_options.offline)
        languages, _ = open_languages(project, settings, fetcher, screen)
        spec = (
            parse_package(package, language_name or language_of(package, project))
            if package
            else None
        )
        found = languages.find_docs(text, language_name, spec, count)
        may_use_web = settings.search.is_on and not (project_options.offline or found.is_settled)
        if not found.entries and may_use_web:
            screen.status("Searching the web")
            words = f"{spec.name} {text}" if spec else text
            hits = _search_web(
                settings.search, http, language_name or languages.main.names[0], words, found.gaps
            )
            found.entries = hits[:count]
            found.is_match = bool(found.entries)
        if output.as_json:
            screen.json([docs_json(entry) for entry in found.entries])
        else:
            show_docs(screen, found, output.verbose)
        for gap in found.gaps:
            screen.notice(gap)
        if not found.entries:
            hint = f" `--package {found.uninstalled}` reads it all the same." * bool(
                found.uninstalled
            )
            screen.notice(found.why_empty + hint)
        elif found.searched:
            screen.detail((f"Looked in {', '.join(found.searched)}.", "dim"))
        if found.environment:
            screen.detail((f"Environment: {found.environment}", "dim"))
    if found.is_match:
        return Exit.OK
    return (
        Exit.FINDING if (found.searched or found.uninstalled) and found.is_certain else Exit.UNKNOWN
    )


def _offer_embedding_model(name: str, http: Http, screen: Screen, yes: bool) -> None:
    """Ask once. With no terminal, say once what --yes would bring, and ask at a later time."""
    from agentcli.base.cache import Cache
    from agentcli.base.errors import AgentError, DeclinedError
    from agentcli.sources.documents import models

    offers, key = Cache("offers-1"), (name, screen.can_ask)
    if name == models.OFF or (not yes and (models.is_on_disk(name) or offers.load(key, bool))):
        return
    try:
        models.obtain(name, http, screen)
    except AgentError as error:
        offers.store(key, True)
        cause = "" if isinstance(error, DeclinedError) else f" {error}"
        again = "`agent docs --yes QUERY` adds search by meaning, which finds more."
        screen.notice(f"Searching by words alone.{cause or f' {again}'}")


def _search_own_documents(
    model: str, query: str, count: int, screen: Screen, as_json: bool, verbose: bool
) -> Exit:
    from agentcli.base.paths import project_root
    from agentcli.frontends.ui.passages import passage_json, show_passages
    from agentcli.project.files.access import ProjectFiles
    from agentcli.sources.documents.search import OwnDocuments

    files = ProjectFiles(project_root(Path.cwd()))
    passages = OwnDocuments(files, model, screen).search(query, count)
    if as_json:
        screen.json([passage_json(passage) for passage in passages])
    else:
        show_passages(screen, passages, query, verbose)
    if not passages:
        screen.notice("No passage matches.")
    return Exit.OK if passages else Exit.FINDING


def _search_web(
    settings: SearchSettings, http: Http, language: LanguageName, query: str, gaps: list[str]
) -> list[Entry]:
    """Search the language's documentation sites. On failure, add the error to `gaps`."""
    from agentcli.apis.entry import Entry
    from agentcli.base.errors import AgentError
    from agentcli.sources.web.search import WebSearch

    try:
        hits = WebSearch(settings, http).search(query, getattr(settings.doc_sites, language))
    except AgentError as error:
        gaps.append(str(error))
        return []
    return [Entry(hit.title, text=hit.snippet, location=hit.url, kind="web") for hit in hits]
