"""Puts together the manual of a Python package."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from agentcli.apis.entry import Entry
from agentcli.apis.guides.catalogue import Catalogue
from agentcli.apis.guides.guides import Guides
from agentcli.apis.guides.roles import role_of
from agentcli.apis.manual import Manual
from agentcli.apis.search.index import Item
from agentcli.base.errors import UsageError
from agentcli.base.threads import Task
from agentcli.languages.python.docs.usage import prior
from agentcli.languages.python.examples.dialect import PythonDialect
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import STDLIB, PythonPackage
from agentcli.registries.spec import Ecosystem, PackageSpec

if TYPE_CHECKING:
    from agentcli.apis.guides.shipped import Shipped
    from agentcli.apis.releases import Releases

_LINK = re.compile(r"^(?:Project-URL: ([^,\n]*),|Home-page:) *(\S+)", re.MULTILINE | re.IGNORECASE)
_SOURCE_LABEL = re.compile(r"source|repo|code|git", re.IGNORECASE)


def manual_of(package: PythonPackage, libraries: PythonLibraries) -> Manual:
    if package not in libraries.manuals:
        libraries.manuals[package] = _open(package, libraries)
    return libraries.manuals[package]


def _open(package: PythonPackage, libraries: PythonLibraries) -> Manual:
    dialect, folder = PythonDialect(package, libraries), f"{package.name}-{package.version}"
    catalogue = Catalogue(package.name, package.version, dialect, f"{folder}/{{}}".format)
    gather = partial(_gather, package, libraries)
    guides = Guides(catalogue, str(package.metadata), gather, libraries.releases)
    return Manual(partial(libraries.index_of, package), guides, dialect, "docstring")


def _gather(
    package: PythonPackage, libraries: PythonLibraries
) -> tuple[Shipped, list[Item], list[str]]:
    """The download, the questions to the library and the reading of its source go side by side."""
    from agentcli.languages.python.docs.run_time import listed_entries, modules_to_ask

    modules = modules_to_ask(package) if package.name != STDLIB else []
    fetching = Task(partial(shipped_with, package, libraries.releases))
    asking = Task(partial(listed_entries, libraries, package, modules))
    libraries.index_of(package)
    libraries.feedback.status(f"Fetching the guides of {package.origin}")
    shipped, items = fetching.result(), []
    libraries.feedback.status(f"Indexing the guides of {package.origin}")
    with suppress(UsageError):  # Each example will say that there is no sandbox.
        items = list(_unseen(package, asking.result()))
    return shipped, items, [str(package.metadata)] if package.metadata else []


def shipped_with(package: PythonPackage, releases: Releases) -> Shipped:
    from agentcli.apis.guides.shipped import Shipped

    shipped, headers = Shipped(), package.headers
    if package.is_published and package.name != STDLIB:
        spec = PackageSpec(Ecosystem.PYPI, package.name, f"=={package.version}")
        links = sorted(_LINK.findall(headers), key=lambda link: not _SOURCE_LABEL.search(link[0]))
        shipped.add_source(releases, spec)
        shipped.add_repository(releases, [url for _, url in links], spec)
    if "readme" not in map(role_of, shipped.files):
        shipped.files["README.md" if "text/markdown" in headers else "README.rst"] = package.readme
    return shipped


def _unseen(package: PythonPackage, entries: list[Entry]) -> Iterator[Item]:
    """Yield the documented entries of which the source has no docstring."""
    for entry in entries:
        symbol = package.api.find(entry.name)
        if entry.text and not (symbol and (symbol.doc or symbol.parameter_docs)):
            is_method = not package.api.module(entry.name.rpartition(".")[0])
            yield Item(entry, prior(entry, 1, is_method, is_module=False))
