"""TypeScript's implementation of `Repairer`."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from agentcli.check.documents import Document
from agentcli.check.spans import Span
from agentcli.languages.repairs import Advice, Case, Observed, Repair
from agentcli.languages.typescript.repair import arguments, callbacks, holders, members
from agentcli.languages.typescript.repair.calls import calls_by_api
from agentcli.languages.typescript.repair.code import assertions_in
from agentcli.languages.typescript.repair.exports import Packages
from agentcli.languages.typescript.repair.imports import import_repairs
from agentcli.languages.typescript.repair.observing import observed_in
from agentcli.project.sandbox.sandbox import Sandbox
from agentcli.project.sandbox.watch import Finished

MAX_APIS = 30  # whose arguments are looked into for one failure
_NEEDS_MODULE = re.compile(r"require\(\) of ES Module|Cannot use import statement outside")


class NodeRepairer:
    def __init__(self, packages: Packages) -> None:
        self._packages = packages

    def observe(self, finished: Finished, name_of: Callable[[str], str]) -> Observed:
        return observed_in(finished, name_of)

    def assertions(self, document: Document) -> Sequence[Span]:
        return assertions_in(document)

    def advised(self, case: Case) -> Iterator[Repair]:
        """Most guesses are among these, since they cost nothing more to find."""
        yield from members.constructions(case)
        yield from import_repairs(case, self._packages)
        yield from members.renames(case, self._packages)
        for api, calls in calls_by_api(case, self._packages).items():
            yield from callbacks.repairs(api, calls, case, self._packages)

    def guessed(self, case: Case) -> Iterator[Repair]:
        yield from members.inner_exports(case, self._packages)
        yield from holders.repairs(case, self._packages)
        for api, calls in islice(calls_by_api(case, self._packages).items(), MAX_APIS):
            yield from arguments.moves(api, calls, case, self._packages)
            yield from arguments.option_renames(api, calls, case, self._packages)

    def codemods(self, case: Case, sandbox: Sandbox) -> Iterator[Repair]:
        """Those of npm have no common way of being called."""
        return iter(())

    def advice(self, case: Case) -> Advice:
        if _NEEDS_MODULE.search(case.failure.message):
            return Advice(["The package is now only an ES module. Load it with `import`."])
        return Advice(list(map(str, members.notes_for(case, self._packages))))
