"""Writing a file that the user asked for."""

from pathlib import Path

from agentcli.errors import UsageError
from agentcli.text import plural, printable
from agentcli.ui.screen import Screen


def write_file(name: Path, text: str, screen: Screen) -> None:
    text = printable(text).rstrip("\n") + "\n"
    try:
        path = name.expanduser()
        if path.is_file() and not screen.confirms(f"{name} exists. Replace it?"):
            raise UsageError(f"{name} exists, and was left as it is.", "Give another name.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except (OSError, RuntimeError) as error:  # The second is for an unknown ~user.
        cause = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise UsageError(f"Cannot write {name}: {cause}.", "Give another name.") from error
    screen.detail(f"Wrote {plural(len(text.splitlines()), 'line')} to {name}.")
