"""The hook protocols of other agents: their events, their answers and their settings."""

import os
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Host:
    settings: str  # its file, from the project's root or the home folder
    before: str  # the event before a tool runs
    after: str
    shells: tuple[str, ...]  # the tools that run commands
    editors: tuple[str, ...]
    timeout: int  # a minute, in its own unit
    first_step: str = ""  # what the user must do before it runs a new hook
    powershell: str = ""  # the one of its shells that takes PowerShell

    def refusal(self, reason: str) -> Json:
        if self.before == "BeforeTool":
            return {"decision": "deny", "reason": reason}
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": self.before} | decision}

    def feedback(self, text: str) -> Json:
        """The edit stands, and the model reads the text with the tool's result."""
        return {"hookSpecificOutput": {"hookEventName": self.after, "additionalContext": text}}


HOSTS = {
    "claude-code": Host(
        ".claude/settings.json",
        "PreToolUse",
        "PostToolUse",
        ("Bash", "PowerShell"),
        ("Edit", "MultiEdit", "Write", "NotebookEdit"),
        timeout=60,
        powershell="PowerShell",
    ),
    "codex": Host(
        ".codex/hooks.json",
        "PreToolUse",
        "PostToolUse",
        ("Bash",),
        ("apply_patch",),
        timeout=60,
        first_step="Codex may ask you to trust the project and the new hooks.",
    ),
    "gemini": Host(
        ".gemini/settings.json",
        "BeforeTool",
        "AfterTool",
        ("run_shell_command",),
        ("replace", "write_file"),
        timeout=60_000,
        first_step="Gemini CLI runs a project's hooks only in a folder that you trust.",
        powershell="run_shell_command" if os.name == "nt" else "",
    ),
}
