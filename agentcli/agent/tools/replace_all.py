"""The `replace_all` tool: replaces every occurrence of a name or a text, in the named files."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from agentcli.agent.tools.base import Context, Result, Tool
from agentcli.agent.tools.spellings import PLACE_IN_FILE
from agentcli.base.errors import UsageError
from agentcli.base.messages import Parameter, ToolSpec
from agentcli.base.text import listed, plural
from agentcli.project.editing.drafts import Drafts
from agentcli.project.editing.indentation import margin_of
from agentcli.project.editing.matching import whole_words
from agentcli.project.editing.slips import require_whole
from agentcli.project.files.gate import real_path

MAX_NAMES = 20
# These tell of the past, or are written by a program. They change only if named one by one.
_RECORDS = re.compile(
    r"(?:change(?:s|log)|history|news)(?:\.(?:md|rst|txt|adoc))?|.*[.-]lock(?:\.json|\.yaml)?",
    re.IGNORECASE,
)


def _run(context: Context, old: str, new: str, path: str = "") -> Result:
    drafts = context.drafts
    pattern = re.compile(whole_words(old))

    everywhere, named = holders_of(old, drafts), holders_of(old, drafts, _named_files(drafts, path))
    if not named or old == new:
        cause = "That changes nothing." if path else "Name the files to change, as `path`."
        where = f"It is in {listed(everywhere, MAX_NAMES)}." if everywhere else "No file has it."
        raise UsageError(cause, where)
    texts, count = {}, 0
    is_reindented = margin_of(old) != margin_of(new) and bool(new.strip())
    for name in named:
        before = drafts.read(target := drafts.writable(str(drafts.root / name)))
        if is_reindented and re.search(rf"^[ \t]+{pattern.pattern}", before, re.MULTILINE):
            raise UsageError(f"That would add to the indentation in {name}.", "Use edit_file.")
        texts[target], found = pattern.subn(lambda _: new, before)
        require_whole(name, before, texts[target])
        count += found
    drafts.put(texts)
    rest = [name for name in everywhere if name not in named]
    left = f" It is still in {listed(rest, MAX_NAMES)}." if rest else ""
    return Result(f"Replaced {plural(count, 'occurrence')} in {listed(named, MAX_NAMES)}.{left}")


def holders_of(text: str, drafts: Drafts, files: Iterable[Path] | None = None) -> list[str]:
    """Return the names of the files that hold the whole word or text, by default of the project."""
    holds = re.compile(whole_words(text)).search
    files = _files_in(drafts, "") if files is None else files
    having = (file for file in files if holds(drafts.text_or_empty(str(file))))
    return list(dict.fromkeys(drafts.name_of(real_path(file)) for file in having))


def _named_files(drafts: Drafts, path: str) -> Iterator[Path]:
    is_one_name = "*" not in path and "," in path and drafts.exists(drafts.resolve(path))
    for place in [path] if is_one_name else filter(None, map(str.strip, path.split(","))):
        place = PLACE_IN_FILE.sub("", place)
        file = None if "*" in place else drafts.resolve(place)
        is_file = file and drafts.exists(file) and not file.is_dir()
        yield from [file] if file and is_file else _files_in(drafts, place)


def _files_in(drafts: Drafts, place: str) -> Iterator[Path]:
    from agentcli.project.files.search import files_under

    return (file for file in files_under(drafts, place) if not _RECORDS.fullmatch(file.name))


TOOL = Tool(
    ToolSpec(
        "replace_all",
        "Replace the whole word or text old with new all through the named files, as for a rename.",
        (
            Parameter("old"),
            Parameter("new", may_be_empty=True),
            Parameter(
                "path", "Files or folders, with commas between, or . for all", required=False
            ),
        ),
    ),
    _run,
    lambda context: context.may_edit,
    edits=True,
)
