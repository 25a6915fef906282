"""Finds what a changelog or a migration guide says about a name that is gone."""

import re
from collections.abc import Iterator

from agentcli.apis.guides.passages import passages
from agentcli.apis.guides.roles import is_markdown
from agentcli.apis.markup.texts import blocks_of
from agentcli.apis.search.index import File, SearchIndex
from agentcli.base.text import one_line

MAX_LENGTH = 400
MAX_PARSED = 12  # passages
_REMOVAL = re.compile(
    r"\b(?:(?:remov|renam|replac|mov)(?:e|ed|es|al|als)|drop(?:ped)?|no longer)\b", re.IGNORECASE
)
_DEPRECATION = re.compile(r"deprecat", re.IGNORECASE)


def removal_of(name: str, guides: SearchIndex) -> str:
    """Return the library's words with their place, or "". A keyword is written `f(keyword=)`."""
    *_, owner, leaf = ["", "", *re.findall(r"[\w$]+", name)]
    mention = re.compile(rf"(?<![\w$]){re.escape(leaf)}(?![\w$])")
    # A plain word, such as `append`, must be written as code or after its owner.
    as_code = re.compile(rf"`[^` ]*{mention.pattern}|{re.escape(owner)}\.{mention.pattern}")
    files = [file for role in ("changelog", "migration") for file in guides.files_with(leaf, role)]
    found = [
        (bool(_REMOVAL.search(said)), owner.lower() in said.lower(), said, location)
        for said, location in _paragraphs_with(mention, files)
        if as_code.search(said) and not _is_of_another(said, owner, leaf)
        if _REMOVAL.search(said) or _DEPRECATION.search(said)
    ]
    *_, said, location = max(found, key=lambda each: each[:2], default=("", ""))
    return said and f'{location}: "{one_line(said, MAX_LENGTH)}"'


def _is_of_another(said: str, owner: str, leaf: str) -> bool:
    """Return whether the text names the member of some other class only."""
    owners = re.findall(rf"(?:(\w+)\.)?(?<![\w$]){re.escape(leaf)}(?![\w$])", said)
    return all(each[:1].isupper() and each != owner for each in owners)


def _paragraphs_with(mention: re.Pattern[str], files: list[File]) -> Iterator[tuple[str, str]]:
    """Yield each paragraph with its place. A heading such as "Removed" is put in front."""
    found = [
        (file, passage)
        for file in files
        for passage in passages(file.location, file.text)
        if mention.search(passage.text)
    ]
    found.sort(key=lambda each: not _REMOVAL.search(f"{each[1].headings} {each[1].text}"))
    for file, (headings, line, text) in found[:MAX_PARSED]:
        heading = "".join(f"{each}: " for each in headings[-1:] if _REMOVAL.search(each))
        for block in blocks_of(text, "markdown" if is_markdown(file.location) else "rst"):
            if not block.is_code and mention.search(block.text):
                yield heading + block.text.removeprefix("- "), f"{file.location}:{line}"
