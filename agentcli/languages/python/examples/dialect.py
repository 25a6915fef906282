"""Python's implementation of `Dialect`."""

import builtins
import json
import re
import sys
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from agentcli.apis.examples.dialect import MAX_SECONDS, Outcome, Statement, Test
from agentcli.base.errors import UsageError
from agentcli.base.paths import file_stamp
from agentcli.languages.python.aliases import ALIASES
from agentcli.languages.python.examples.statements import statements_in
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import PythonPackage

_BUILT_IN = frozenset({*dir(builtins), "__file__"} - {"_", "exit", "quit", "help", "license"})


class PythonDialect:
    labels = frozenset({"python", "py", "python3", "pycon", "pycon+sql", "python+sql", "ipython"})
    comment = "#"

    def __init__(self, package: PythonPackage, libraries: PythonLibraries) -> None:
        self._package = package
        self._libraries = libraries

    @cached_property
    def installation(self) -> object:
        """Installing or removing any package changes the folder that holds them."""
        sites = self._libraries.environment.sites
        return self._package.origin, [(str(site), file_stamp(str(site))) for site in sites]

    def statements(self, code: str) -> list[Statement] | None:
        return statements_in(code)

    def tests_in(self, source: str) -> Iterator[Test]:
        from agentcli.languages.python.examples.tests import tests_in

        return tests_in(source)

    def test_statements(self, test: str, source: str) -> tuple[list[Statement], list[Statement]]:
        from agentcli.languages.python.examples.tests import parts_of

        return parts_of(test, source)

    def is_built_in(self, name: str) -> bool:
        return name in _BUILT_IN

    def import_of(self, name: str, code: str, near: str) -> str:
        """A doctest may use the names of its own module, and any guide those of the package."""
        package, is_called = self._package, re.search(rf"(?<![\w.]){name}\(", code)
        if name in ALIASES:
            return f"import {ALIASES[name]} as {name}"
        if name in (*package.roots, *sys.stdlib_module_names) and not is_called:
            return f"import {name}" if f"{name}." in code else ""
        homes = [*accumulate(near.split(".")[:-1], "{}.{}".format), *package.roots[:5]]
        for home in filter(package.api.module, homes):
            symbol = package.api.find(f"{home}.{name}")
            # A variable of the reader's may have the name of a module or a function.
            is_used_so = symbol and (f"{name}." in code or symbol.kind != "module")
            if (
                symbol
                and is_used_so
                and (is_called or symbol.kind == "module" or not name.islower())
            ):
                return f"from {home} import {name}"
        return f"from datetime import {name}" if name in ("date", "datetime", "timedelta") else ""

    def joined(self, imports: Sequence[str]) -> list[str]:
        names: dict[str, list[str]] = {}
        for line in dict.fromkeys(imports):
            start, found, name = line.partition(" import ")
            names.setdefault(start + found, []).append(name)
        return [
            start + ", ".join(names[start]) for start in sorted(names, key=lambda it: it[0] == "f")
        ]

    def run(self, statements: Sequence[Statement]) -> Outcome:
        from agentcli.languages.python.examples import runner

        if self._package.wheel:
            raise UsageError("This version is not installed.")
        files = {runner.STATEMENTS: json.dumps([each.text for each in statements])}
        return Outcome.of(self._libraries.run(Path(runner.__file__), files, MAX_SECONDS))
