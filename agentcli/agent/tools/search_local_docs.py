"""The `search_local_docs` tool: searches the documents that the user has indexed."""

from agentcli.agent.tools.base import Context, Result, Tool, switched_off
from agentcli.base.messages import Parameter, ToolSpec

MAX_RESULTS = 4


def _run(context: Context, query: str) -> Result:
    if context.documents is None:
        raise switched_off("Searching the user's documents")
    passages = context.documents.search(query, MAX_RESULTS)
    readings = tuple(passage.as_reading() for passage in passages)
    text = "\n\n".join(f"{reading.source.location}: {reading.text}" for reading in readings)
    return Result(text or "No passage matches.", readings)


TOOL = Tool(
    ToolSpec("search_local_docs", "Search the user's own documents.", (Parameter("query"),)),
    _run,
    lambda context: context.documents is not None,
)
