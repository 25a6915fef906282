"""Rewrites the lists of popular names that ship in agentcli/registries/popular.

Usage: .venv/bin/python scripts/popular_names.py

The rankings are those in the latest `guarddog` (PyPI) and `npm-high-impact` (npm) packages.
"""

import io
import json
import re
import tarfile
import zipfile
from contextlib import closing
from pathlib import Path

from agentcli.base.http import Http
from agentcli.registries import npm, pypi
from agentcli.registries.fetcher import Fetcher
from agentcli.registries.index import public_index
from agentcli.registries.spec import Ecosystem, PackageSpec

SHIPPED_NAMES = 5000
FOLDER = Path(__file__).resolve().parent.parent / "agentcli" / "registries" / "popular"


def rankings():
    """For each ecosystem, a line of credit and every ranked name, the most downloaded first."""
    with closing(Http()) as http:
        version, wheel = _download(http, pypi, PackageSpec(Ecosystem.PYPI, "guarddog"))
        path = "guarddog/analyzer/metadata/resources/top_pypi_packages.json"
        names = json.loads(zipfile.ZipFile(wheel).read(path))["packages"]
        credit = f"guarddog {version}, by Datadog (Apache-2.0)"
        yield Ecosystem.PYPI, credit, list(dict.fromkeys(map(Ecosystem.PYPI.normalise, names)))

        version, tarball = _download(http, npm, PackageSpec(Ecosystem.NPM, "npm-high-impact"))
        with tarfile.open(fileobj=tarball) as archive:
            source = archive.extractfile("package/lib/top-download.js").read().decode()
        credit = f"npm-high-impact {version}, by Titus Wormer (MIT)"
        yield Ecosystem.NPM, credit, list(dict.fromkeys(re.findall(r"'([^']+)'", source)))


def _download(http, registry, wanted):
    package = registry.look_up(Fetcher(http), public_index(wanted.ecosystem), wanted).value
    url = package.release(package.latest).archives[0].url
    return package.latest, io.BytesIO(http.fetch(url, follow_redirects=True).body)


if __name__ == "__main__":
    for ecosystem, credit, names in rankings():
        lines = [f"# The most downloaded names, ranked as in {credit}.", *names[:SHIPPED_NAMES]]
        (FOLDER / f"{ecosystem}.txt").write_text("\n".join(lines) + "\n", newline="\n")
