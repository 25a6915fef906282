"""Recognises a copy of its old version that a library keeps, such as a subpackage `v1`.

What is defined there belongs to the old classes, and does not mix with today's.
"""

from itertools import product

from agentcli.languages.python.api.api import Api, Symbol
from agentcli.languages.python.fixes.names import is_same_object


def is_in_old_copy(new: str, old: str, api: Api, old_api: Api) -> bool:
    """Return whether a name has moved to where a class that was one now exists a second time."""
    before, now = _packages_of(old), _packages_of(new)
    homes, owners = (filter(None, map(api.module, names)) for names in (now - before, before))
    return any(
        _has_split(name, home, owner, old_api)
        for home, owner in product(homes, owners)
        for name in set(home.names()) & set(owner.names())
    )


def _has_split(name: str, home: Symbol, owner: Symbol, old_api: Api) -> bool:
    twins = home.member(name), owner.member(name)
    if is_same_object(*twins) or not all(twin and twin.kind == "class" for twin in twins):
        return False
    copy, original = (old_api.find(f"{module.name}.{name}") for module in (home, owner))
    return original is not None and (copy is None or is_same_object(copy, original))


def _packages_of(name: str) -> set[str]:
    parts = name.split(".")
    return {".".join(parts[:length]) for length in range(1, len(parts))}
