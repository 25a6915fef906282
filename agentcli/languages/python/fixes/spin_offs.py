"""Follows a name into another distribution, where the library's note says that it went."""

import re

from agentcli.apis.markup.inline import plain
from agentcli.base.errors import AgentError
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.releases.absence import Absence
from agentcli.registries.spec import Ecosystem, PackageSpec

SECONDS = 10.0
_NAMED = re.compile(
    r"\bmoved (?:in)?to (?:the |a )?(?:separate )?[`'\"]*([\w-]+)[`'\"]* (?:package|library)"
    r"|\bpip install (?:-U )?([A-Za-z][\w-]*)"
)


def spin_off(absence: Absence, libraries: PythonLibraries) -> tuple[str, str] | None:
    """Return the distribution and the full new name, if that distribution really has it."""
    named, leaf = _NAMED.search(plain(absence.note)), absence.missing.name.rpartition(".")[2]
    if not named or absence.missing.keyword:
        return None
    try:
        spec = PackageSpec(Ecosystem.PYPI, named[1] or named[2])
        if spec.key == absence.package.name:
            return None
        package = libraries.installed_package(spec.name) or libraries.preview(spec, SECONDS)
        names = (f"{root}.{leaf}" for root in package.roots)
        return next(((spec.key, name) for name in names if package.api.find(name)), None)
    except AgentError:
        return None
