"""Finds the examples for an entry: in its own text, or else in the guides and tests."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

from agentcli.apis.entry import Entry
from agentcli.apis.examples.cutting import Draft, Earlier, cut, lines_in
from agentcli.apis.examples.dialect import Dialect, Statement
from agentcli.apis.guides.guides import Guides
from agentcli.apis.markup.block import Block
from agentcli.apis.search.terms import Terms

USUAL_LINES = 12
MAX_LINES = 40
MAX_USES = 60  # that are weighed for one name
MAX_BORROWED = 4
MAX_EARLIER = 4  # passages that are parsed to find one name
_START = r"(?<![\w$])"
_PLACEHOLDER_FOLDER = re.compile(r"""(?<=['"])/?path/to/(?=\w)""")
Group = tuple[str, list[Statement]]  # a block of code, and the sentence that leads to it


class Book:
    def __init__(
        self, dialect: Dialect, guides: Guides, read: Callable[[Entry], list[Block]]
    ) -> None:
        self._dialect = dialect
        self._guides = guides
        self._read = read

    def own_drafts(self, entry: Entry, terms: Terms, name: str = "") -> Iterator[Draft]:
        """Yield drafts from the entry's text, the most fitting first. Each uses `name`."""
        set_up, groups = self._groups(entry)
        flat = [each for _, statements in groups for each in statements]
        for anchor, shown in islice(_selections(groups, terms, name), 2):
            before = flat[: next(n for n, each in enumerate(flat) if each is shown[0])]
            imports = [each for each in flat[len(before) :] if each.is_import]
            near = [[*before, *imports], set_up]
            draft = cut(
                _with_result(shown),
                self._earlier(entry, near, "\n".join(each.text for each in flat)),
            )
            unbound = frozenset(it for it in draft.unbound if not self._dialect.is_built_in(it))
            if draft.length <= MAX_LINES:
                is_test = self._guides.is_test(entry)
                yield Draft(draft.set_up, draft.shown, unbound, entry.location, is_test, anchor)

    def borrowed_drafts(self, entry: Entry, terms: Terms) -> Iterator[Draft]:
        """Yield drafts that use the entry's name, from the guides, examples and tests."""
        *_, owner, name = f".{entry.name}".split(".")
        is_method = owner[:1].isupper()
        call = re.compile(rf"{'[.]' if is_method else _START}{re.escape(name)}\(")
        uses = [each for each in self._guides.index.using(name, MAX_USES) if call.search(each.text)]
        # Another class may have a method of the same name.
        if is_method and not re.search(r"[a-z][A-Z_]", name):
            uses = [each for each in uses if owner.lower() in f"{each.name} {each.text}".lower()]
        uses.sort(key=lambda each: _length_cost(each) - terms.share_in(f"{each.name} {each.text}"))
        for use in uses[:MAX_BORROWED]:
            drafts = islice(self.own_drafts(use, terms, name), 1)
            yield from (each for each in drafts if is_method or _is_imported(entry.name, each))

    def later_drafts(self, entry: Entry, terms: Terms) -> Iterator[Draft]:
        """Yield drafts from what follows a passage. An introduction has its example further on."""
        passages = sorted(self._guides.after(entry), key=lambda it: -terms.share_in(it.text))
        drafts = (draft for it in passages for draft in islice(self.own_drafts(it, terms), 1))
        yield from sorted(drafts, key=lambda draft: bool(draft.unbound))

    def is_own_code(self, block: Block) -> bool:
        return self._statements(block) is not None

    def _groups(self, entry: Entry) -> tuple[list[Statement], list[Group]]:
        if self._guides.is_test(entry):
            set_up, test = self._dialect.test_statements(entry.text, self._guides.whole(entry))
            return set_up, [("", test)]
        blocks = self._read(entry)
        parsed = zip([Block(""), *blocks], map(self._statements, blocks), strict=False)
        return [], [(lead.text * (not lead.is_code), code) for lead, code in parsed if code]

    def _statements(self, block: Block) -> list[Statement] | None:
        is_possible = block.language in self._dialect.labels or block.language == ""
        code = _PLACEHOLDER_FOLDER.sub("", block.text)
        return self._dialect.statements(code) if is_possible else None

    def _earlier(self, entry: Entry, near: list[list[Statement]], code: str) -> Earlier:
        return partial(self._blocks_binding, entry, near, code)

    def _blocks_binding(
        self, entry: Entry, near: list[list[Statement]], code: str, name: str
    ) -> Iterator[Sequence[Statement]]:
        """Yield ever more distant places that may bind a name, and read each only if need be."""
        yield from near
        if self._dialect.is_built_in(name):
            return
        word = rf"(?<![\w$.]){re.escape(name)}(?![\w$])"
        binding = re.compile(rf"{word}(?::.*)? = |\b(?:def|class|function|import|as)\b.*{word}")
        earlier = (each for each in self._guides.before(entry) if binding.search(each.text))
        for passage in islice(earlier, MAX_EARLIER):
            yield from (statements for _, statements in reversed(self._groups(passage)[1]))
        near_name = entry.name if entry.kind == "api" else ""
        for line in self._dialect.imports_of(name, code, near_name, self._usual_imports(word)):
            yield self._dialect.statements(line) or []

    def _usual_imports(self, word: str) -> Iterator[str]:
        yield from filter(re.compile(word).search, self._guides.usual_imports)


def _with_result(shown: list[Statement]) -> list[Statement]:
    """Where the last line only assigns the result, add one that shows it."""
    name = re.match(r"(?:const |let |var )?([\w$]+) = .*\(", shown[-1].text)
    return (
        [*shown, Statement(name[1], needs=frozenset([name[1]]), is_expression=True)]
        if name
        else shown
    )


def _length_cost(use: Entry) -> float:
    """A guide shows a name in its usual use, and a long test in some rare one."""
    return 0.2 + len(use.text) / 2000 if use.kind == "example" else 0


def _is_imported(function: str, draft: Draft) -> bool:
    """Return whether a draft calls the function, and not a namesake."""
    root, name = function.partition(".")[0], function.rpartition(".")[2]
    imports = (each for each in draft.set_up if each.is_import and root in each.text)
    imported = {it for each in imports for it in each.binds}
    code = "\n".join(each.text for each in draft.shown)
    starts = re.findall(rf"(?<![\w$.])(?=([\w$]+))(?:[\w$]+\.)*{re.escape(name)}\(", code)
    return not imported.isdisjoint(starts)


def _selections(
    groups: list[Group], terms: Terms, name: str
) -> Iterator[tuple[Statement | None, list[Statement]]]:
    """Yield each block's use of the name, if any, and what to show. The best block comes first."""
    bodies = [[each for each in statements if not each.is_import] for _, statements in groups]
    uses = re.compile(rf"{_START}(?<!def ){re.escape(name)}(?![\w$])" if name else "")
    scored = []
    for position, ((lead, _), body) in enumerate(zip(groups, bodies, strict=True)):
        if fitting := [each for each in body if uses.search(each.text)]:
            anchor = max(fitting, key=lambda each: terms.share_in(each.text))
            code = "\n".join(each.text for each in body)
            score = terms.share_in(code) + terms.share_in(f"{lead} {code}")
            scored.append((-score, position, anchor))
    for _, position, anchor in sorted(scored, key=lambda each: each[:2]):
        yield anchor if name else None, _around(anchor, bodies[position], bodies[position + 1 :])


def _around(
    anchor: Statement, body: list[Statement], later: list[list[Statement]]
) -> list[Statement]:
    """A whole block teaches best. A short one is followed by the next, which often uses it."""
    if lines_in(body) > 2 * USUAL_LINES:
        start = next(n for n, each in enumerate(body) if each is anchor)
        body, later = [anchor], [[each] for each in body[start + 1 :]]
    shown = list(body)
    for block in later:
        if lines_in([*shown, *block]) > USUAL_LINES:
            break
        shown += block
    return shown
