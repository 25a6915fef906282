"""Python's implementation of `Dialect`."""

import builtins
import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from agentcli.apis.examples.dialect import MAX_SECONDS, Outcome, Statement, Test
from agentcli.base.errors import UsageError
from agentcli.base.paths import file_stamp
from agentcli.languages.python.aliases import ALIASES
from agentcli.languages.python.examples.statements import joined, statements_in
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import PythonPackage

MAX_ROOTS = 5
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

    def imports_of(self, name: str, code: str, near: str, usual: Iterable[str]) -> Iterator[str]:
        """A doctest may use the names of its own module, and any guide those of the package."""
        package = self._package
        if name in ALIASES:
            yield f"import {ALIASES[name]} as {name}"
        if name in (*package.roots, *sys.stdlib_module_names) and self._fits(name, name, code):
            yield f"import {name}"
        homes = [
            *accumulate(near.split(".")[:-1], "{}.{}".format),
            *package.roots[:MAX_ROOTS],
            "datetime",
        ]
        for home in filter(package.api.module, homes):
            if self._fits(f"{home}.{name}", name, code):
                yield f"from {home} import {name}"
        for line in usual:
            module = re.match(rf"from (\S+) import (?!.* as {name}\b)", line)
            if not module or self._fits(f"{module[1]}.{name}", name, code):
                yield line

    def _fits(self, target: str, name: str, code: str) -> bool:
        """The reader's own `engine` or `table` may have the name of a module or a function."""
        if not (symbol := self._package.api.find(target)):
            return False
        members = re.findall(rf"(?<![\w.]){name}\.(\w+)", code)
        is_called = re.search(rf"(?<![\w.]){name}\(|@{name}\b(?!\.)", code)
        if symbol.kind == "module":
            has_any = any(self._package.api.find(f"{target}.{member}") for member in members)
            return bool(members) and (has_any or symbol.is_open) and not is_called
        return bool(is_called or not name.islower() or (symbol.kind != "function" and members))

    def joined(self, imports: Sequence[str]) -> list[str]:
        return joined(imports)

    def run(self, statements: Sequence[Statement]) -> Outcome:
        from agentcli.languages.python.examples import runner

        if self._package.wheel:
            raise UsageError("It is not installed.")
        files = {runner.STATEMENTS: json.dumps([each.text for each in statements])}
        return Outcome.of(self._libraries.run(Path(runner.__file__), files, MAX_SECONDS))
