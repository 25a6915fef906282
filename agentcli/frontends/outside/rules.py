"""The rules that allow a command without asking.

A rule is a whole command, or the first words of one and then ` *`.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from agentcli.base.atomic import write_users_file
from agentcli.project.editing.saved import SavedFile

ANY_ARGUMENTS = " *"
# Arguments from which no shell can make a second command, a redirection or a substitution
_SINGLE_QUOTED = "" if os.name == "nt" else r"|'[^'\n]*+'"
_PLAIN = re.compile(rf"""(?:[\w@+=:,./\[\] -]++|"[^"$`\\!%\n]*+"{_SINGLE_QUOTED})*+""")


def is_allowed(command: str, rules: Sequence[str]) -> bool:
    """Of commands that are joined by `&&`, each must be allowed."""
    parts = [part.strip() for part in command.split(" && ")]
    return command.strip() in rules or all(
        _PLAIN.fullmatch(part) and any(_fits(part, rule) for rule in rules) for part in parts
    )


def _fits(command: str, rule: str) -> bool:
    is_open = rule.endswith(ANY_ARGUMENTS)
    return f"{command} ".startswith(rule[:-1]) if is_open else command == rule


def save_rules(settings: Path, rules: Sequence[str]) -> None:
    """Write them as `allow` under [run], and keep the rest of the file as it is."""
    import tomlkit

    saved = SavedFile.read(settings, str(settings))
    document = tomlkit.parse(saved.text)
    table = document.setdefault(next((it for it in document if it.lower() == "run"), "run"), {})
    table[next((key for key in table if key.lower() == "allow"), "allow")] = list(rules)
    write_users_file(settings, saved.with_text(tomlkit.dumps(document)).data)
