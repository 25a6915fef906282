"""The `web_search` tool: returns the titles, URLs and snippets of matching web pages."""

from collections.abc import Sequence

from agentcli.agent.tools.base import Context, Result, Tool, switched_off
from agentcli.base.messages import Parameter, Source, ToolSpec
from agentcli.base.text import one_line
from agentcli.sources.web.backends import SearchUnavailableError


def search_web(context: Context, query: str, sites: Sequence[str] = ()) -> Result:
    if context.search is None:
        raise switched_off("Web search")
    try:
        hits = context.search.search(query, sites)
    except SearchUnavailableError as error:
        if error.hint:  # Only the user can fix it.
            context.feedback.notice(str(error), once=True)
        raise
    text = "\n\n".join(f"{hit.title}\n{hit.url}\n{one_line(hit.snippet, 300)}" for hit in hits)
    sources = tuple(Source(hit.title, hit.url) for hit in hits)
    return Result(text or "No result is on an allowed site.", leads=sources)


TOOL = Tool(
    ToolSpec("web_search", "Search the web.", (Parameter("query"),)),
    search_web,
    lambda context: context.search is not None,
)
