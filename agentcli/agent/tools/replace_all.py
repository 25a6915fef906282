"""The `replace_all` tool: replaces every occurrence of a name or a text, in many files at once."""

import re
from contextlib import suppress
from pathlib import Path

from agentcli.agent.tools.base import Context, Result, Tool
from agentcli.base.errors import UsageError
from agentcli.base.messages import Parameter, ToolSpec
from agentcli.base.text import listed, plural
from agentcli.project.editing.slips import require_whole

_HISTORY = re.compile(r"(?:^|/)(?:change(?:s|log)|history|news)\b[^/]*$|\.lock$", re.IGNORECASE)


def _run(context: Context, old: str, new: str, path: str = "") -> Result:
    from agentcli.project.files.search import files_under

    drafts, count = context.drafts, 0
    changes: dict[Path, str] = {}
    start, end = (r"(?<!\w)" * old[0].isidentifier(), r"(?!\w)" * f"_{old[-1]}".isidentifier())
    pattern = re.compile(start + re.escape(old) + end)
    for file in files_under(drafts, path):
        name = drafts.name_of(file)
        if old in drafts.text_or_empty(str(file)) and (name == path or not _HISTORY.search(name)):
            with suppress(UsageError):  # It may not be written.
                text, found = pattern.subn(
                    lambda _: new, drafts.read(target := drafts.writable(name))
                )
                changes |= {target: text} if found else {}
                count += found
    if not changes or old == new:
        raise UsageError("That changes nothing.", "Search for the exact text first.")
    for target, text in changes.items():
        require_whole(target.name, drafts.read(target), text)
    drafts.put(changes)
    names = listed(list(map(drafts.name_of, changes)), 10)
    return Result(f"Replaced {plural(count, 'occurrence')} in {names}.")


TOOL = Tool(
    ToolSpec(
        "replace_all",
        "Rename: replace the whole word or text old with new, in all files.",
        (
            Parameter("old"),
            Parameter("new", may_be_empty=True),
            Parameter("path", "A folder, file or glob", required=False, is_advanced=True),
        ),
    ),
    _run,
    lambda context: context.may_edit,
    changes_state=True,
)
