"""Puts the question into the prompt, with the files, facts and docs that its strategy calls for."""

from dataclasses import replace
from pathlib import Path

from agentcli.agent import prompts
from agentcli.agent.context.attachments import project_notes
from agentcli.agent.context.facts import facts_for, findings_in, findings_in_pasted
from agentcli.agent.context.summary import project_summary
from agentcli.agent.events import Attached, Grounded
from agentcli.agent.long_files import outlined
from agentcli.agent.run import Run
from agentcli.agent.strategy import REWRITE
from agentcli.agent.tokens import exceeds, largest_result
from agentcli.base.grammars import has_grammar
from agentcli.base.messages import Attachment, Reading, Source
from agentcli.base.text import listed

MAX_DRAFT_NAMES = 40


def add_question(run: Run) -> None:
    task = run.task
    summary = "" if task.is_closed_book else project_summary(run.context)
    run.prompt.add_project(summary, project_notes(run.context.project.files, run.log))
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
    parts = text, _earlier_drafts(run), _instruction(run)
    run.prompt.set_question("\n\n".join(filter(None, parts)), attachments)


def _earlier_drafts(run: Run) -> str:
    """The steps that made them may no longer fit the window."""
    drafts = run.context.project.drafts
    names = [edit.name for edit in drafts.edits] if drafts else []
    return prompts.EARLIER_DRAFTS.format(listed(names, MAX_DRAFT_NAMES)) if names else ""


def _parts_to_send(run: Run, file: Attachment) -> list[Attachment]:
    """Return only the definitions that the question names, if the rest would be in the way."""
    context, named = run.context, []
    language, is_too_long = (
        context.languages.of_file(file.name),
        exceeds(file.text, context.window // 2),
    )
    if language and language.editor and (is_too_long or run.strategy.name == REWRITE.name):
        named = language.editor.named_definitions(file, run.task.text)
    can_read_on = (
        run.max_steps and file.real_path and context.project.files.allows(Path(file.real_path))
    )
    if is_too_long and can_read_on and has_grammar(file.name) and not context.is_model_small:
        outline = outlined(file.name, file.text, largest_result(context.window))
        return [replace(file, text=outline), *named]
    return named or [file]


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
    if run.context.is_planning:
        return prompts.ONLY_PLAN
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
