"""Two runs of the one loop: a researcher with the tools, then a writer with none."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace

from agentcli.agent import prompts
from agentcli.agent.conversation import Conversation
from agentcli.agent.events import Answer, Attached, Event, Notice, Stage, Step
from agentcli.agent.loop import Agent
from agentcli.agent.question import Aids, Question
from agentcli.agent.research.citations import Citations
from agentcli.agent.research.evidence import evidence
from agentcli.agent.research.gathering import InitialLookups
from agentcli.agent.tokens import excerpt
from agentcli.agent.tools.base import Context
from agentcli.base.errors import AgentError, NotFoundError, ServiceError
from agentcli.base.messages import Attachment, Reading
from agentcli.base.text import one_line, plural
from agentcli.models.providers.base import Provider

MAX_EVIDENCE_TOKENS = 12_000
_WEB_TOOLS = ("web_search", "fetch_url")


def research(
    question: str, context: Context, researcher: Provider, writer: Provider, verify: bool
) -> Iterator[Event]:
    """Yield the events of researching a question. The last is the report, with its citations."""
    yield Stage("Researching", researcher.model)
    lookups = InitialLookups(context, question)
    yield from lookups.run()
    found = evidence(lookups.readings, question, _evidence_tokens(researcher, share=4))
    attachments = [Attachment(reading.source.location, reading.text) for reading in found]
    asked = Question(question, attachments)
    notes = yield from _run_agent(prompts.RESEARCHER, asked, researcher, context, verify=False)
    steps = (*lookups.steps, *notes.steps)
    read = evidence(
        [*lookups.readings, *notes.readings], question, _evidence_tokens(writer, share=3)
    )
    if not read:
        raise _nothing_gathered(steps)

    yield Stage(f"Writing from {plural(len(read), 'source')}", writer.model)
    given = [Attachment("Notes, not to be cited", excerpt(notes.text, writer.window // 16).text)]
    for number, reading in enumerate(read, 1):
        given.append(Attachment(f"[{number}] {reading.source.location}", reading.text))
    asked = Question(prompts.write_report(question), given, is_closed_book=True)
    report = yield from _run_agent(prompts.WRITER, asked, writer, context, verify)
    yield from _with_citations(replace(report, steps=steps, usage=notes.usage + report.usage), read)


def _run_agent(
    system: str, question: Question, provider: Provider, context: Context, verify: bool
) -> Generator[Event, None, Answer]:
    """Run the loop with this system prompt. Yield its events, and return its answer."""
    conversation = Conversation(provider.window, system=system)
    given = {attachment.name for attachment in question.given}
    for event in Agent(provider, context, conversation, question, Aids(verify=verify)).answer():
        if isinstance(event, Answer):
            return event
        if not (isinstance(event, Attached) and event.name in given):
            yield event
    raise AssertionError("The loop always ends with an answer.")


def _with_citations(report: Answer, read: Sequence[Reading]) -> Iterator[Event]:
    """Yield any notices about citations, then the corrected report with its list of sources."""
    cited = Citations(read).settle(report.text)
    if cited.dropped:
        yield Notice(f"Took out {plural(cited.dropped, 'citation')} that no source bears out.")
    if not cited.sources:
        yield Notice("The report cites none of what was read, so it may come from memory.")
    elif cited.uncited:
        yield Notice(f"No source is cited for {plural(cited.uncited, 'paragraph')}.")
    listed = "".join(
        f"\n{number}. {source.location}"
        + ("" if source.title == source.location else f" ({one_line(source.title, 100)})")
        for number, source in enumerate(cited.sources, 1)
    )
    text = cited.text + (listed and f"\n\n## Sources\n{listed}")
    yield replace(report, text=text, sources=cited.sources)


def _evidence_tokens(provider: Provider, share: int) -> int:
    return min(provider.window // share, MAX_EVIDENCE_TOKENS)


def _nothing_gathered(steps: Sequence[Step]) -> AgentError:
    message = "Nothing could be gathered on that, so there is no report."
    web_failures = (step for step in steps if not step.ok and step.call.name in _WEB_TOOLS)
    if failed := next(web_failures, None):
        return ServiceError(message, f"{failed.call.name} failed. {one_line(failed.result)}")
    return NotFoundError(
        message, "Name a file, a page or a package, index your documents, or turn web search on."
    )
