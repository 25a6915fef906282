"""Finds the examples that a question needs, and shows them to the model."""

import re
from collections.abc import Container, Iterable, Sequence
from difflib import get_close_matches
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from agentcli.agent.events import Grounded
from agentcli.agent.log import Log
from agentcli.apis.entry import Entry
from agentcli.base.markdown import MAX_READ, main_code
from agentcli.base.text import one_line
from agentcli.check.findings import Finding
from agentcli.languages.common.signatures import without_errors
from agentcli.languages.protocol import Tutor

if TYPE_CHECKING:
    from agentcli.apis.search.needed import TaskSearch

MAX_APIS = 5
MAX_CHOICES = 5
LEAST_LIKENESS = 0.75  # in spelling
MAX_LENGTH = 1300  # in characters, of all examples
MAX_EXAMPLE_LENGTH = 600
MAX_WIDTH = 120
_CALLED = re.compile(r"([\w$]+)\(")


class Docs(NamedTuple):
    text: str = ""
    first: str = ""  # the best of its examples
    imports: str = ""  # the lines with which its examples import their libraries


class Retriever:
    """In a language that has no tutor, it finds nothing."""

    def __init__(self, tutor: Tutor | None, question: str, log: Log) -> None:
        self.docs = Docs()  # those that the prompt has now
        self._tutor = tutor
        self._question = question
        self._log = log
        self._shown: list[Entry] = []

    def first_docs(self) -> Docs:
        if search := self._search:
            apis = search.with_examples(
                search.apis(without_errors(self._question[:MAX_READ]))[:MAX_APIS]
            )
            guides = search.from_guides()
            self.docs = self._fitted([*apis[:1], *guides[:1], *apis[1:], *guides[1:]])
            self._log.add(*(Grounded(f"How to use {it.name}", it.source) for it in self._shown))
        return self.docs

    def docs_after(self, draft: str, wrong: Sequence[Finding], members: Sequence[str]) -> Docs:
        """Return other docs: of the real names that a draft calls, and those that it has meant."""
        if not ((search := self._search) and self.docs.text):
            return self.docs
        code, shown = main_code(draft), {entry.name for entry in self._shown}
        names = (*(finding.name for finding in wrong if finding.kind != "syntax"), *members)
        invented = list(dict.fromkeys(re.split(r"[.(]", it.rstrip("=)"))[-1] for it in names))
        comments = re.findall(r"(?:#|//) (.*)", code)
        ranked = search.apis(code, [*invented, *comments])
        called = [api for api in ranked if api.leaf in _CALLED.findall(code)]
        meant = [api for name in invented[:2] for api in search.meant_by(name)[:1]]
        new = [api for api in (*meant, *ranked) if api.name not in shown]
        apis = list(dict.fromkeys([*new[:2], *called[:2], *new[2:], *ranked]))[:MAX_APIS]
        self.docs = self._fitted(chain(search.with_examples(apis), search.from_guides()))
        return self.docs

    def alternatives(self, finding: Finding) -> list[Entry]:
        return self._tutor.alternatives(finding, self._question) if self._tutor else []

    def choices(self, wrong: Finding, tried: Container[str]) -> dict[str, Entry]:
        """Return the real names that may do what a wrong one was meant to, each with its docs.

        Forced on a name that is merely real, a model writes nonsense that no check can see.
        """
        search, names = self._search, [name for name in wrong.choices if name not in tried]
        function, _, keyword = wrong.name.rstrip("=)").partition("(")
        owner, _, word = function.rpartition(".")
        if keyword:
            close = get_close_matches(keyword, names, MAX_CHOICES, LEAST_LIKENESS)
            return {name: api for api in self.alternatives(wrong)[:1] for name in close}
        found = search.meant_by(word) if search else self.alternatives(wrong)
        apis = {api.leaf: api for api in reversed(found)}
        close = get_close_matches(word, names, 2, LEAST_LIKENESS)
        ranked = dict.fromkeys([*close, *(api.leaf for api in found if api.leaf in names)])
        return {
            name: (search and search.named(f"{owner}.{name}")) or apis.get(name) or Entry(name)
            for name in list(ranked)[:MAX_CHOICES]
        }

    def called_in(self, line: str, error: str) -> list[Entry]:
        """Return the API that an error names, or else the last two that a line calls."""
        names = dict.fromkeys(_CALLED.findall(line))
        apis = [api for name in names if self._search and (api := self._search.named(name))]
        return [api for api in apis if api.leaf in re.findall(r"[\w$]+", error)][:1] or apis[-2:]

    def usage(self, apis: Sequence[Entry]) -> str:
        """Return a comment that shows how to call the APIs, with examples where there are any."""
        ready = self._search.with_examples(apis) if self._search else apis
        self._shown += ready
        code = "\n".join(filter(None, map(self._as_code, ready)))
        return self.comment(re.sub(r"(?m)^(?:#|//) |^(?:(?:from|import) .*)?\n", "", code))

    def best_example(self, code: str) -> Entry | None:
        """Return the library's own working example for the task, or for what the code calls."""
        search = self._search
        ready = search.with_examples(search.apis(code)[:MAX_APIS]) if search else []
        examples = ((entry, entry.example) for entry in ready if entry.example)
        whole = (entry for entry, example in examples if example.ran and not example.note)
        return next(whole, None)

    def comment(self, text: str, apis: Sequence[Entry] = ()) -> str:
        self._shown += apis
        return self._tutor.comment(text, apis, self._question) if self._tutor else ""

    def with_needed_imports(self, answer: str) -> str:
        tutor = self._tutor
        return tutor.with_needed_imports(answer, self._shown, self._question) if tutor else answer

    @cached_property
    def _search(self) -> "TaskSearch | None":
        return self._tutor.search(self._question) if self._tutor else None

    def _fitted(self, entries: Iterable[Entry]) -> Docs:
        """Take the first that fit. A name that an example calls needs no other."""
        assert self._tutor, "It has found the entries."
        parts: list[str] = []
        for entry in entries:
            part, text = self._as_code(entry), "\n\n".join(parts)
            names = set(_CALLED.findall(entry.example.code if entry.example else part))
            known = set(_CALLED.findall(text))
            adds_names = entry.leaf not in known if entry.kind == "api" else bool(names - known)
            if part and adds_names and len(text + part) <= MAX_LENGTH:
                parts.append(part)
                self._shown.append(entry)
        text = "\n\n".join(parts)
        return Docs(text, "".join(parts[:1]), self._tutor.imports_in(text, self._question))

    def _as_code(self, entry: Entry) -> str:
        """An API has its call and its summary in a comment. A guide is shown by its code alone."""
        assert self._tutor, "It has found the entry."
        is_short = entry.example and len(entry.example.code) <= MAX_EXAMPLE_LENGTH
        code = entry.example.code if entry.example and is_short else ""
        if entry.kind != "api":
            return code
        if not code:
            return self._tutor.comment("", [entry], self._question).rstrip()
        lines = [entry.brief_signature(MAX_WIDTH), one_line(entry.summary, MAX_WIDTH)]
        notes = (it for it in entry.excerpt.split("\n") if it.partition(":")[0] in entry.parameters)
        lines += (one_line(note, 2 * MAX_WIDTH) for note in notes)
        return self._tutor.comment("\n".join(filter(None, lines)), [], self._question) + code
