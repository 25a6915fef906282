"""Finds the published distribution that provides an import, by the list of its files."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from msgspec import Struct

from agentcli.apis.archives import NoUsableArchiveError
from agentcli.base.errors import NotFoundError, ServiceError
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import PythonPackage
from agentcli.languages.python.releases.history import MissingName
from agentcli.project.environments.distributions import normalise
from agentcli.registries.import_names import distribution_of
from agentcli.registries.popular import popular_names
from agentcli.registries.spec import Ecosystem, PackageSpec

MAX_SIMILAR = 4  # popular names that contain the module's
MAX_DECLARED = 30  # dependencies whose names are unlike the module's
MAX_NAMES_TRACED = 2
SECONDS = 20.0  # for one candidate
WELL_KNOWN_RANKS = 500
_VALID_NAME = re.compile(r"[a-z0-9](?:[a-z0-9-]{0,200}[a-z0-9])?")


class Candidate(Struct, frozen=True):
    """A distribution that may provide an import."""

    name: str
    is_trusted: bool = False  # Having the module is enough, even without the names that are used.
    is_guess: bool = False  # Nothing but its files can link it to the module.

    @property
    def spec(self) -> PackageSpec:
        return PackageSpec(Ecosystem.PYPI, self.name)


class Providers:
    def __init__(self, libraries: PythonLibraries) -> None:
        self._libraries = libraries

    def find(self, target: str, used: Sequence[str]) -> PackageSpec | None:
        """Return the distribution that provides `target`, of which a program uses these names.

        Raise `ServiceError` if none is found and a candidate could not be read.
        """
        problem: ServiceError | None = None
        for candidate in self.candidates(target):
            try:
                if self._provides(candidate, target, used):
                    return candidate.spec
            except NoUsableArchiveError as error:
                problem = problem or (None if candidate.is_guess else error)
            except ServiceError as error:
                if not candidate.is_guess:  # A later candidate may be a mere namesake of this one.
                    raise
                problem = problem or error
        if problem:
            raise problem
        return None

    def candidates(self, target: str) -> list[Candidate]:
        """Return the distributions to try, the likeliest first."""
        installed = self._libraries.distributions
        unique: dict[str, Candidate] = {}
        for candidate in self._candidates(target.split(".")):
            name = normalise(candidate.name)
            # An installed one does not provide it, and one from elsewhere may have a private name.
            is_ruled_out = name in installed and (
                candidate.is_guess or not installed[name].is_from_index
            )
            if _VALID_NAME.fullmatch(name) and not is_ruled_out:
                unique.setdefault(name, candidate)
        return list(unique.values())

    def _candidates(self, parts: list[str]) -> Iterator[Candidate]:
        ranks, top = popular_names(Ecosystem.PYPI), namesake_of(parts[0])
        # A namespace's packages are named after their whole path, as `google-cloud-storage` is.
        paths = [normalise("-".join(parts[:length])) for length in (1, 3, 2)]
        known = distribution_of(parts[0])
        declared = [name for name in self._declared if name not in self._libraries.distributions]
        yield from (Candidate(name, True) for name in declared if name in (*paths, known))
        yield from (Candidate(name, True, True) for name in _containing(top, declared))
        if known:
            yield Candidate(known, is_trusted=True)
        for path in filter(ranks.__contains__, paths):
            yield Candidate(path, is_trusted=ranks[path] < WELL_KNOWN_RANKS or path != paths[0])
        yield from (Candidate(name, True, True) for name in declared[:MAX_DECLARED])
        similar = [name for name in _containing(top, ranks) if name != paths[0]]
        similar.sort(key=lambda name: name.count("-"))
        yield from (Candidate(name, is_guess=True) for name in similar[:MAX_SIMILAR])
        yield Candidate(top)
        yield Candidate(paths[2], is_guess=True)

    def _provides(self, candidate: Candidate, target: str, used: Sequence[str]) -> bool:
        try:
            package = self._libraries.preview(candidate.spec, SECONDS)
        except NotFoundError:
            return False
        if not package.owns(target):
            return False
        if candidate.is_trusted or not used:
            return True
        if any(_may_have(package, name) for name in used):
            return True
        # The program may be written for another release of it.
        traced = () if candidate.is_guess else used[:MAX_NAMES_TRACED]
        trace = self._libraries.history.trace
        return any(trace(package, MissingName(name), SECONDS).is_known for name in traced)

    @cached_property
    def _declared(self) -> list[str]:
        return list(dict.fromkeys(spec.key for spec in self._libraries.declared()))


def namesake_of(top: str) -> str:
    """Return the name of the distribution that is called like a top-level module."""
    return top.rstrip("_")


def _containing(module: str, names: Iterable[str]) -> list[str]:
    """Return the names that have the module's as whole words, with or without `py` attached."""
    words = normalise(module)
    pattern = re.compile(rf"(?:^|-)(?:py)?{re.escape(words)}(?:py|\d+)?(?:-|$)")
    return [name for name in names if words in name and pattern.search(name)]


def _may_have(package: PythonPackage, name: str) -> bool:
    owner, unresolved = package.api.walk(name)
    return owner is not None and (not unresolved or owner.is_open)
