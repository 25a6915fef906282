"""Makes new candidates while the best has faults and the budget lasts."""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

from agentcli.agent.events import Notice, Revised
from agentcli.agent.run import Run
from agentcli.agent.search.candidate import Candidate
from agentcli.agent.search.claims import false_claim
from agentcli.agent.search.moves import ask_again, choose, fix, hint, retry, rewind, sample
from agentcli.agent.search.naming import with_asked_name
from agentcli.agent.search.pool import Pool
from agentcli.agent.search.prose import with_agreeing_prose
from agentcli.base.errors import AgentError

_EFFORTS = ("quick", "normal", "thorough")


class Move(NamedTuple):
    make: Callable[[Run, Candidate], Candidate | None]  # It returns `None` if it does not apply.
    limit: int  # how often it may be made
    effort: str | None = "normal"  # the least that allows it, or `None` if it needs no model
    varies: bool = False  # Made again on the same candidate, it gives another.


MOVES = (  # The first that applies is made.
    Move(fix.whole_fixes, 8, effort=None),
    Move(rewind.to_right_name, 5),
    Move(fix.any_fixes, 8, effort=None),
    Move(choose.real_name, 2),
    Move(hint.under_comment, 1),
    Move(sample.with_other_examples, 1),
    Move(ask_again.with_errors, 1),
    Move(retry.after_failure, 3, effort="quick", varies=True),
    Move(sample.anew, 5, effort="thorough", varies=True),
)


def best_candidate(run: Run, draft: Candidate) -> Candidate:
    pool, moves, asked = Pool(run), _Moves(run), run.prompt.question
    pool.add(with_asked_name(run, draft))
    while True:
        if pool.best.faults and (candidate := moves.next(pool)):
            pool.add(candidate)
        elif pool.is_outdated:  # A move has edited files and then broken off.
            pool.add(pool.latest.revised(pool.latest.text))
        elif not pool.best.is_tried:
            pool.try_best()
        else:
            break
    if run.repairs_in_place:  # The conversation keeps what a move has hidden from the model.
        run.prompt.question = asked
    best = with_agreeing_prose(run, pool.best) if run.checker else pool.best
    run.log.add(Revised(best.text), *map(Notice, filter(None, [best.cut, false_claim(run, best)])))
    return best


class _Moves:
    """Keeps each move within its limit, the effort and the budget."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._efforts = _EFFORTS[: _EFFORTS.index(run.context.settings.agent.effort) + 1]
        self._made: dict[Move, list[object]] = {move: [] for move in MOVES}

    def next(self, pool: Pool) -> Candidate | None:
        """Go on from the latest candidate, which may be a step on the way, or else the best."""
        for move, candidate in product(MOVES, (pool.latest, pool.best)):
            if self._is_allowed(move, candidate) and (made := self._make(move, candidate)):
                return made
        return None

    def _is_allowed(self, move: Move, candidate: Candidate) -> bool:
        is_new = move.varies or (candidate.text, candidate.repairs) not in self._made[move]
        has_budget = move.effort in self._efforts and not self._run.model.budget.is_spent
        return is_new and len(self._made[move]) < move.limit and (has_budget or not move.effort)

    def _make(self, move: Move, candidate: Candidate) -> Candidate | None:
        model, made = self._run.model, None
        requests_left = model.budget.requests
        try:
            made = move.make(self._run, candidate)
        except AgentError as error:
            self._run.log.add(Notice(f"The repair broke off. {error.message}"))
            self._efforts = ()  # A server that has failed is asked no more.
        if made or model.budget.requests < requests_left:
            self._made[move].append((candidate.text, candidate.repairs))
        return made
