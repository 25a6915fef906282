"""Prepares the model for a request for code: a lesson, no needless tools, and a begun answer."""

import re
from collections.abc import Sequence

from agentcli.agent.effort import BUDGETS
from agentcli.agent.intent import intent_of, orders_change
from agentcli.agent.question import Aids, Question
from agentcli.agent.teaching import Teacher
from agentcli.agent.tools import replace_all
from agentcli.agent.tools.base import Context
from agentcli.agent.writer import Writer
from agentcli.base.markdown import prose_of
from agentcli.base.messages import Attachment

_RENAMES = re.compile(
    r"(?:please )?rename (?:\S+ ){1,4}(?:to|as) \S+(?: [\w ]{0,40})?\.?", re.IGNORECASE
)
# Changes that are more than a new body for some functions.
_NEEDS_TOOLS = re.compile(
    r"\b(?:renam|mov|delet|creat)(?:e|ing)\b|\b(?:everywhere|readme|docs|changelog|constant"
    r"|comment|import|new (?:file|module|class|function|method)"
    r"|add (?:an? )?(?:function|method|class|test))",
    re.IGNORECASE,
)


def prepare_for_code(
    question: Question, context: Context, writer: Writer, aids: Aids, has_files: bool
) -> str:
    """Set the writer up for the question. Return the lesson, if one is to go before it."""
    language, replies = context.languages.main, writer.replies
    intent = intent_of(question.text, question.background, language)
    if not (language.tutor and (intent.wants_code or intent.asks_how or intent.is_task)):
        return ""
    writer.teacher = teacher = Teacher(language.tutor, question.text)
    if aids.lesson:
        teacher.find_apis()
    stands_alone = aids.opening and not (has_files or context.may_edit)  # Else it is for a file.
    needs_tools = intent.may_need_tools or context.database
    is_prepared = stands_alone and (intent.wants_code or teacher.has_apis)
    if is_direct := is_prepared and not needs_tools and replies.is_self_hosted():
        replies.withhold_tools()
    # After a prompt with tools, a question without them would cost the server its cached prefix.
    may_ask = is_direct and aids.choice and (intent.wants_code or intent.asks_how)
    teacher.may_ask_model = bool(may_ask) and replies.can_continue()
    writer.function = intent.function if stands_alone else None
    if is_direct and intent.fence and replies.can_continue():
        replies.opening = intent.fence
        if aids.verify and aids.draft and BUDGETS[context.settings.agent.effort].redrafts:
            return ""  # A lesson misleads a model that knows the library, so it gets a try first.
        replies.first_words = teacher.first_words()
    context.feedback.status("Choosing among the library's APIs")
    return teacher.lesson(replies)


def prepare_for_own_code(
    question: Question,
    context: Context,
    writer: Writer,
    given: Sequence[Attachment],
    is_found: bool,
) -> None:
    """Take the tools from a small model that has the code before it. They only distract it."""
    replies, languages = writer.replies, context.languages
    if not context.is_model_small or writer.is_code_only:
        return
    if not context.may_edit:
        if is_found:
            replies.withhold_tools()
        return
    prose, paths = prose_of(question.text), [file.real_path for file in given if file.real_path]
    is_source = paths and all(languages.of_file(path) is languages.main for path in paths)
    if _RENAMES.fullmatch(prose.strip()) and is_found:
        replies.offer_only(replace_all.TOOL.spec.name)
    elif (
        is_source
        and languages.main.editor
        and orders_change(prose)
        and not _NEEDS_TOOLS.search(prose)
    ):
        writer.rewrites_functions = True
        replies.withhold_tools()
        if not context.test_command and replies.can_continue():  # A failure is explained first.
            replies.opening = f"```{languages.main.names[0]}\n"
