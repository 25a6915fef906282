"""Asks a question as `agent ask` does, with a choice of the aids that the model gets."""

from contextlib import closing
from dataclasses import replace

from agentcli.agent.question import Question
from agentcli.base.errors import AgentError
from agentcli.base.http import Http
from agentcli.frontends.cli.options import ChatOptions
from agentcli.frontends.dialogue import Dialogue, chat_config
from agentcli.frontends.ui.answer_json import answer_json
from agentcli.frontends.ui.screen import Screen

NO_ANSWER = {"answer": "", "steps": [], "findings": [], "repairs": []}


def open_chat(http, folder, model, aids, **options):
    """Return a `Chat`. `options` are fields of `ChatOptions`."""
    chosen = ChatOptions(**options)
    config = chat_config(folder, chosen, None, model)
    return replace(Dialogue(folder, chosen, config, Screen(quiet=True), http).chat, aids=aids)


def answer_of(chat, question):
    """Return what `agent ask --json` would print."""
    try:
        *_, answer = chat.ask(Question(question))
    except AgentError as error:
        return NO_ANSWER | {"error": str(error)}
    return answer_json(answer, None)


def ask(folder, model, question, aids):
    with closing(Http()) as http:
        return answer_of(open_chat(http, folder, model, aids, no_save=True), question)
