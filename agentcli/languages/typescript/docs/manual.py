"""Puts together the manual of an npm package."""

import re
from functools import cache, partial

from agentcli.apis.guides.catalogue import Catalogue
from agentcli.apis.guides.guides import Guides
from agentcli.apis.guides.shipped import Shipped
from agentcli.apis.manual import Manual
from agentcli.apis.search.index import Item
from agentcli.languages.typescript.docs.catalogue import index_of
from agentcli.languages.typescript.examples.dialect import NodeDialect
from agentcli.languages.typescript.libraries import NodeLibraries
from agentcli.languages.typescript.packages import NodePackage
from agentcli.languages.typescript.published import Overlay
from agentcli.registries.spec import Ecosystem, PackageSpec


def manual_of(package: NodePackage, libraries: NodeLibraries, overlay: Overlay) -> Manual:
    def locate(path: str) -> str:
        file = package.folder / path
        in_repository = f"{package.name}-{package.version}/{path}"
        return package.place_of(file) if file.exists() else in_repository

    api = cache(partial(index_of, package, libraries, overlay))
    dialect = NodeDialect(package, api, libraries.project)
    catalogue = Catalogue(package.name, package.version, dialect, locate)
    gather = partial(_gather, package, libraries)
    guides = Guides(catalogue, str(package.folder), gather, libraries.releases)
    return Manual(api, guides, dialect, "jsdoc")


def _gather(
    package: NodePackage, libraries: NodeLibraries
) -> tuple[Shipped, list[Item], list[str]]:
    return shipped_with(package, libraries), [], [str(package.folder / "package.json")]


def shipped_with(package: NodePackage, libraries: NodeLibraries) -> Shipped:
    """An installed package's folder is its tarball."""
    libraries.feedback.status(f"Reading the guides of {package.origin}")
    shipped = Shipped()
    shipped.add_folder(package.folder)
    if not (package.manifest.get("private") or package.name.startswith("@types/")):
        spec = PackageSpec(Ecosystem.NPM, package.name, package.version)
        shipped.add_repository(libraries.releases, [_repository(package)], spec)
    return shipped


def _repository(package: NodePackage) -> str:
    """npm takes `owner/name` and `github:owner/name` for an address on GitHub."""
    written = package.manifest.get("repository")
    url = str(written.get("url", "") if isinstance(written, dict) else written or "")
    return re.sub(r"^(?:github:)?(?=[\w.-]+/[\w.-]+$)", "https://github.com/", url)
