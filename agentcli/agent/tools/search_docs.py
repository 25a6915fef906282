from agentcli.agent.tools.base import LANGUAGE, Context, Result, Tool
from agentcli.agent.tools.web_search import search_web
from agentcli.base.errors import AgentError
from agentcli.base.language_names import parse_language
from agentcli.base.messages import Parameter, Reading, Source, ToolSpec

MAX_RESULTS = 3


def _run(context: Context, query: str, language: str = "python") -> Result:
    known = parse_language(language)
    docs = context.languages.find_docs(query, known, None, MAX_RESULTS)
    if docs.entries:
        parts = [it.in_words(with_example=not at) for at, it in enumerate(docs.entries)]
        origins = ", ".join(dict.fromkeys(entry.origin for entry in docs.entries))
        readings = (
            Reading(Source(f"{it.origin}: {it.name}", it.location), it.in_words(with_example=True))
            for it in docs.entries
            if it.location
        )
        return Result("\n\n".join([f"From {origins}:", *parts]), tuple(readings))
    if context.search is None:
        raise AgentError("The installed packages have no docs on that, and web search is off.")
    return search_web(context, query, getattr(context.settings.search.doc_sites, known))


TOOL = Tool(
    ToolSpec("search_docs", "Look up a library's function.", (Parameter("query"), LANGUAGE)), _run
)
