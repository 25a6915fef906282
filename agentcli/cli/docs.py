"""`agent docs`"""

from __future__ import annotations

from contextlib import closing
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from agentcli.cli import options
from agentcli.errors import Exit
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
)


def docs(
    query: Annotated[list[str], Argument(metavar="QUERY", help="A name, or a plain question.")],
    package: Annotated[
        str | None,
        Option("--package", metavar="NAME[==VERSION]", help="Look in this package alone."),
    ] = None,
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
    from agentcli.cli.services import open_library
    from agentcli.config.load import load_config
    from agentcli.http import Http
    from agentcli.library.docs import find_docs
    from agentcli.packages.wanted import Ecosystem, parse_wanted
    from agentcli.ui.docs import docs_json, show_docs

    settings, text = load_config(config_file).settings, " ".join(query)
    known = parse_language(language) if language else None
    is_python = known in (None, "python")
    wanted = package and parse_wanted(package if is_python else package.replace("==", "@="), known)
    with Screen(quiet=quiet) as screen, closing(Http()) as http:
        library = open_library(settings, http, screen, offline=offline, python=python)
        found = find_docs(library, text, known or "python", wanted or None, count)
        if not found.entries and not offline and settings.search.backend != "off":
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
