"""Judges the model's edits together, once it has finished."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from agentcli.agent.tools.base import Context
from agentcli.base.grammars import has_grammar
from agentcli.check.edits import added_errors
from agentcli.check.findings import Finding, Span
from agentcli.project.code.outline import outline_of
from agentcli.project.code.sources import Sources
from agentcli.project.editing.drafts import Drafts

MAX_REMOVED_NAMES = 10
MAX_USES = 5  # that are reported for one of them


def errors_in_drafts(context: Context) -> list[Finding]:
    """Return the errors that the edits add, to their own files or to others."""
    drafts, checker = context.drafts, context.checker()
    drafted = [path.relative_to(drafts.root) for path in drafts.contents()]
    errors = []
    for edit in (edit for edit in drafts.edits if edit.is_text):
        old = (edit.origin or edit.before).text
        errors += added_errors(checker, edit.before.path, edit.name, old, edit.text, drafted)
    return errors or list(_uses_of_removed_names(drafts))


def _uses_of_removed_names(drafts: Drafts) -> Iterator[Finding]:
    """Find the other half of a rename: calls and imports of what is no longer defined anywhere."""
    sources, edits = Sources(drafts), [edit for edit in drafts.edits if has_grammar(edit.name)]
    kept = {each.name for edit in edits for each in outline_of(edit.name, edit.text)}
    removed = {
        definition.name: edit.before.path.stem
        for edit in edits
        for definition in outline_of(edit.name, edit.before.text)
        if not definition.owner and definition.kind != "value" and definition.name not in kept
    }
    for name, module in list(removed.items())[:MAX_REMOVED_NAMES]:
        uses = () if sources.defining(name) else sources.using(name)
        for path, line in islice(_uses_from(module, name, uses), MAX_USES):
            message = f"{name} is no longer defined, but is still used here."
            yield Finding(
                drafts.name_of(path),
                Span(line, 0, line, 0),
                name,
                "undefined-name",
                "error",
                message,
            )


def _uses_from(
    module: str, name: str, uses: Iterable[tuple[Path, list[str]]]
) -> Iterator[tuple[Path, int]]:
    """A file that imports the name from another module means another thing by it."""
    word, home = re.escape(name), re.escape(module)
    is_import = re.compile(rf"\b(?:import|use|require)\b.*\b{word}\b|\b{word}\b.*\brequire\(")
    is_call = re.compile(rf"^[^#\"'/]*(?:(?<![\w.])|\b{home}\.){word}\(")
    for path, lines in uses:
        imports = [line for line in lines if is_import.search(line)]
        if all(re.search(rf"\b{home}\b", line) for line in imports):
            numbered = enumerate(lines, 1)
            yield from (
                (path, at) for at, line in numbered if line in imports or is_call.search(line)
            )
