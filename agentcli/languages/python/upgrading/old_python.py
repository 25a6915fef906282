"""Checks code for a Python that is older than any that our stubs describe."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from agentcli.base.text import read_utf8
from agentcli.check.documents import Document
from agentcli.check.references import Reference
from agentcli.languages.python.api.search_path import typeshed_folder
from agentcli.languages.python.check.analyzer import PythonAnalyzer
from agentcli.languages.python.package import STDLIB
from agentcli.registries.stdlib import python_modules


@cache
def oldest_described() -> tuple[int, int]:
    """typeshed drops a version's own names together with its tests of that version."""
    stub = read_utf8(typeshed_folder() / "builtins.pyi")
    return 3, min(map(int, re.findall(r"version_info >= \(3, (\d+)", stub))) - 1


class OldPythonAnalyzer(PythonAnalyzer):
    """What that Python had is not known, so its errors must not cancel those of the new one.

    Only a name that the stubs lack and the `present` Python has is a blind spot on both sides.
    """

    present: PythonAnalyzer

    def references(self, documents: Sequence[Document]) -> Iterator[list[Reference]]:
        streams = super().references(documents), self.present.references(documents)
        for own, present in zip(*streams, strict=True):
            wrong = {each.span for each in present if each.outcome == "wrong"}
            yield [each for each in own if not (each.span in wrong and self._is_of_python(each))]

    def _is_of_python(self, reference: Reference) -> bool:
        is_module = reference.name in python_modules(self._libraries.environment.version)
        is_own = is_module or reference.origin.startswith(f"{STDLIB} ")
        return is_own and reference.outcome == "wrong"
