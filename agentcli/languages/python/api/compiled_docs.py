"""Docstrings of compiled objects, which neither source nor stubs hold."""

import importlib
import inspect
import re
import sys
import warnings
from collections.abc import Iterator
from functools import cache, reduce
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec

from agentcli.languages.python.api.resolver import Node, Resolver

_ALTERS_THE_TERMINAL = frozenset({"readline"})


def compiled_doc(node: Node) -> str:
    """Return the docstring of a compiled object, or "" if it cannot be found."""
    top = node.module.path.partition(".")[0]
    name = node.path.removeprefix(node.module.path).lstrip(".")
    if top not in sys.stdlib_module_names:
        return _attached_docs(node.module.resolver, top).get(name, "")
    module_names = ("posix", "nt") if top == "os" else (top, f"_{top}")
    parts = list(filter(None, name.split(".")))
    for module in filter(None, map(_import_compiled_stdlib, module_names)):
        found = reduce(lambda owner, part: getattr(owner, part, None), parts, module)
        if callable(found) or inspect.ismodule(found) or inspect.isdatadescriptor(found):
            return inspect.getdoc(found) or ""
    return ""


def own_python_has(node: Node, name: str) -> bool:
    """Return whether a compiled class or module of our own standard library has a member."""
    return any(hasattr(owner, name) for owner in _own_objects(node))


def own_python_inherits(method: Node) -> bool:
    """Return whether a compiled class only inherits a method that its stub spells out."""
    owners = (owner for owner in _own_objects(method.parent) if isinstance(owner, type))
    return any(vars(owner).keys().isdisjoint((method.name, "__new__")) for owner in owners)


def _own_objects(node: Node) -> Iterator[object]:
    top = node.module.path.partition(".")[0]
    parts = list(filter(None, node.path.removeprefix(node.module.path).split(".")))
    for module in filter(None, map(_import_compiled_stdlib, (top, f"_{top}"))):
        owner = reduce(lambda outer, part: getattr(outer, part, None), parts, module)
        if owner is not None:
            yield owner


@cache
def _import_compiled_stdlib(name: str) -> object:
    """Import a compiled module of our own standard library. The user's code is never imported."""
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
    """Return the docstrings that a package sets with `add_newdoc`, as NumPy and SciPy do."""
    modules = resolver.modules
    packages = [top, *(f"{top}.{child}" for child in modules.children(top))]
    names = (f"{package}.{child}" for package in packages for child in modules.children(package))
    found = (resolver.module(name) for name in names if "add_newdocs" in name)
    return {
        name: re.sub(r"\A.*?\n--\n\s*", "", doc, flags=re.DOTALL)  # Drop the leading signature.
        for module in filter(None, found)
        for name, doc in module.outline.attached_docs.items()
    }
