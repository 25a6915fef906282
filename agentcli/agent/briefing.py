"""Puts the question into the prompt, with the files, facts and docs that its strategy calls for."""

from agentcli.agent import prompts
from agentcli.agent.context.attachments import project_notes
from agentcli.agent.context.facts import facts_for, findings_in, findings_in_pasted
from agentcli.agent.events import Attached, Grounded
from agentcli.agent.run import Run
from agentcli.agent.strategy import REWRITE
from agentcli.agent.tokens import exceeds
from agentcli.base.messages import Attachment, Reading, Source


def add_question(run: Run) -> None:
    task = run.task
    run.prompt.add_notes(project_notes(run.context.project.files, run.log))
    if task.is_closed_book:
        run.prompt.set_question(task.text, task.files)
        return
    attachments = [part for file in task.files for part in _parts_to_send(run, file)]
    attachments += [*task.symbols, *(task.matches if run.strategy.shows_matches else ())]
    attachments += [Attachment("Failing tests", task.failing_tests)] if task.failing_tests else []
    run.log.add(*map(_attached, attachments))
    run.log.add(*(facts := _facts(run)))
    text = "\n".join([*(each.fact for each in facts), "", task.text]).lstrip("\n")
    if run.strategy.shows_examples:
        text = prompts.with_docs(text, run.retriever.first_docs().text)
    run.prompt.set_question("\n\n".join(filter(None, [text, _instruction(run)])), attachments)


def _parts_to_send(run: Run, file: Attachment) -> list[Attachment]:
    """Return only the definitions that the question names, if the rest would be in the way."""
    language = run.context.languages.of_file(file.name)
    is_too_long = exceeds(file.text, run.model.provider.window // 2)
    if language and language.editor and (is_too_long or run.strategy.name == REWRITE.name):
        return language.editor.named_definitions(file, run.task.text) or [file]
    return [file]


def _attached(attachment: Attachment) -> Attached:
    name, text = attachment.name, attachment.text
    readings = (Reading(Source(name, name), text),) if attachment.real_path else ()
    return Attached(name, len(text.splitlines()), readings)


def _facts(run: Run) -> list[Grounded]:
    task, context = run.task, run.context
    docs = context.languages.main.docs
    output = "\n".join([task.text, *(file.text for file in task.files if not file.real_path)])
    facts = facts_for(" ".join([*docs.names_missing_in(output), task.text]), docs)
    if run.checker:
        files = (*task.files, *(task.symbols if task.has_error else ()))
        facts += findings_in(files, run.checker, context.project.files)
        facts += findings_in_pasted(task.text, run.checker)
    return facts


def _instruction(run: Run) -> str:
    task, strategy = run.task, run.strategy
    if task.failing_tests and strategy.name == REWRITE.name:
        return prompts.FIND_BUG
    if task.wants_function and task.function and not strategy.tools:
        language = "" if strategy.prefill else prompts.USE_LANGUAGE.format(task.language)
        return prompts.USE_SIGNATURE.format(task.function.signature) + language
    is_about_project = task.symbols or (
        task.matches and strategy.shows_matches and not task.libraries
    )
    if is_about_project and strategy.tools and not task.may_edit:
        return prompts.CITE_PLACES
    return strategy.instruction
