"""Proposes another form for a call: another function, or its first argument in another shape."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from agentcli.apis.guides.advice import Note, snippets_in
from agentcli.check.spans import TextEdit
from agentcli.languages.python.aliases import spelt_out
from agentcli.languages.python.repair.calls import FailedCall, keywords_of, without_keyword
from agentcli.languages.python.repair.code import Proposal, Site, Sites
from agentcli.languages.python.repair.library import Library
from agentcli.languages.python.repair.values import wrapped
from agentcli.languages.repairs import Basis, Case

_CALL = re.compile(r"([\w.]+)\((.+)\)")
_LITERALS = (ast.Constant, ast.JoinedStr, ast.Set, ast.List)


@dataclass(frozen=True)
class CallForms:
    call: FailedCall
    case: Case
    library: Library

    def advised(self) -> Iterator[Proposal]:
        """Follow "use sorted(d)", and "replace `array(x, copy=False)` with `asarray(x)`"."""
        for words in self.case.words if self.call.node.args else ():
            snippets = snippets_in(words, "")
            calls = {it: found for it in snippets if (found := _CALL.fullmatch(it.code))}
            old = next((it for it in calls.values() if self._is_called(it[1])), None)
            for snippet, new in calls.items():
                if snippet.is_advised and "," not in new[2] and (name := self._resolve(new[1])):
                    evidence = str(Note("The error", words))
                    if old:
                        yield self._replacing(name, re.findall(r"(\w+)=", old[2]), evidence)
                    else:
                        yield self._wrapping(name, evidence, "library")

    def guessed(self) -> Iterator[Proposal]:
        function, package = self.call.function, self.call.package
        first = next(iter(self.call.node.args), None)
        starts = (each for signature in function.signatures for each in signature.parameters[:1])
        is_alone = len(self.call.node.args) == 1  # Any other would be taken for one more item.
        if (
            is_alone
            and isinstance(first, ast.List)
            and any(parameter.kind == "*" for parameter in starts)
        ):
            summary = f"Pass the items to {function.name} one by one."
            evidence = f"In {package.origin} it takes any number of arguments."
            yield Proposal(
                summary, evidence, "guess", self._first_arguments.of_same_form, _unpacked
            )
        # An error that quotes a text may have refused it for being a plain one.
        if first and re.search(r"'.* .*'|\bstr\b", self.case.failure.message):
            word, texts = function.name.rpartition(".")[2], self.library.prose(package).values()
            usual = re.compile(rf"""\b{word}\(\s*([\w.]+)\(\s*f?["']""")
            counts = Counter(name for text in texts for name in usual.findall(text))
            for name in filter(None, (self._resolve(it) for it, _ in counts.most_common(1))):
                yield self._wrapping(name, f"The guides of {package.origin} do that.", "guess")

    def _is_called(self, written: str) -> bool:
        return written.rpartition(".")[2] == self.call.function.name.rpartition(".")[2]

    def _resolve(self, written: str) -> str:
        root = self.call.function.name.partition(".")[0]
        names = (spelt_out(written), f"{root}.{written}", f"builtins.{written}")
        symbols = (it for it in map(self.library.api.find, names) if it and it.kind != "module")
        name = next((symbol.name.removeprefix("builtins.") for symbol in symbols), "")
        return "" if self._is_called(name) else name

    @property
    def _first_arguments(self) -> Sites:
        """Those that no test has reached must be literals of the same kind."""
        sites, kind = self.call.sites, type(self.call.node.args[0])
        reached, others, doubtful = (
            [call.at(first) for call in calls for first in getattr(call.node, "args", ())[:1]]
            for calls in (sites.reached, sites.others, sites.doubtful)
        )
        same = [it for it in others if kind in _LITERALS and isinstance(it.node, kind)]
        rest = [it for it in (*others, *doubtful) if not isinstance(it.node, ast.Call)]
        return Sites(reached, same, [site for site in rest if site not in same])

    def _wrapping(self, name: str, evidence: str, basis: Basis) -> Proposal:
        summary = f"Wrap the argument of {self.call.function.name} in {name}()."
        rewrite = partial(wrapped, name, self.library)
        return Proposal(summary, evidence, basis, self._first_arguments, rewrite)

    def _replacing(self, name: str, keywords: list[str], evidence: str) -> Proposal:
        def texts(call: Site) -> list[str]:
            return [it.text for word, it in keywords_of(call).items() if word in keywords]

        def rewrite(call: Site) -> list[TextEdit]:
            function = call.at(getattr(call.node, "func", call.node))
            text, edits = function.spelling(name, self.library.api)
            given = (it for word, it in keywords_of(call).items() if word in keywords)
            return [
                *edits,
                function.replaced(text),
                *(e for it in given for e in without_keyword(it)),
            ]

        sites, own = self.call.sites, texts(self.call.site)
        same = Sites(sites.reached, [it for it in sites.others if own and texts(it) == own])
        summary = f"Replace {self.call.function.name}({', '.join(own)}) with {name}()."
        return Proposal(summary, evidence, "library", same, rewrite)


def _unpacked(site: Site) -> list[TextEdit]:
    return [site.replaced(site.text[1:-1].rstrip(", "))] if isinstance(site.node, ast.List) else []
