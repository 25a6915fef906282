"""Two runs of the one loop: a researcher with the tools, then a writer with none."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace

from agentcli.agent import prompts
from agentcli.agent.conversation import Conversation
from agentcli.agent.events import Answer, Attached, Event, Notice, Stage, Step
from agentcli.agent.loop import Agent, Aids, Question
from agentcli.agent.research.citations import Citations
from agentcli.agent.research.evidence import evidence
from agentcli.agent.research.gathering import FirstLook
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
    yield Stage("Researching", researcher.model)
    first = FirstLook(context, question)
    yield from first.take()
    found = evidence(first.readings, question, _room(researcher, share=4))
    asked = Question(question, [Attachment(it.source.location, it.text) for it in found])
    notes = yield from _run(prompts.RESEARCHER, asked, researcher, context, verify=False)
    steps = (*first.steps, *notes.steps)
    read = evidence([*first.readings, *notes.readings], question, _room(writer, share=3))
    if not read:
        raise _nothing_gathered(steps)

    yield Stage(f"Writing from {plural(len(read), 'source')}", writer.model)
    given = [Attachment("Notes, not to be cited", excerpt(notes.text, writer.window // 16).text)]
    given += (Attachment(f"[{at}] {it.source.location}", it.text) for at, it in enumerate(read, 1))
    asked = Question(prompts.write_report(question), given, is_closed_book=True)
    report = yield from _run(prompts.WRITER, asked, writer, context, verify)
    yield from _with_citations(replace(report, steps=steps, usage=notes.usage + report.usage), read)


def _run(
    system: str, question: Question, provider: Provider, context: Context, verify: bool
) -> Generator[Event, None, Answer]:
    conversation = Conversation(provider.window, system=system)
    given = {attachment.name for attachment in question.given}
    for event in Agent(provider, context, conversation, question, Aids(verify=verify)).answer():
        if isinstance(event, Answer):
            return event
        if not (isinstance(event, Attached) and event.name in given):
            yield event
    raise AssertionError("The loop always ends with an answer.")


def _with_citations(report: Answer, read: Sequence[Reading]) -> Iterator[Event]:
    cited = Citations(read).settle(report.text)
    if cited.dropped:
        yield Notice(f"Took out {plural(cited.dropped, 'citation')} that no source bears out.")
    if not cited.sources:
        yield Notice("The report cites none of what was read, so it may come from memory.")
    elif cited.uncited:
        yield Notice(f"No source is cited for {plural(cited.uncited, 'paragraph')}.")
    listed = "".join(
        f"\n{at}. {it.location}"
        + ("" if it.title == it.location else f" ({one_line(it.title, 100)})")
        for at, it in enumerate(cited.sources, 1)
    )
    text = cited.text + (listed and f"\n\n## Sources\n{listed}")
    yield replace(report, text=text, sources=cited.sources)


def _room(provider: Provider, share: int) -> int:
    return min(provider.window // share, MAX_EVIDENCE_TOKENS)


def _nothing_gathered(steps: Sequence[Step]) -> AgentError:
    message = "Nothing could be gathered on that, so there is no report."
    if failed := next((it for it in steps if not it.ok and it.call.name in _WEB_TOOLS), None):
        return ServiceError(message, f"{failed.call.name} failed. {one_line(failed.result)}")
    return NotFoundError(
        message, "Name a file, a page or a package, index your documents, or turn web search on."
    )
