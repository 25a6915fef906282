"""Has the model propose the message of a commit."""

import re
from collections.abc import Sequence

from agentcli.agent import prompts
from agentcli.agent.budget import Budget
from agentcli.agent.log import Log
from agentcli.agent.model import Model
from agentcli.agent.tokens import excerpt, largest_result
from agentcli.base.messages import Message
from agentcli.base.text import printable
from agentcli.models.providers.base import Provider, Request

MAX_TOKENS = 200
SMALL_DIFF_TOKENS = 600


def proposed_message(provider: Provider, requests: Sequence[str], diff: str, earlier: str) -> str:
    """`earlier` are the subjects of the last commits, whose style it is to have."""
    room = SMALL_DIFF_TOKENS if provider.profile.is_small else largest_result(provider.window)
    texts = {
        "Earlier subjects": earlier,
        "What I asked for": excerpt("\n".join(requests), MAX_TOKENS).text,
        "The change": excerpt(diff, room).text,
    }
    parts = [prompts.attachment(name, text) for name, text in texts.items() if text.strip()]
    asked = Message("user", "\n\n".join([*parts, prompts.WRITE_COMMIT]))
    model = Model(provider, Budget.for_effort("quick", MAX_TOKENS, provider.settings), Log())
    request = Request([Message("system", prompts.COMMITTER), asked], (), MAX_TOKENS, False, False)
    reply = model.send(request, shown=None)
    text = re.sub(r"(?m)^```.*\n?", "", printable(reply.text)).strip()
    text = text.partition("\n")[0] if reply.is_cut or provider.profile.is_small else text
    return re.sub(r'\A"([^"]*)"\Z', r"\1", text)
