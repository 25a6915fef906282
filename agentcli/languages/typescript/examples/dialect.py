"""TypeScript's implementation of `Dialect`. JavaScript is a part of it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from agentcli.apis.examples.dialect import MAX_SECONDS, Outcome, Statement, Test
from agentcli.apis.search.index import SearchIndex
from agentcli.base.paths import file_stamp
from agentcli.languages.typescript.examples.statements import (
    joined,
    parts_of,
    statements_in,
    tests_in,
    without_types,
)
from agentcli.languages.typescript.packages import NodePackage
from agentcli.languages.typescript.running import run_node
from agentcli.project.project import Project

_GLOBALS = frozenset(
    """
    AbortController Array ArrayBuffer BigInt Blob Boolean Buffer Date Error File Function Infinity
    Intl JSON Map Math NaN Number Object Promise Proxy RangeError Reflect RegExp Set String Symbol
    TextDecoder TextEncoder TypeError URL URLSearchParams Uint8Array WeakMap WeakSet arguments
    clearInterval clearTimeout console decodeURIComponent encodeURIComponent fetch globalThis
    isFinite isNaN parseFloat parseInt process require setInterval setTimeout structuredClone
    """.split()
)


class NodeDialect:
    labels = frozenset({"js", "javascript", "ts", "typescript", "mjs", "cjs", "node"})
    comment = "//"

    def __init__(
        self, package: NodePackage, api: Callable[[], SearchIndex], project: Project
    ) -> None:
        self._package = package
        self._api = api
        self._project = project
        is_module = NodePackage("", project.folder).manifest.get("type") == "module"
        self._wants_modules = is_module or (project.folder / "tsconfig.json").exists()
        stamp = file_stamp(str(package.folder / "package.json"))
        self.installation = str(package.folder), stamp, self._wants_modules

    def statements(self, code: str) -> list[Statement] | None:
        return statements_in(code)

    def tests_in(self, source: str) -> Iterator[Test]:
        return tests_in(source)

    def test_statements(self, test: str, source: str) -> tuple[list[Statement], list[Statement]]:
        return parts_of(test, source)

    def is_built_in(self, name: str) -> bool:
        return name in _GLOBALS

    def imports_of(self, name: str, code: str, near: str, usual: Iterable[str]) -> Iterator[str]:
        """A variable of the reader's may have the name of a function, but is not called."""
        module = self._package.name
        is_used_so = not name.islower() or re.search(rf"(?<![\w.]){re.escape(name)}\(", code)
        is_exported = any(it.name == f"{module}.{name}" for _, it in self._api().named(name))
        if is_used_so and is_exported:
            yield f'import {{ {name} }} from "{module}";'
        yield from usual

    def joined(self, imports: Sequence[str]) -> list[str]:
        return joined(imports, self._wants_modules)

    def run(self, statements: Sequence[Statement]) -> Outcome:
        lines = self.joined([each.text for each in statements if each.is_import])
        for position, each in enumerate(statements):
            step = f"__show({each.text.removesuffix(';')}\n);" if each.is_expression else each.text
            lines += [] if each.is_import else [f"__reach({position}); {step}"]
        code = without_types("\n".join(lines))
        name = (
            "example.cjs" if "require(" in code and not code.startswith("import") else "example.mjs"
        )
        files = {
            name: code,
            "runner.cjs": Path(__file__).with_name("runner.cjs").read_text("utf-8"),
        }
        arguments = ["--require", "./runner.cjs", name]
        return Outcome.of(run_node(self._package, self._project, arguments, files, MAX_SECONDS))
