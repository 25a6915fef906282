"""Finds the files that use a moved package, and that no analyzer reads."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from agentcli.base.grammars import has_grammar
from agentcli.base.paths import relative_name
from agentcli.check.references import Reference
from agentcli.project.files.gate import Gate

SEARCHED_BYTES = 200_000  # of each file
_NEVER_RUN = frozenset(
    """
    .adoc .csv .diff .ipynb .json .jsonl .lock .log .map .markdown .md .patch .po .pyi .rst .snap
    .svg .tex .tsv .txt .xml
    """.split()
)


def unread_users(
    files: Iterable[Path], imports: Mapping[str, re.Pattern[str]], gate: Gate
) -> Iterator[Reference]:
    """`imports` has the pattern of each package's imports, by the package's name."""
    for file in files:
        # A file with a grammar is either checked, or in a language with other packages.
        if file.suffix.lower() not in _NEVER_RUN and not has_grammar(file):
            text, name = start_of(file, gate), relative_name(file, gate.folder)
            if used := [package for package, pattern in imports.items() if pattern.search(text)]:
                reason = f"It uses {', '.join(used)}, but such files cannot be read."
                yield Reference.failed(name, name, f"{reason} Check it by hand, then --exclude it.")


def start_of(file: Path, gate: Gate) -> str:
    """Return the start of a text file, or "" for any other."""
    with suppress(OSError):
        if gate.allows(file):
            with file.open("rb") as opened:
                if b"\0" not in (start := opened.read(1024)):
                    return (start + opened.read(SEARCHED_BYTES)).decode("utf-8-sig", "replace")
    return ""
