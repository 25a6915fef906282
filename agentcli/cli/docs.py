"""`agent docs`"""

from __future__ import annotations

from contextlib import closing
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from agentcli.cli import options
from agentcli.errors import Exit, UsageError
from agentcli.languages import parse_language
from agentcli.ui.screen import Screen

if TYPE_CHECKING:
    from agentcli.config.schema import Search
    from agentcli.http import Http
    from agentcli.languages import Language
    from agentcli.library.entry import Entry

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
    python: options.Python = None,
    config_file: options.ConfigFile = None,
    offline: options.Offline = False,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    verbose: options.Verbose = False,
) -> Exit:
    """Show documentation for the versions that you have.

    For a name that your version lacks, it says what became of it. It needs no model.
    """
    from agentcli.config.load import load_config
    from agentcli.http import Http
    from agentcli.library.docs import find_docs, parse_package
    from agentcli.packages.wanted import Ecosystem
    from agentcli.ui.docs import docs_json, show_docs
    from agentcli.wiring.library import open_library

    settings, text = load_config(config_file).settings, " ".join(query)
    if local and (package or language):
        raise UsageError("--local searches your own documents.", "Leave out --package and -l.")
    if local:
        with Screen(quiet=quiet) as screen:
            return _own_documents(settings.documents.model, text, count, screen, as_json, verbose)
    known = parse_language(language) if language else None
    is_python = known in (None, "python")
    wanted = parse_package(package, known) if package else None
    with Screen(quiet=quiet) as screen, closing(Http()) as http:
        library = open_library(settings, http, screen, offline=offline, python=python)
        found = find_docs(library, text, known or "python", wanted, count)
        if not found.entries and not offline and settings.search.is_on:
            screen.status("Searching the web")
            words = f"{wanted.name} {text}" if wanted else text
            hits = _from_the_web(settings.search, http, known or "python", words, found.gaps)
            found.entries = hits[:count]
            found.is_match = bool(found.entries)
        if as_json:
            screen.json([docs_json(entry) for entry in found.entries])
        else:
            show_docs(screen, found, verbose)
        for gap in found.gaps:
            screen.notice(gap)
        if not found.entries:
            screen.notice("No installed docs match. --package reads one that is not installed.")
        if found.searched:
            screen.detail((f"Looked in {', '.join(found.searched)}.", "dim"))
        if (wanted.ecosystem is Ecosystem.PYPI) if wanted else is_python:
            screen.detail((f"Environment: {library.environment}", "dim"))
    if found.is_match:
        return Exit.OK
    return Exit.FINDING if found.searched and found.is_certain else Exit.UNKNOWN


def _own_documents(
    model: str, query: str, count: int, screen: Screen, as_json: bool, verbose: bool
) -> Exit:
    from agentcli.knowledge.search import OwnDocuments
    from agentcli.paths import project_root
    from agentcli.ui.passages import passage_json, show_passages
    from agentcli.workspace.access import Workspace

    passages = OwnDocuments(Workspace(project_root()), model, screen).search(query, count)
    if as_json:
        screen.json([passage_json(passage) for passage in passages])
    else:
        show_passages(screen, passages, query, verbose)
    if not passages:
        screen.notice("No passage matches.")
    return Exit.OK if passages else Exit.FINDING


def _from_the_web(
    settings: Search, http: Http, language: Language, query: str, gaps: list[str]
) -> list[Entry]:
    from agentcli.errors import AgentError
    from agentcli.library.entry import Entry
    from agentcli.web.search import WebSearch

    try:
        hits = WebSearch(settings, http).search(query, getattr(settings.doc_sites, language))
    except AgentError as error:
        gaps.append(str(error))
        return []
    return [Entry(hit.title, text=hit.snippet, location=hit.url, kind="web") for hit in hits]
