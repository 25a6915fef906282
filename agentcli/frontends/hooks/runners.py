"""Reads the commands that fetch a package and run it at once, such as `npx` and `uvx`."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from agentcli.base.paths import nearest

RUNNER = re.compile(r"(npx|bunx|pnpx|(?:pnpm|yarn) dlx|uvx|uv tool run|pipx run) (.+)", re.DOTALL)
_NAMES_PACKAGE = ("--package", "--from", "--spec")
_SWITCHES = frozenset({"-y", "--yes", "-q", "--quiet", "--silent", "--bun", "--isolated"})


def as_install(command: str, folder: Path) -> str:
    """Return the install command that fetches the same packages. Any other command stays."""
    if not (found := RUNNER.fullmatch(command)):
        return command
    is_python = found[1].startswith(("uv", "pipx"))
    names = _packages(shlex.split(found[2]), is_python)
    if not is_python:  # npx prefers a program of the project, whatever its package is called.
        names = (name for name in names if not nearest(f"node_modules/.bin/{name}", folder))
    installer = "pip" if is_python else "npm"
    return shlex.join([installer, "install", *(name.removesuffix("@latest") for name in names)])


def _packages(arguments: list[str], is_python: bool) -> Iterator[str]:
    """Stop at an unknown option, since it may take a value or name another registry."""
    words, named, added = iter(arguments), list[str](), list[str]()
    for word in words:
        option, _, value = word.partition("=")
        if not word.startswith("-"):
            for name in (*(named or [word]), *added):
                yield re.sub(r"@(?=\d)", "==", name) if is_python else name
            return
        if option in _NAMES_PACKAGE or (option == "-p" and not is_python):
            named.append(value or next(words, ""))
        elif option == "--with":
            added.append(value or next(words, ""))
        elif word not in _SWITCHES:
            return
