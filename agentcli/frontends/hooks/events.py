"""Finds the shell script or the edited files in an event. It must load quickly."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from agentcli.frontends.hooks.hosts import Host, Json
from agentcli.registries.commands.installers import INSTALLERS

_PATCHED_FILE = re.compile(
    r"^\*\*\* (Add|Update|Delete) File: (.*)\n(?:\*\*\* Move to: (.*)\n)?", re.MULTILINE
)


@dataclass(frozen=True)
class Edit:
    """A file that has been written."""

    path: str
    original: str | None = None
    replacements: tuple[tuple[str, str], ...] = ()  # each old text, with its new one
    cell: tuple[str, str] | None = None  # the old and the new source of a notebook's cell

    def text_before(self, text: str) -> str:
        """Return "" if it is not known, as for a new file."""
        if self.original is None and self.cell:
            notebook, (old, new) = json.loads(text), self.cell
            for cell in notebook["cells"]:
                if "".join(cell["source"]) == new:
                    cell["source"] = old
                    break
            return json.dumps(notebook)
        if self.original is not None or not self.replacements:
            return (self.original or "").replace("\r\n", "\n")
        for old, new in reversed(self.replacements):
            text = text.replace(new, old) if new else text
        return text


def script_in(event: Json, host: Host) -> str:
    """Return the script that is about to run, or "" if it has no installer's name in it."""
    if event.get("hook_event_name") != host.before or event.get("tool_name") not in host.shells:
        return ""
    script = str(event["tool_input"]["command"])
    plain = re.sub(r"""\\\n|['"\\`]""", "", script).lower()
    return script if re.search(f"(?:{'|'.join(INSTALLERS)})(?![a-z])", plain) else ""


def edits_in(event: Json, host: Host) -> list[Edit]:
    if event.get("hook_event_name") != host.after or event.get("tool_name") not in host.editors:
        return []
    given, result = event["tool_input"], event.get("tool_response")
    result = result if isinstance(result, dict) else {}
    if "notebook_path" in given:
        cell = (result.get("old_source") or "", given.get("new_source") or "")
        edit = Edit(given["notebook_path"], result.get("original_file") or None, cell=cell)
        return [] if result.get("error") or given.get("edit_mode") == "delete" else [edit]
    if "file_path" not in given:
        return list(_patched(given["command"]))
    shown = result.get("returnDisplay")
    original = (
        shown.get("originalContent") if isinstance(shown, dict) else result.get("originalFile")
    )
    changes = (each for each in given.get("edits", [given]) if "old_string" in each)
    replacements = tuple((each["old_string"], each["new_string"]) for each in changes)
    return [] if result.get("error") else [Edit(given["file_path"], original, replacements)]


def _patched(patch: str) -> Iterator[Edit]:
    """Read Codex's format for patches."""
    parts = _PATCHED_FILE.split(patch)[1:]
    for action, path, moved_to, body in zip(*[iter(parts)] * 4, strict=True):
        hunks = re.split(r"(?m)^@@.*\n", body) if action == "Update" else []
        replacements = tuple((_side(hunk, "-"), _side(hunk, "+")) for hunk in hunks)
        if action != "Delete":
            yield Edit((moved_to or path).strip(), None, replacements)


def _side(hunk: str, sign: str) -> str:
    return "\n".join(line[1:] for line in hunk.splitlines() if line[:1] in ("", " ", sign))
