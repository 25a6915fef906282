"""All the documentation of one release, and how an entry of it is made ready to be shown."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain

from agentcli.apis.entry import Entry, Example
from agentcli.apis.examples.book import MAX_LINES, Book
from agentcli.apis.examples.cutting import Draft
from agentcli.apis.examples.dialect import Dialect
from agentcli.apis.examples.proof import proved
from agentcli.apis.guides.guides import Guides
from agentcli.apis.guides.roles import is_markdown
from agentcli.apis.markup.block import Block
from agentcli.apis.markup.texts import Markup, as_text, blocks_of
from agentcli.apis.search.excerpts import excerpt
from agentcli.apis.search.index import SearchIndex
from agentcli.apis.search.terms import Terms
from agentcli.apis.signatures import parameter_names
from agentcli.base.threads import in_parallel

MAX_ROUNDS = 3  # of drafts that are tried for one entry
AT_ONCE = 4
MAX_PARAMETERS = 3
# A block with one of these labels is a program's output, unless it starts as code or settings do.
_OUTPUT = ("", "text", "txt", "none", "output", "console", "pytb", "pytest")
_WRITTEN = re.compile(
    r"""\$ (?!pip |npm )|[@<]|\{[{%]|def |class |\[[\w.:-]+\]\n|[\w."'-]+(?: ?= ?|\()"""
)


@dataclass(eq=False)
class Manual:
    api: Callable[[], SearchIndex]
    guides: Guides
    dialect: Dialect
    comments: Markup  # in which its code is documented

    @cached_property
    def book(self) -> Book:
        return Book(self.dialect, self.guides, self.read)

    def read(self, entry: Entry) -> list[Block]:
        if entry.kind == "example":
            return [Block(entry.text, "")]
        is_page = entry.kind in ("guide", "readme")
        page: Markup = "markdown" if is_markdown(entry.location.rpartition(":")[0]) else "rst"
        return blocks_of(entry.text, page if is_page else self.comments)

    def drafts(self, entry: Entry, terms: Terms) -> Iterator[Draft]:
        if entry.deprecated or entry.kind in ("absent", "guess"):
            return iter(())
        if entry.kind != "api":
            has_code = any(block.is_code for block in self.read(entry))
            return (self.book.own_drafts if has_code else self.book.later_drafts)(entry, terms)
        name = entry.name.rpartition(".")[2] if entry.signature else ""
        own = self.book.own_drafts(entry, terms, name)
        return chain(own, self.book.borrowed_drafts(entry, terms) if name else ())

    def finished(
        self, entry: Entry, terms: Terms, example: Example | None, has_failed: bool
    ) -> Entry:
        """If its own code has failed, the text does not show that code either."""
        if entry.kind == "absent":
            from agentcli.apis.guides.changelog import removal_of

            words = removal_of(entry.name, self.guides.index)
            return replace(entry, text="\n\n".join(filter(None, [entry.text, words])))
        blocks = self.read(entry)
        others = [each for each in blocks if each.is_code and not self.book.is_own_code(each)]
        if has_failed:
            blocks = [each for each in blocks if not each.is_code or each in others]
        return without_markup(entry, blocks, terms, example or as_written(others, entry, terms))


def presented(found: Sequence[tuple[Entry, Manual]], terms: Terms) -> list[Entry]:
    """Give each entry its example, its excerpt and its plain text.

    The runs of one round go side by side.
    """
    drafts = {n: manual.drafts(entry, terms) for n, (entry, manual) in enumerate(found)}
    examples: dict[int, Example] = {}
    failed: set[int] = set()
    for _ in range(MAX_ROUNDS):
        waiting = {n: draft for n in drafts if (draft := next(drafts[n], None))}
        runs = [partial(proved, draft, found[n][1].dialect) for n, draft in waiting.items()]
        for n, example in zip(waiting, in_parallel(runs, AT_ONCE), strict=True):
            if not example:
                failed |= {n} if waiting[n].location == found[n][0].location else set()
                continue
            examples[n] = max(examples.get(n, example), example, key=_proof)
            # The entry's own example fits best. Another's is worth more if it has run.
            if (
                not example.note
                or found[n][0].kind != "api"
                or example.location == found[n][0].location
            ):
                del drafts[n]
    return [
        manual.finished(entry, terms, examples.get(n), n in failed)
        for n, (entry, manual) in enumerate(found)
    ]


def gaps_of(
    manuals: Sequence[Manual], results: Sequence[Entry], meant: Sequence[Manual]
) -> list[str]:
    """Say what is missing, for the libraries that were named or that have answered."""
    answering = {entry.package for entry in results[:1]}
    gaps = (it.guides.gap for it in manuals if it in meant or it.guides.package in answering)
    return list(filter(None, gaps))


def _proof(example: Example) -> tuple[bool, bool]:
    return example.ran, not example.note


def without_markup(
    entry: Entry, blocks: Sequence[Block], terms: Terms, example: Example | None
) -> Entry:
    text = entry.text if entry.kind == "example" else as_text(blocks)
    sentences = "\n".join(excerpt(blocks, terms))
    shares = {name: terms.share_in(name) for name in parameter_names(entry.signature)}
    named = (name for name in shares if shares[name] or re.search(rf"(?m)^`?{name}\b", sentences))
    wanted = sorted(named, key=lambda name: -shares[name])[:MAX_PARAMETERS]
    return replace(entry, text=text, excerpt=sentences, example=example, parameters=tuple(wanted))


def as_written(blocks: Sequence[Block], entry: Entry, terms: Terms) -> Example | None:
    """Return the best of some blocks that we cannot run, such as settings or a fragment."""
    code = (each for each in blocks if each.is_code and each.text.count("\n") < MAX_LINES // 2)
    short = [it.text for it in code if it.language not in _OUTPUT or _WRITTEN.match(it.text)]
    best = max(short, key=terms.share_in, default="")
    return Example(best, False, "it is no whole program", entry.location) if best else None
