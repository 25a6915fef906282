"""Rust's implementation of `Analyzer`. It checks `use` paths, and leaves the rest to cargo."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from agentcli.base.markdown import CodeBlock
from agentcli.check.documents import Document
from agentcli.check.references import Reference
from agentcli.languages.common.analyzer import TreeAnalyzer

if TYPE_CHECKING:
    from agentcli.languages.rust.judge import Judge


class RustAnalyzer(TreeAnalyzer):
    names = ("rust",)
    suffixes = (".rs",)

    def __init__(self, start: Callable[[], Judge]) -> None:
        self._start = start

    def language_of(self, block: CodeBlock) -> str:
        return "rust" if block.language == "rust" else ""

    def references(self, documents: Sequence[Document]) -> Iterator[list[Reference]]:
        for document in documents:
            blocks = list(filter(self.language_of, document.blocks))
            yield self._judge.references(document, blocks) if blocks else []

    @cached_property
    def _judge(self) -> Judge:
        return self._start()
