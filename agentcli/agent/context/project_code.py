"""Chooses the project's own code that a question needs, so that the model need not search."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path, PurePosixPath

from agentcli.agent.tokens import count_tokens
from agentcli.apis.search.words import question_words, stems_with_synonyms
from agentcli.base.errors import UsageError
from agentcli.base.markdown import MAX_READ, prose_of
from agentcli.base.messages import Attachment
from agentcli.project.code.outline import Definition
from agentcli.project.code.sources import Place, Sources, Term
from agentcli.project.files.access import ProjectFiles

MIN_TOKENS, MAX_TOKENS = 500, 8000  # Between them, a sixth of the window.
MAX_NAMES = 6
MAX_NAMESAKES = 3
MAX_FRAMES = 3
MAX_TERMS = 12
LINES_AROUND = 4
TOKENS_PER_MATCH = 220
LEADING_MATCHES = 5
CLEAR_COVERAGE, LIKELY_COVERAGE = 0.85, 0.4
_CODE_NAME = re.compile(
    r"`([A-Za-z_$][\w.]*)(?:\(.{0,80}\))?`"
    r"|(?<![\w./-])([A-Za-z_][\w.]*)(?=\()"
    r"|(?<![\w./-])((?=[\w.]*(?:_|[a-z][A-Z]|[A-Z]\w*\.[a-z]))[A-Za-z_][\w.]*\w)(?![\w/])",
    re.ASCII,
)
_FRAME = re.compile(
    r"""File "(.{1,300}?)", line (\d{1,9})|([\w@./\\-]{1,300}\.\w{1,4}):(\d{1,9})"""
)
_SAYS_NOTHING = frozenset(
    """
    where handled handle handles happen happens done implemented defined located code codebase
    function method class file module part project repo repository here our there gets get show
    """.split()
)


class Matches:
    """Code that is read only if it is shown, since hiding its secrets takes time."""

    def __init__(self, unread: Iterator[Attachment] | None = None) -> None:
        self._unread = unread

    def __bool__(self) -> bool:
        return self._unread is not None

    def __iter__(self) -> Iterator[Attachment]:
        return iter(self._read)

    @cached_property
    def _read(self) -> list[Attachment]:
        return list(self._unread or ())


class ProjectCode:
    """Each method spends from one budget of tokens, so the most telling should be called first."""

    def __init__(self, files: ProjectFiles, window: int) -> None:
        self.has_clear_match = False
        self._files = files
        self._sources = Sources(files)
        self._tokens_left = min(max(window // 6, MIN_TOKENS), MAX_TOKENS)
        self._shown: list[tuple[Path, range]] = []

    def pointed_at(self, output: str) -> Iterator[Attachment]:
        """Yield the code at the last places that a traceback names."""
        frames = _FRAME.findall(output[-10 * MAX_READ :])[::-1][:100]
        places = ((self._find(a or b), int(m or n)) for a, m, b, n in frames)
        for path, line in [(path, line) for path, line in dict.fromkeys(places) if path][
            :MAX_FRAMES
        ]:
            around = (
                each for each in self._sources.outline(path) if each.first <= line <= each.last
            )
            near = Definition(
                "", "", "value", max(line - LINES_AROUND, 1), line, line + LINES_AROUND
            )
            function = next((each for each in around if each.kind == "function"), near)
            fits = function.last - function.first < self._tokens_left // 40
            yield from self._take(Place(path, function if fits else near), self._tokens_left)

    def defines(self, name: str) -> bool:
        return bool(self._sources.defining(name))

    def named(self, question: str, skip: Sequence[str]) -> Iterator[Attachment]:
        """Yield the definitions of the names that a question writes as code."""
        names = [name for name in code_names(question) if name not in skip][:MAX_NAMES]
        found = [
            places for name in names if len(places := self._sources.defining(name)) <= MAX_NAMESAKES
        ]
        places = [it for place in chain(*found) for it in self._narrowed(place, question)]
        for index, place in enumerate(places):
            yield from self._take(place, self._tokens_left // min(len(places) - index, 2))

    def named_classes(self, question: str) -> Iterator[Attachment]:
        """Yield the classes that a question names by one plain word, such as `Resize`."""
        words = list(dict.fromkeys(re.findall(r"\b[A-Z][A-Za-z\d]+\b", prose_of(question))))
        for word in words[:MAX_NAMES]:
            places = self._sources.defining(word)
            if len(places) == 1 and places[0].definition.kind == "class":
                for place in self._narrowed(places[0], question):
                    yield from self._take(place, self._tokens_left)

    def matching(self, question: str, is_for_edit: bool, may_guess: bool) -> Matches:
        """Return the definitions that best fit a question's words.

        One of the best must have a word in its name, and one nearly all words. A guess needs less.
        """
        prose = prose_of(question)
        if self._sources.is_empty or not (terms := _terms(prose)):
            return Matches()
        places = self._sources.matching(terms)
        best, words = places[:LEADING_MATCHES], set(re.findall(r"\w+", prose, re.ASCII))
        # A function may be named without looking like code.
        named = [place for place in places[:3] if place.definition.name in words and is_for_edit]
        is_named = any(it.has_word_in_name for it in best)
        coverage = max((it.coverage for it in best), default=0)
        is_clear = is_named and coverage >= CLEAR_COVERAGE
        fits = is_clear or (may_guess and (is_named or coverage >= LIKELY_COVERAGE))
        self.has_clear_match = is_clear and best[0].coverage >= CLEAR_COVERAGE
        chosen = named or (places[: 3 if is_for_edit else None] if fits else [])
        return Matches(self._take_best(chosen, terms, is_for_edit) if chosen else None)

    def imports(self, library: str) -> bool:
        return self._sources.has_import(library)

    def _narrowed(self, place: Place, question: str) -> list[Place]:
        """Of a class, return the methods that the question calls, as in `Cart().total()`."""
        called, name = set(re.findall(r"\.(\w+)\(", prose_of(question))), place.definition.name
        outline = self._sources.outline(place.path) if called else ()
        methods = [it for it in outline if it.owner == name and it.name in called]
        return [Place(place.path, it) for it in methods] or [place]

    def _take_best(
        self, places: Sequence[Place], terms: Sequence[Term], is_for_edit: bool
    ) -> Iterator[Attachment]:
        for rank, place in enumerate(places):
            # What is to be rewritten must be whole.
            share = self._tokens_left if is_for_edit and rank < 2 else self._tokens_left // 6
            yield from self._take(place, max(share, TOKENS_PER_MATCH), terms)

    def _take(self, place: Place, tokens: int, terms: Sequence[Term] = ()) -> Iterator[Attachment]:
        """Yield a definition, shortened to `tokens`, unless it is shown or nothing is left."""
        path, definition = place.path, place.definition
        is_shown = any(path == other and definition.line in lines for other, lines in self._shown)
        if is_shown or self._tokens_left < TOKENS_PER_MATCH // 2:
            return
        with suppress(UsageError):
            real = self._files.resolve(str(path))
            lines = self._files.hide(real, self._files.glance(real)).split("\n")
            whole = lines[definition.first - 1 : definition.last]
            start = definition.line - definition.first
            kept = _shortened(whole, start, min(tokens, self._tokens_left), terms)
            name = f"{self._files.name_of(path)}:{definition.line} {definition.title}".rstrip()
            self._tokens_left -= count_tokens(name + (text := "\n".join(kept))) + 5
            last = definition.last if kept == whole else definition.line
            self._shown.append((path, range(definition.first, last + 1)))
            yield from [Attachment(name, text, str(path.resolve()))] if text.strip() else ()

    def _find(self, name: str) -> Path | None:
        """Find a traceback's file, which may have run from another folder or on another machine."""
        parts = PurePosixPath(name.replace("\\", "/")).parts
        if any(part.endswith("-packages") or part == "node_modules" for part in parts):
            return None
        for start in range(max(len(parts) - 1, 1)):
            with suppress(UsageError, OSError):
                if (path := self._files.resolve(str(PurePosixPath(*parts[start:])))).is_file():
                    return path
        return None


