"""What a model on a server can do."""

import re

from msgspec import Struct

from agentcli.base.config.schema import ProviderSettings
from agentcli.models.families import Family

SMALL_BILLIONS = 7
_SIZE = re.compile(r"(?<![a-z\d.])e?(\d{1,4}(?:\.\d+)?)([bm])(?![a-z])")


class Profile(Struct, frozen=True):
    """The abilities of one model on one server. Where it runs says nothing about them."""

    billions: float  # of parameters in all, or 0 if unknown
    is_small: bool  # A model of unknown size counts as capable.
    window: int  # tokens that the prompt and the reply share
    native_tools: bool
    can_prefill: bool  # It goes on from a last message of the assistant.
    can_constrain: bool  # `Request.choices` is enforced.
    can_see: bool = True  # images. A server that does not tell will refuse them itself.
    slots: int = 1  # requests that the server works on at once


def build_profile(
    settings: ProviderSettings,
    family: Family,
    *,
    billions: float,
    window: int,
    native_tools: bool,
    server_prefills: bool,
    server_constrains: bool,
    can_see: bool = True,
    slots: int = 1,
) -> Profile:
    """Combine the server's report with the model's family. The settings override both."""
    return Profile(
        billions=billions,
        is_small=0 < billions < SMALL_BILLIONS if settings.small is None else settings.small,
        window=window,
        native_tools=native_tools,
        can_prefill=server_prefills if settings.prefill is None else settings.prefill,
        can_constrain=server_constrains and not family.levels,
        can_see=can_see,
        slots=slots,
    )


def billions_of(name: str, parameters: object = None) -> float:
    """Return a model's size from the server's count of `parameters`, else from its name, or 0."""
    if isinstance(parameters, int) and 0 < parameters < 1e15:
        return parameters / 1e9
    sizes = _SIZE.findall(name.lower())
    return max((float(size) / (1000 if unit == "m" else 1) for size, unit in sizes), default=0)
