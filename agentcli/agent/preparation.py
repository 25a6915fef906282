"""Prepares the model for a request for code: a lesson, no needless tools, and a begun answer."""

from agentcli.agent.effort import BUDGETS
from agentcli.agent.intent import intent_of
from agentcli.agent.question import Aids, Question
from agentcli.agent.teaching import Teacher
from agentcli.agent.tools.base import Context
from agentcli.agent.writer import Writer


def prepare_for_code(
    question: Question, context: Context, writer: Writer, aids: Aids, has_files: bool
) -> str:
    """Set the writer up for the question. Return the lesson, if one is to go before it."""
    language, replies = context.languages.main, writer.replies
    intent = intent_of(question.text, question.background, language)
    if not (language.tutor and (intent.wants_code or intent.asks_how)):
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
    teacher.may_ask_model = bool(is_direct) and aids.choice and replies.can_continue()
    writer.function = intent.function if stands_alone else None
    if is_direct and intent.fence and replies.can_continue():
        replies.opening = intent.fence
        if aids.verify and aids.draft and BUDGETS[context.settings.agent.effort].redrafts:
            return ""  # A lesson misleads a model that knows the library, so it gets a try first.
        replies.first_words = teacher.first_words()
    context.feedback.status("Choosing among the library's APIs")
    return teacher.lesson(replies)
