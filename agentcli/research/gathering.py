"""The look-ups that any research starts with. A small model cannot be trusted to make them."""

from collections.abc import Generator, Iterator

from agentcli.agent.events import Event, Step, ToolStarted
from agentcli.library.mentions import dotted_names, named_packages
from agentcli.messages import Reading, ToolCall
from agentcli.text import one_line
from agentcli.tools.base import Context, Result
from agentcli.tools.toolbox import Toolbox
from agentcli.web.pages import urls_in
from agentcli.web.search import MAX_QUERY_LENGTH

MAX_NAMES = 3
MAX_PAGES = 3
MAX_STEP_CHARACTERS = 8000


class FirstLook:
    def __init__(self, context: Context, question: str) -> None:
        self.steps: list[Step] = []
        self.readings: list[Reading] = []
        self._context = context
        self._question = question
        self._toolbox = Toolbox(context, question)

    def take(self) -> Iterator[Event]:
        context, library = self._context, self._context.library
        query = one_line(self._question, MAX_QUERY_LENGTH)
        if context.documents:
            yield from self._call("search_local_docs", query=query)
        names = [name for name in dotted_names(self._question) if library.owner_of(name)]
        if not names and named_packages(library, query):
            names = [query]
        for sought in names[:MAX_NAMES]:
            yield from self._call("search_docs", query=sought)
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
