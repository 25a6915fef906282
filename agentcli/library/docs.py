"""Documentation for any language, from the user's own disk first."""

from agentcli.errors import UsageError
from agentcli.languages import Language
from agentcli.library import lookup
from agentcli.library.entry import Docs
from agentcli.library.library import Library
from agentcli.packages.wanted import ECOSYSTEMS, Ecosystem, Wanted, parse_wanted

MAX_QUERY_LENGTH = 1000


def parse_package(text: str, language: Language | None) -> Wanted:
    """NAME or NAME==VERSION, in any language."""
    return parse_wanted(
        text if language in (None, "python") else text.replace("==", "@="), language
    )


def find_docs(
    library: Library, query: str, language: Language, wanted: Wanted | None, count: int
) -> Docs:
    query = query.strip().strip("`")
    if not query or len(query) > MAX_QUERY_LENGTH:
        raise UsageError(
            f"A query takes from 1 to {MAX_QUERY_LENGTH:,} characters.",
            "Give a name or a short question.",
        )
    ecosystem = wanted.ecosystem if wanted else ECOSYSTEMS[language]
    if ecosystem is Ecosystem.PYPI:
        return lookup.look_up(library, query, wanted, count)
    from agentcli.library.languages.lookup import look_up

    return look_up(library, query, ecosystem, wanted, count)
