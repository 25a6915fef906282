"""The `search_docs` tool: searches the installed libraries' docs, or else their web sites."""

from agentcli.agent.tools.base import LANGUAGE, Context, Result, Tool
from agentcli.agent.tools.web_search import search_web
from agentcli.apis.entry import Docs
from agentcli.base.language_names import LanguageName, parse_language
from agentcli.base.messages import Parameter, Reading, ToolSpec

MAX_RESULTS = 3


def _run(context: Context, query: str, language: str = "") -> Result:
    language_name = parse_language(language) if language else None
    docs = context.languages.find_docs(query, language_name, None, MAX_RESULTS)
    return result_of(context, docs, query, language_name)


def result_of(
    context: Context, docs: Docs, query: str, language_name: LanguageName | None
) -> Result:
    if docs.entries:
        parts = [entry.in_words() for entry in docs.entries]
        origins = ", ".join(dict.fromkeys(entry.origin for entry in docs.entries))
        pairs = zip(docs.entries, parts, strict=True)
        readings = (Reading(entry.source, part) for entry, part in pairs if entry.location)
        return Result("\n\n".join([f"From {origins}:", *parts]), tuple(readings))
    if docs.is_settled or context.search is None:
        return Result(docs.why_empty)
    sites = context.settings.search.doc_sites
    return search_web(
        context, query, getattr(sites, language_name or context.languages.main.names[0])
    )


TOOL = Tool(
    ToolSpec("search_docs", "Look up a library's function.", (Parameter("query"), LANGUAGE)), _run
)
