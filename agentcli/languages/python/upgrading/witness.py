"""Runs as `sitecustomize` in the tests' own Python, and notes which new packages they load.

It is copied beside those packages, so it may use only the standard library of any Python 3.
"""

from __future__ import annotations

import atexit
import json
import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

HERE = __file__.rpartition(os.sep)[0]


class Removed:
    """Hides the modules that only the installed, old versions have."""

    def __init__(self, names: list[str]) -> None:
        self._names = names

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name in self._names:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def note_loaded(log: str, watched: list[list[str]]) -> None:
    """Each row has a package, one of its modules, and the folder that it must come from."""
    with open(log, "a", encoding="utf-8") as file:  # noqa: PTH123 - it may be too late to import
        for package, name, folder in watched:
            spec = getattr(sys.modules.get(name), "__spec__", None)
            origin = getattr(spec, "origin", None) or getattr(sys.modules.get(name), "__file__", "")
            if origin and origin.startswith(folder):
                file.write(f"{package}\n")


def main() -> None:
    with open(f"{HERE}/agentcli-witness.json", encoding="utf-8") as file:  # noqa: PTH123
        orders = json.load(file)
    if orders["removed"]:
        sys.meta_path.insert(0, Removed(orders["removed"]))
    if log := os.environ.get("AGENTCLI_LOADED"):
        atexit.register(note_loaded, log, orders["watched"])
    later = sys.path[sys.path.index(HERE) + 1 :] if HERE in sys.path else []
    if (own := PathFinder.find_spec("sitecustomize", later)) and own.loader:  # the user's
        own.loader.exec_module(module_from_spec(own))


if __name__ == "sitecustomize":
    main()
