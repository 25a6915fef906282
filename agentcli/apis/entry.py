"""One piece of documentation, and its shorter forms."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from msgspec import Struct

from agentcli.apis.markup.inline import plain
from agentcli.apis.signatures import shortened
from agentcli.base.messages import Source
from agentcli.base.text import listed, one_line

MAX_SEARCHED_PACKAGES = 20  # for a query that names none
_NOT_PROSE = re.compile(
    r"\s*(?:!!!|\.\. |>>>|```|[\w.]+\(.*\)\s*(?:-+>.*)?$|[\w.]+\([^)]*,$|[=-]{3})"
)
_CODE = re.compile(r"```|>>> |::\n|code(?:-block)?::|@example|\n\n    ")


@dataclass(frozen=True)
class Example:
    """A few lines that show a library in use."""

    code: str
    ran: bool = False  # It has run on the installed version, and its comments are real results.
    note: str = ""  # why it has not, or which part has not
    location: str = ""


@dataclass(frozen=True)
class Entry:
    """The documentation of one name, or one passage of a guide or a web page."""

    name: str
    package: str = ""
    version: str = ""
    signature: str = ""  # a line for each overload
    text: str = ""
    location: str = ""
    kind: str = "api"  # or `guide`, `readme`, `example`, `web`, `guess`, or `absent` for a name
    deprecated: str = ""
    replacement: str = ""  # for an absent name, if the library itself names one
    excerpt: str = ""  # the sentences of the text that bear on the query, a paragraph to a line
    example: Example | None = None
    parameters: tuple[str, ...] = ()  # those that bear on the query

    @property
    def leaf(self) -> str:
        """The last part of its name."""
        return self.name.rpartition(".")[2]

    @property
    def origin(self) -> str:
        return f"{self.package} {self.version}".strip()

    @property
    def title(self) -> str:
        """Return how it is cited."""
        return f"{self.origin}{' lacks' if self.kind == 'absent' else ':'} {self.name}"

    @property
    def summary(self) -> str:
        return summary_of(self.text)

    @property
    def has_code(self) -> bool:
        """Guess it without parsing the text."""
        return self.kind == "example" or bool(_CODE.search(self.text))

    @property
    def source(self) -> Source:
        return Source(self.title, self.location)

    def brief_signature(self, width: int = 200) -> str:
        """Return the first overload on one line. A long one keeps the parameters that matter."""
        first = self.signature.partition("\n")[0]
        return one_line(shortened(first, width, self.parameters), width)

    def in_words(self) -> str:
        """Return a short form of the entry for a model's prompt, where every token counts."""
        if self.kind == "absent":
            return one_line(self.text, 600)
        guess = " (a guess)" if self.kind == "guess" else ""
        example = f"```\n{self.example.code}\n```" if self.example else ""
        warning = self.deprecated and f"Deprecated: {one_line(plain(self.deprecated), 160)}"
        head = f"{self.brief_signature() or self.name}{guess}"
        return "\n".join(
            filter(None, [example, head, warning, one_line(self.excerpt or self.summary, 400)])
        )


class Docs(Struct):
    """What a query found."""

    entries: list[Entry]
    is_exact: bool = False  # The first entry is about exactly the name that was asked for.
    is_match: bool = True  # False if there is nothing, or only guesses
    is_certain: bool = True  # False if the name may still exist at run time
    is_settled: bool = False  # The query names its library, so no other place is worth a search.
    searched: list[str] = []
    gaps: list[str] = []  # what could not be looked at
    environment: str = ""  # where the packages are installed
    uninstalled: str = ""  # a library that the query names

    @property
    def why_empty(self) -> str:
        missing = f"{self.uninstalled} is not installed." if self.uninstalled else ""
        if missing and not self.searched:
            return missing
        places = listed(self.searched, 4) or "what is installed"
        return (
            f"Nothing relevant in {places}. {missing or 'Other words, in English, may find more.'}"
        )


def distinct(entries: Iterable[Entry], count: int) -> list[Entry]:
    """Return the first `count` entries, skipping those that are one object under another path."""
    seen: dict[tuple[str, str], Entry] = {}

    def is_first(entry: Entry) -> bool:
        key = entry.name.rpartition(".")[2], entry.text or entry.location
        return seen.setdefault(key, entry) is entry

    return list(islice(filter(is_first, entries), count))


def summary_of(text: str) -> str:
    """Return the first paragraph of prose in a docstring, on one line."""
    for paragraph in text[:2000].split("\n\n"):
        lines = [] if paragraph.lstrip().startswith(("!!!", "..")) else paragraph.split("\n")
        if prose := " ".join(line for line in lines if not _NOT_PROSE.match(line)).strip():
            return one_line(plain(prose), 240)
    return ""
