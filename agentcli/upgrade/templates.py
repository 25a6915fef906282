"""Finds the tags and filters in templates that a moved package no longer has."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path

from agentcli.apis.moves import Move
from agentcli.base.paths import relative_name
from agentcli.check.findings import Finding
from agentcli.check.references import Reference
from agentcli.check.spans import Span
from agentcli.project.files.gate import Gate
from agentcli.upgrade.unread import start_of

_SUFFIXES = (".html", ".htm", ".xml", ".txt", ".j2", ".jinja", ".jinja2")
_MARKUP = re.compile(r"\{[{%][^{}]{1,500}\}")
_WORD = re.compile(r"(?:\{%-?|\|) *(\w+)")


def lost_in_templates(
    files: Iterable[Path],
    moves: Sequence[Move],
    lost_among: Callable[[Move, Collection[str]], set[str]],
    gate: Gate,
) -> Iterator[Reference]:
    uses = [
        (relative_name(file, gate.folder), number, word)
        for file in files
        if file.suffix.lower() in _SUFFIXES
        for number, line in enumerate(start_of(file, gate).split("\n"), 1)
        for markup in _MARKUP.findall(line)
        for word in _WORD.findall(markup)
    ]
    for move in moves if uses else ():
        lost = lost_among(move, {word for *_, word in uses})
        for path, line, word in (use for use in uses if use[2] in lost):
            message = f"{word} was in {move.name} {move.old}, but {move.new} lacks it."
            finding = Finding(
                path, Span(line, 0, line, 0), word, "missing-name", "warning", message
            )
            yield Reference.of(finding, f"{move.name} {move.new}")
