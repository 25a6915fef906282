"""TypeScript's implementation of `Analyzer`."""

import re
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Self

from agentcli.base.markdown import CodeBlock
from agentcli.check import components
from agentcli.check.documents import Document
from agentcli.check.findings import Finding
from agentcli.check.fix import Fix
from agentcli.check.neighbours import Neighbours
from agentcli.check.references import Reference
from agentcli.languages.common.analyzer import TreeAnalyzer

if TYPE_CHECKING:
    from agentcli.languages.typescript.check.run import Run

_LOOKS_LIKE_SCRIPT = re.compile(r"""from ['"]|require\(['"]""")


class ScriptAnalyzer(TreeAnalyzer):
    names = ("typescript", "javascript")
    suffixes = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", *components.SUFFIXES)

    def __init__(self, start: "Callable[[], Run]") -> None:
        self._start = start
        self._unsaved: Sequence[Document] = ()

    def language_of(self, block: CodeBlock) -> str:
        if block.language in self.names:
            return block.language
        return "javascript" if not block.language and _LOOKS_LIKE_SCRIPT.search(block.code) else ""

    def references(self, documents: Sequence[Document]) -> Iterator[list[Reference]]:
        blocks = [list(filter(self.language_of, document.blocks)) for document in documents]
        if not any(blocks):  # So a check of Python loads nothing more.
            return iter([] for _ in documents)
        names = {document.name for document in documents}
        # The compiler reads the scripts that it is given in place of their files.
        others = [it for it in self._unsaved if it.name not in names and it.language in self.names]
        blocks += (document.blocks for document in others)
        return islice(self._run.references([*documents, *others], blocks), len(documents))

    def seeing(self, unsaved: Sequence[Document]) -> Self:
        other = copy(self)
        other._unsaved = unsaved
        return other

    def vetted(self, document: Document, finding: Finding, project: Neighbours) -> Fix | None:
        from agentcli.languages.typescript.check.fixes import vetted

        return vetted(finding, project)

    @cached_property
    def _run(self) -> "Run":
        return self._start()
