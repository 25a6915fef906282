"""How much work each level of effort may spend on an answer that has faults."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Budget:
    rewinds: int  # of one answer, to a wrong name
    redrafts: int  # of one answer, with its errors told
    retries: int  # after a failed run, with the failure told
    examples: int  # further calls to run it with, if the first is itself broken
    samples: int  # new answers from the start, with another lesson and some randomness


BUDGETS = {
    "quick": Budget(rewinds=0, redrafts=0, retries=1, examples=0, samples=0),
    "normal": Budget(rewinds=5, redrafts=1, retries=3, examples=0, samples=0),
    "thorough": Budget(rewinds=5, redrafts=1, retries=3, examples=1, samples=5),
}
