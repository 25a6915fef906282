"""Finds the members that an upgrade takes from every class of a library.

Most values in old code have no known type, so this is the only sign that such a use breaks.
"""

from collections.abc import Iterator
from functools import lru_cache

from agentcli.languages.python.check.evidence import Evidence
from agentcli.languages.python.package import PythonPackage
from agentcli.languages.python.releases.history import MissingName

MAX_MODULES = 10
_EVERYDAY = frozenset(name for kind in (str, bytes, list, dict, set, float) for name in dir(kind))


@lru_cache(maxsize=4096)
def lost_member(name: str, evidence: Evidence) -> tuple[PythonPackage, MissingName] | None:
    """Return the new package, and the best-known class that had this member."""
    if not evidence.earlier or name in _EVERYDAY or name.startswith("_"):
        return None
    roots = [(package, root) for package in evidence.pinned for root in package.roots]
    if any(name in evidence.vocabulary_of(root).members for _, root in roots):
        return None
    owners = {
        owner: package
        for package, root in roots
        for owner in _classes_with(name, root, evidence.earlier)
        if "._" not in owner and package.api.find(owner)
    }
    best = min(owners, key=lambda owner: (owner.count("."), owner), default="")
    return (owners[best], MissingName(f"{best}.{name}")) if best else None


def _classes_with(name: str, root: str, evidence: Evidence) -> Iterator[str]:
    modules = evidence.vocabulary_of(root).members.get(name, [])[:MAX_MODULES]
    for module in filter(None, map(evidence.api.views[0].module, modules)):
        for class_name, definition in module.definition.members.items():
            member = definition.members.get(name) if definition.kind == "class" else None
            is_method = member and member.kind in ("function", "property")  # Fields share names.
            if is_method and (node := module.member(class_name)):
                yield evidence.members.classes.symbol_of(node).name
