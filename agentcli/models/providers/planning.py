"""Decides how each request is put to a model: thinking, sampling, and chat or a raw prompt."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from msgspec import Struct

from agentcli.models.families import Family, Sampling
from agentcli.models.providers.base import Pieces, ReplyStream, Request, Thinking


class Plan(Struct, frozen=True):
    """How to send one request."""

    thinking_is_on: bool  # in the chat template
    level: str  # of thinking, for a model that takes one
    is_raw: bool  # We write the end of the prompt ourselves, where the server lets us.
    sampling: Sampling
    stops: Sequence[str]  # for the server, which would also stop at them in a thought


class Planner:
    """Plans the requests to one model. `thinks` says whether it is known to think by default."""

    def __init__(self, family: Family, temperature: float | None, thinks: bool) -> None:
        self.has_thought = False
        self._family = family
        self._temperature = temperature
        self._thinks = thinks
        self._is_on = bool(family.levels)

    def plan(self, request: Request) -> Plan:
        family = self._family
        # A prefill or a choice leaves no room for a thought, so it needs no switch to prevent one.
        is_steered = bool(request.prefill or request.choices)
        if not is_steered:
            self._is_on = request.may_think
        elif not (self._thinks and family.thinking_changes_prompt):
            self._is_on = False
        may_think = not request.prefill if family.levels else self._is_on and not is_steered
        return Plan(
            thinking_is_on=self._is_on,
            level=family.levels[self._is_on] if family.levels else "",
            is_raw=not family.levels and bool(request.prefill or (is_steered and self._is_on)),
            sampling=self._sampling(may_think and (self._thinks or self.has_thought), request),
            stops=() if may_think else request.stops,
        )

    def raw_prompt(self, rendered: str, request: Request, plan: Plan) -> str:
        """Return the rendered conversation, with no thought left to write, and then the prefill."""
        empty = self._family.empty_thought
        start, end = empty.split()[0], empty.split()[-1]
        if rendered.rstrip().endswith(start):  # Some templates open a thought whatever we ask.
            rendered = rendered.rstrip().removesuffix(start) + empty
        elif plan.thinking_is_on and not rendered.rstrip().endswith(end):
            rendered += empty
        return rendered + request.prefill

    def watch(self, stream: ReplyStream) -> ReplyStream:
        """Pass a reply on, and note whether the model thinks, even if the reply is broken off."""
        with closing(Pieces(stream)) as pieces:
            for piece in pieces:
                self.has_thought |= isinstance(piece, Thinking)
                yield piece
        self.has_thought |= pieces.reply.thought
        return pieces.reply

    def _sampling(self, will_think: bool, request: Request) -> Sampling:
        family, chosen = self._family, self._temperature
        if request.must_vary:
            has_advice = will_think and family.thinking.temperature
            advice = family.thinking if has_advice else family.varied
            return replace(advice, temperature=max(advice.temperature or 0, chosen or 0))
        if will_think and chosen is None:
            return family.thinking
        return Sampling(chosen or 0.0)
