"""Has the model write: its next reply, or an earlier answer again."""

import re
from collections.abc import Sequence
from dataclasses import replace
from time import sleep

from agentcli.agent import prompts
from agentcli.agent.context.prompt import Prompt
from agentcli.agent.events import Notice, Revised, Said
from agentcli.agent.model import MAX_CHOICE_TOKENS, Model
from agentcli.agent.prefill import CLOSING, is_closed, joined
from agentcli.agent.strategy import Strategy
from agentcli.agent.tokens import count_tokens
from agentcli.base.errors import ServiceError
from agentcli.base.messages import Message, ToolSpec
from agentcli.models.providers.base import (
    MAX_REPLY_TOKENS,
    BrokenCallError,
    BrokenReplyError,
    Reply,
    Request,
    Retraction,
    WindowOverflowError,
)

MAX_RETRIES = 2
MAX_SHRINKS = 4
SPARE_TOKENS = 100
MAX_PARAGRAPH_TOKENS = 150
RETRY_PAUSE_SECONDS = 0.5
_FUNCTION = re.compile(r"^(?:export )?(?:async )?(?:def|function)\b", re.MULTILINE)
_STRAY_ACTION = re.compile(r"(?:Thought:.*\n+)?Action:.*(?:\nAction Input:.*)?")


class NoUsableReplyError(ServiceError):
    """The server works, but the model gives neither an answer nor a readable call."""


