"""The `fetch_url` tool: reads a web page as text."""

from agentcli.agent.tools.base import Context, Result, Tool, switched_off
from agentcli.base.messages import Parameter, Reading, Source, ToolSpec


def _run(context: Context, url: str) -> Result:
    if context.pages is None:
        raise switched_off("Reading web pages")
    page = context.pages.fetch(context.project.files.masks.reveal_typed(url))
    return Result(page.text, (Reading(Source(page.title, page.url), page.text),))


TOOL = Tool(
    ToolSpec("fetch_url", "Read a web page.", (Parameter("url"),)),
    _run,
    lambda context: bool(context.pages and (context.search or context.pages.has_urls)),
)
