"""What a family of models needs that no server reports. A new family is one entry."""

import re
from dataclasses import dataclass

from msgspec import Struct


@dataclass(frozen=True)
class Sampling:
    """How to draw tokens. A value of None leaves the choice to the server."""

    temperature: float | None = None
    top_p: float | None = None
    top_k: int | None = None


class Family(Struct, frozen=True):
    pattern: str = ""  # found in the model's name or architecture, in lower case
    # The maker's advice for a second sample, and for a reply with thinking, which loops if greedy.
    varied: Sampling = Sampling(0.7)
    thinking: Sampling = Sampling()
    thinks: bool | None = None  # None leaves it to the server's report
    # The prompt's start says whether to think, so a switch loses the server's cached prompt.
    thinking_changes_prompt: bool = False
    empty_thought: str = "<think>\n\n</think>\n\n"
    # For a model that cannot stop thinking, its least and its usual level. Only the server can
    # open its answer, so it takes neither a raw prompt nor a constraint.
    levels: tuple[str, str] | None = None


_QWEN, _QWEN_THINKING = Sampling(0.7, 0.8, 20), Sampling(0.6, 0.95, 20)
_GEMMA = Sampling(1.0, 0.95, 64)
_GPT_OSS = Sampling(1.0, 1.0)
_SMOLLM = Sampling(0.6, 0.95)

FAMILIES = (
    Family(
        r"gpt[-_]?oss",
        _GPT_OSS,
        _GPT_OSS,
        thinks=True,
        thinking_changes_prompt=True,
        levels=("low", "medium"),
    ),
    Family(r"qwen3(?![.\d])\S*(instruct|coder)", _QWEN, thinks=False),
    Family(r"qwen3\.8", _QWEN, Sampling(1.0, 0.95, 20), thinks=True, thinking_changes_prompt=True),
    Family(r"qwen3", _QWEN, _QWEN_THINKING, thinks=True),
    Family(
        r"gemma-?4",
        _GEMMA,
        _GEMMA,
        thinks=True,
        thinking_changes_prompt=True,
        empty_thought="<|channel>thought\n<channel|>",
    ),
    Family(r"gemma-?3", _GEMMA, thinks=False),
    Family(
        r"smollm3",
        _SMOLLM,
        _SMOLLM,
        thinks=True,
        thinking_changes_prompt=True,
        empty_thought="<think>\n\n</think>\n",
    ),
)


def family_of(*names: str) -> Family:
    """Return the first family that any of these names of a model belongs to."""
    text = " ".join(names).lower()
    return next((family for family in FAMILIES if re.search(family.pattern, text)), Family())
