"""Asks a question as `agent ask` does, with a choice of the aids that the model gets."""

from contextlib import closing
from dataclasses import replace

from agentcli.agent.loop import Question
from agentcli.base.errors import AgentError
from agentcli.base.http import Http
from agentcli.frontends.cli.options import ChatOptions, ProjectOptions
from agentcli.frontends.dialogue import Dialogue, chat_config
from agentcli.frontends.ui.answer_json import answer_json
from agentcli.frontends.ui.screen import Screen

NO_ANSWER = {"answer": "", "steps": [], "findings": [], "repairs": []}


def open_chat(http, folder, model, aids, **options):
    """Return a `Chat`. `options` are fields of `ChatOptions`."""
    chosen = ChatOptions(**options)
    config = chat_config(folder, chosen, None, model)
    return replace(Dialogue(folder, chosen, config, Screen(quiet=True), http).chat, aids=aids)


def ask(folder, model, question, aids, python=None, run=False):
    """Return what `agent ask --json` would print."""
    with closing(Http()) as http:
        where = ProjectOptions(python)
        try:
            chat = open_chat(http, folder, model, aids, no_save=True, run=run, project=where)
            *_, answer = chat.ask(Question(question))
        except AgentError as error:
            return NO_ANSWER | {"error": str(error)}
    return answer_json(answer, None)
