"""The most downloaded names of each registry. scripts/popular_names.py writes the lists."""

from functools import cache
from pathlib import Path

from agentcli.registries.spec import Ecosystem


@cache
def popular_names(ecosystem: Ecosystem) -> dict[str, int]:
    """Return each popular name with its rank, from 0. There is no list for crates."""
    if ecosystem is Ecosystem.CRATES:
        return {}
    _credit, *names = Path(__file__).with_name(f"{ecosystem}.txt").read_text("utf-8").splitlines()
    return {name: rank for rank, name in enumerate(names)}
