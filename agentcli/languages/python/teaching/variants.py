"""A proxy's stub may list the methods of all its backends or locales, and any one object has some.

Such a variant is a class that is named like its own base.
"""

import re
from functools import lru_cache

from agentcli.languages.python.api.resolver import Node
from agentcli.languages.python.api.run_time_names import is_only_promised
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import PythonPackage

_DEFAULT = re.compile(rb"""^_?DEFAULT\w*(?:: \w+)? = ["'](\w+)["']""", re.MULTILINE)


def is_for_other_variants(name: str, libraries: PythonLibraries) -> bool:
    """Return whether only variants define a method, and none of them is the library's default."""
    package = libraries.owner_of(name)
    symbol = package.api.find(name) if package else None
    if not (package and symbol and is_only_promised(symbol, package.api)):
        return False
    namesakes = libraries.index_of(package).named(symbol.main.name)
    found = filter(None, (package.api.find(entry.name) for _, entry in namesakes))
    owners = [each.nodes[0].parent for each in found if not each.nodes[0].module.file.is_stub]
    return bool(owners) and all(
        _is_variant(owner) and owner.module.name not in _defaults_of(package) for owner in owners
    )


def _is_variant(owner: Node) -> bool:
    return any(base.name == owner.name for base in owner.lineage[1:])


@lru_cache(maxsize=8)
def _defaults_of(package: PythonPackage) -> set[str]:
    """Return the words that the outer modules assign to constants such as `DEFAULT_BACKEND`."""
    modules = package.api.modules
    inner = (f"{root}.{child}" for root in package.roots for child in modules.children(root))
    files = (file for name in (*package.roots, *inner) for file in modules.files(name))
    texts = (file.tree.read(file.path) or b"" for file in files if file.is_text)
    return {word.decode() for text in texts for word in _DEFAULT.findall(text)}
