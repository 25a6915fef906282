"""The look-ups that start all research. They are fixed, since a small model may skip them."""

from collections.abc import Generator, Iterator

from agentcli.agent.events import Event, Step, ToolStarted
from agentcli.agent.tools.base import Context, Result
from agentcli.agent.tools.toolbox import Toolbox
from agentcli.base.messages import Reading, ToolCall
from agentcli.base.text import one_line
from agentcli.sources.web.pages import urls_in
from agentcli.sources.web.search import MAX_QUERY_LENGTH

MAX_NAMES = 3
MAX_PAGES = 3
MAX_STEP_CHARACTERS = 8000


class InitialLookups:
    """Makes the first look-ups for a question, and collects their steps and readings."""

    def __init__(self, context: Context, question: str) -> None:
        self.steps: list[Step] = []
        self.readings: list[Reading] = []
        self._context = context
        self._question = question
        self._toolbox = Toolbox(context, question)

    def run(self) -> Iterator[Event]:
        """Search the user's documents, the library docs and the web, then read the first pages."""
        context, docs = self._context, self._context.languages.main.docs
        query = one_line(self._question, MAX_QUERY_LENGTH)
        if context.documents:
            yield from self._call("search_local_docs", query=query)
        names = docs.names_in(self._question)
        if not names and docs.packages_in(query):
            names = [query]
        for name in names[:MAX_NAMES]:
            yield from self._call("search_docs", query=name)
        urls = urls_in(self._question) if context.pages else []
        if context.search and not urls:
            found = yield from self._call("web_search", query=query)
            urls = [source.location for source in found.leads]
        pages_left = MAX_PAGES
        for url in urls[: 2 * MAX_PAGES]:
            if pages_left:
                page = yield from self._call("fetch_url", url=url)
                pages_left -= page.ok

    def _call(self, tool: str, **arguments: str) -> Generator[Event, None, Result]:
        yield ToolStarted(call := ToolCall(tool, arguments))
        result = self._toolbox.run(call)
        self.readings += result.readings
        self.steps.append(Step(call, result.text[:MAX_STEP_CHARACTERS], result.ok))
        yield self.steps[-1]
        return result
