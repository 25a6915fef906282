"""Expands `${NAME}` in settings files, without letting a stranger's project collect secrets."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from urllib.parse import urlsplit

from agentcli.base.errors import UsageError
from agentcli.base.http import host_of, is_loopback, is_web_address
from agentcli.registries.index import public_index
from agentcli.registries.spec import Ecosystem

_VARIABLE = re.compile(r"\$\{(\w+)\??\}")


def expand(text: str) -> str:
    """Replace each `${NAME}` with that environment variable, or with "" if it is not set."""
    return _VARIABLE.sub(lambda match: os.environ.get(match[1], ""), text)


def expand_for(url: str, text: str, file: Path, trusted_hosts: Collection[str]) -> str:
    """Expand text from a project's file that will be sent to `url`.

    Raise `UsageError` if that would send a variable's value to a host that is not trusted.
    """
    used = [name for name in _VARIABLE.findall(text) if os.environ.get(name)]
    if used and not _is_trusted(url, trusted_hosts):
        raise UsageError(
            f"{file} would send ${used[0]} to {_VARIABLE.sub('…', host_of(url))}.",
            "If you trust that host, add it to `trusted_hosts` under [packages] in your settings.",
        )
    return expand(text)


def expand_address(address: str, file: Path, trusted_hosts: Collection[str]) -> str:
    """Expand an index address from a project's file.

    Raise `UsageError` if it needs an unset variable, or would send one to an untrusted host.
    """
    unset = [name for name in re.findall(r"\$\{(\w+)\}", address) if not os.environ.get(name)]
    if unset and not is_web_address(expand(address)):
        raise UsageError(
            f"{file} takes an index's address from ${unset[0]}, which is not set.",
            "Set it, or write the address there.",
        )
    if _VARIABLE.fullmatch(address) and is_web_address(expand(address)):
        return expand(address)  # The user's own variable chose the host.
    return expand_for(address, address, file, trusted_hosts)


def _is_trusted(url: str, trusted_hosts: Collection[str]) -> bool:
    url = expand(url)
    if not is_web_address(url):
        return False
    public = (host_of(public_index(ecosystem).url) for ecosystem in Ecosystem)
    known = {host.lower() for host in (*trusted_hosts, *public)}
    return is_loopback(url) or not known.isdisjoint({host_of(url), urlsplit(url).hostname})
