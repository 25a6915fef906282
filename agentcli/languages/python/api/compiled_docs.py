"""Docstrings of compiled objects, which neither source nor stubs hold."""

import importlib
import inspect
import re
import sys
import warnings
from functools import cache, reduce
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec

from agentcli.languages.python.api.resolver import Node, Resolver

_ALTERS_THE_TERMINAL = frozenset({"readline"})


def compiled_doc(node: Node) -> str:
    top = node.module.path.partition(".")[0]
    name = node.path.removeprefix(node.module.path).lstrip(".")
    if top not in sys.stdlib_module_names:
        return _attached_docs(node.module.resolver, top).get(name, "")
    for module in filter(
        None, map(_own_compiled, ("posix", "nt") if top == "os" else (top, f"_{top}"))
    ):
        found = reduce(
            lambda it, part: getattr(it, part, None), filter(None, name.split(".")), module
        )
        if callable(found) or inspect.ismodule(found) or inspect.isdatadescriptor(found):
            return inspect.getdoc(found) or ""
    return ""


@cache
def _own_compiled(name: str) -> object:
    """A compiled module of the Python that we run on. Nothing of the user's is imported."""
    spec = find_spec(name) if name in sys.stdlib_module_names - _ALTERS_THE_TERMINAL else None
    if not (spec and (spec.origin or "").endswith(("built-in", *EXTENSION_SUFFIXES))):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return importlib.import_module(name)
    except ImportError:
        return None


@cache
def _attached_docs(resolver: Resolver, top: str) -> dict[str, str]:
    """NumPy's convention, which SciPy shares: modules that call `add_newdoc`."""
    modules = resolver.modules
    packages = [top, *(f"{top}.{child}" for child in modules.children(top))]
    names = (f"{it}.{child}" for it in packages for child in modules.children(it))
    found = (resolver.module(name) for name in names if "add_newdocs" in name)
    return {
        name: re.sub(r"\A.*?\n--\n\s*", "", doc, flags=re.DOTALL)  # a signature for `inspect`
        for module in filter(None, found)
        for name, doc in module.outline.attached_docs.items()
    }