def code_names(question: str) -> list[str]:
    """Return the names that a question's prose writes as code."""
    return list(dict.fromkeys(map("".join, _CODE_NAME.findall(prose_of(question)))))


def _terms(prose: str) -> Sequence[Term]:
    words = [word for word in question_words(prose.replace("`", "")) if word not in _SAYS_NOTHING]
    numbers = [[number] for number in re.findall(r"\b\d{3,6}\b", prose)[:2]]
    # The stem of "proxy" is "proxi", and these are searched for as parts of words.
    groups = stems_with_synonyms(words[:MAX_TERMS])
    return [
        [stem.removesuffix("i") if stem[4:] else stem for stem in group] for group in groups
    ] + numbers


def _shortened(lines: list[str], start: int, tokens: int, terms: Sequence[Term]) -> list[str]:
    """Keep the line with the name, then those with the question's words, then the first."""
    if count_tokens("\n".join(lines)) <= tokens:
        return lines

    def priority(index: int) -> tuple[int, int]:
        hits = sum(term[0] in lines[index].lower() for term in terms)
        is_member = not terms and re.match(r"\s{1,4}(?:async )?(?:def|fn|pub fn) ", lines[index])
        return -(99 if index == start else hits + bool(is_member)), abs(index - start)

    chosen: set[int] = set()
    for index in sorted(range(len(lines)), key=priority):
        if (tokens := tokens - count_tokens(lines[index][:200]) - 2) < 0 and chosen:
            break
        chosen |= {index} if lines[index].strip() else set()
    kept = []
    for index, line in enumerate(lines):
        if index in chosen:
            kept.append(line[:200])
        elif line.strip() and kept and kept[-1] != "…":
            kept.append("…")
    return kept