class Writer:
    def __init__(
        self,
        model: Model,
        prompt: Prompt,
        strategy: Strategy,
        tools: Sequence[ToolSpec],
        function_ends: Sequence[str],
    ) -> None:
        """An answer that goes on inside a function ends before any of the `function_ends`."""
        self._function_ends = function_ends
        self._model = model
        self._prompt = prompt
        self._log = model.log
        self._strategy = strategy
        self._tools = tools
        self._may_think = strategy.may_think
        self._reply_tokens = strategy.reply_tokens

    def withdraw_tools(self) -> None:
        self._tools = ()

    def reply(self, prefill: str, may_call: bool, must_vary: bool) -> Reply:
        """Return the next reply: text, or calls if it `may_call`. Ask again after a mishap."""
        for tries in range(MAX_RETRIES + 1):
            try:
                return self._usable(self._fitting_reply(prefill, may_call, must_vary), may_call)
            except (BrokenReplyError, NoUsableReplyError) as error:
                self._log.add(Retraction())
                failure = error
            if tries == MAX_RETRIES or self._model.budget.is_spent:
                break
            self._prepare_retry(failure, tries, may_call)
        if isinstance(failure, BrokenCallError):
            raise NoUsableReplyError(failure.message, failure.hint) from failure
        raise failure

    def rewrite(
        self,
        prefill: str,
        turns: Sequence[Message] = (),
        *,
        hidden: str = "",
        like: str = "",
        must_vary: bool = False,
    ) -> str:
        """Return another answer that starts with `prefill`, or "" if the model finishes none.

        `turns` follow the prompt, for this request only. `hidden` is a part of the prefill that
        only the model sees. The answer may not grow far beyond the one that it is `like`.
        """
        shown = prefill.replace(hidden, "", 1)
        self._log.add(Revised(shown))
        request = _no_longer_than(like, replace(self._request(prefill, turns), must_vary=must_vary))
        return _finished(self._model.send(request, shown), request).replace(hidden, "", 1)

    def samples(self, prefill: str, like: str, count: int) -> list[str]:
        """Return the finished ones of `count` further answers, which are written at once."""
        request = _no_longer_than(like, replace(self._request(prefill), must_vary=True))
        answers = (_finished(it, request) for it in self._model.send_together(request, count))
        return list(dict.fromkeys(filter(None, answers)))

    def aside(self, prefill: str, turns: Sequence[Message], tokens: int, *ends: str) -> str:
        """Return the start of a reply that the user does not see, or "" if there is none."""
        request = self._request(prefill, turns)
        stops = (*request.stops[:1], *ends)
        request = replace(request, max_tokens=tokens, may_think=False, stops=stops)
        try:
            return joined(prefill, self._model.send(request, shown=None).text)
        except ServiceError:
            return ""

    def words_before_code(self) -> str:
        """Return a reply up to its first code, or "" if the model rambles."""
        request = replace(self._request(""), max_tokens=MAX_PARAGRAPH_TOKENS, stops=["```"])
        try:
            reply = self._model.send(request, shown=None)
        except ServiceError:  # The request for the code will recover, or say what is wrong.
            return ""
        return "" if reply.is_cut else reply.text.strip()

    def choice(self, prefill: str, choices: Sequence[str]) -> str:
        """Return the choice with which the model goes on from `prefill`, or "" if it is none."""
        request = replace(self._request(prefill), max_tokens=MAX_CHOICE_TOKENS, choices=choices)
        words = re.findall(r"[\w$]+", self._model.send(replace(request, stops=()), None).text)
        return next((word for word in words if word in choices), "")

    def _request(self, prefill: str, turns: Sequence[Message] = ()) -> Request:
        start = [Message("assistant", prefill)] if prefill else []
        # With its tools, the model's words after the code may matter.
        ends_with_code = not (self._strategy.tools or is_closed(prefill))
        ends = self._function_ends if _FUNCTION.search(prefill) else ()
        return Request(
            (*self._prompt.messages, *turns, *start),
            self._tools,
            min(self._prompt.reply_tokens, self._reply_tokens),
            may_think=self._may_think and not prefill,
            stops=(CLOSING, *ends) if ends_with_code else (),
        )

    def _fitting_reply(self, prefill: str, may_call: bool, must_vary: bool) -> Reply:
        """If the prompt overflows the window, shrink it and try again."""
        for shrinks_left in range(MAX_SHRINKS, -1, -1):
            request = replace(self._request(prefill), may_call=may_call, must_vary=must_vary)
            try:
                reply = self._model.send(request, prefill)
                break
            except WindowOverflowError:
                if not shrinks_left:
                    raise
                self._log.add(Retraction())
                self._prompt.shrink()
        if not reply.searches:  # Each search counts the whole prompt once more.
            self._prompt.set_token_count(reply.usage.prompt_tokens)
        if prefill and reply.text.strip():
            return replace(reply, text=_whole(prefill, reply, request))
        return replace(reply, text="") if prefill else reply

    def _usable(self, reply: Reply, may_call: bool) -> Reply:
        if reply.calls and not may_call:
            cause = "The model keeps calling tools instead of answering."
        elif not reply.calls and _STRAY_ACTION.fullmatch(reply.text):
            cause = "The model named an action instead of answering."
            self.withdraw_tools()
        elif reply.calls or reply.text:
            return reply
        elif reply.thought:
            cause = "The model spent its whole reply on thinking."
            # Some servers cannot switch it off, so it gets room too.
            self._may_think, self._reply_tokens = False, MAX_REPLY_TOKENS
        else:
            cause = "The model's reply was empty."
        raise NoUsableReplyError(cause, "Reword the question, or try another model with --model.")

    def _prepare_retry(self, error: ServiceError, tries: int, may_call: bool) -> None:
        """Give a failing server time. Give a failing model another prompt, or it would repeat."""
        if isinstance(error, BrokenReplyError) and not isinstance(error, BrokenCallError):
            asked = error.wait_seconds
            seconds = RETRY_PAUSE_SECONDS * 4**tries if asked is None else asked
            when = f" in {seconds:.0f} s" if seconds >= 1 else ""
            self._log.add(Notice(f"{error.message} Asking again{when}."))
            sleep(seconds)
            return
        self._log.add(Notice(f"{error.message} Asking again."))
        if may_call:
            is_call = isinstance(error, BrokenCallError)
            reminder = prompts.BROKEN_CALL if is_call else prompts.EMPTY_REPLY
            self._log.add(Said(Message("user", reminder)))
        else:
            self._prompt.hide_calls()
            self.withdraw_tools()  # The model would copy the calls in their examples too.


def _no_longer_than(answer: str, request: Request) -> Request:
    longest = 2 * count_tokens(answer) + SPARE_TOKENS if answer else request.max_tokens
    return replace(request, max_tokens=min(request.max_tokens, longest))


def _finished(reply: Reply, request: Request) -> str:
    if reply.calls or reply.is_cut or not reply.text.strip().strip("`"):
        return ""
    return _whole(request.prefill, reply, request)


def _whole(prefill: str, reply: Reply, request: Request) -> str:
    """Join a prefill and its reply, and put back the fence that the reply stopped at."""
    text = joined(prefill, reply.text)
    has_stopped = request.stops and not (reply.is_cut or is_closed(text))
    return text + CLOSING.rstrip() if has_stopped else text
