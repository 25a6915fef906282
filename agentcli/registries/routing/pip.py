"""Reads pip's indexes from its settings files and the environment."""

import configparser
import os
import sys
from dataclasses import replace
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.text import read_text
from agentcli.registries.routing.python_indexes import PythonIndexes, index_at

_OPTIONS = ("index-url", "extra-index-url")


def pip_indexes(prefix: Path | None, start: Path) -> PythonIndexes:
    """Read pip's indexes. An index that is a relative path is taken from `start`."""
    parser = configparser.RawConfigParser(strict=False)
    for file in filter(Path.is_file, _files(prefix)):
        try:
            parser.read_string(read_text(file))
        except configparser.Error:  # Its message quotes the line, which may hold a password.
            raise UsageError(f"{file} is malformed.", "Run `pip config list` to see why.") from None
    values = {
        name.replace("_", "-").removeprefix("--"): value
        for section in ("global", "install")
        if parser.has_section(section)
        for name, value in parser.items(section)
    }
    default, extras = (
        os.environ.get("PIP_" + name.upper().replace("-", "_")) or values.get(name, "")
        for name in _OPTIONS
    )
    return PythonIndexes(
        index_at(default, start) if default else None,
        [replace(index_at(address, start), is_pip_extra=True) for address in extras.split()],
    )


def _files(prefix: Path | None) -> list[Path]:
    """Return the paths of pip's settings files, from the lowest priority to the highest."""
    named = os.environ.get("PIP_CONFIG_FILE", "")
    if named == os.devnull:
        return []
    home = Path.home()
    if sys.platform == "win32":
        name = "pip.ini"
        system = [Path(os.environ.get("PROGRAMDATA", "C:/ProgramData"), "pip")]
        user = [home / "pip", Path(os.environ.get("APPDATA", home), "pip")]
    else:
        name = "pip.conf"
        shared = (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep)
        system = [Path(folder, "pip") for folder in shared]
        system += [Path("/etc"), Path("/Library/Application Support/pip")]
        own = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
        user = [home / ".pip", own / "pip", home / "Library/Application Support/pip"]
    folders = [*system, *([] if Path(named).is_file() else user), *([prefix] if prefix else [])]
    return [*(folder / name for folder in folders), Path(named)]
