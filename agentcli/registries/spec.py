"""Parses a package name and its version constraint, as a person or a model typed them."""

import re
from dataclasses import dataclass, field
from enum import StrEnum

from agentcli.base.errors import UsageError
from agentcli.base.language_names import LanguageName
from agentcli.base.text import one_line
from agentcli.project.environments.distributions import normalise

MAX_LENGTH = 1000


class Ecosystem(StrEnum):
    PYPI = "pypi"
    NPM = "npm"
    CRATES = "crates"

    @property
    def label(self) -> str:
        return {"pypi": "PyPI", "npm": "npm", "crates": "the crates registry"}[self]

    @property
    def runtime(self) -> str:
        return {"pypi": "Python", "npm": "Node", "crates": "Rust"}[self]

    @property
    def purl_type(self) -> str:
        return "cargo" if self is Ecosystem.CRATES else self.value

    def normalise(self, name: str) -> str:
        """Return the name in the form that the registry uses to compare names."""
        return name if self is Ecosystem.NPM else normalise(name)


ECOSYSTEMS: dict[LanguageName, Ecosystem] = {
    "python": Ecosystem.PYPI,
    "javascript": Ecosystem.NPM,
    "typescript": Ecosystem.NPM,
    "rust": Ecosystem.CRATES,
}
_NAMES = {
    Ecosystem.PYPI: re.compile(r"[A-Za-z0-9](?:[\w.-]{0,212}[A-Za-z0-9])?|_\w{1,40}", re.ASCII),
    Ecosystem.NPM: re.compile(
        r"(?=.{1,214}$)(?:@[\w~-][\w.~-]*/[\w~-]|(?:node:)?[A-Za-z0-9])[\w.~-]*", re.ASCII
    ),
    Ecosystem.CRATES: re.compile(r"[A-Za-z][\w-]{0,63}", re.ASCII),
}
_EXAMPLES = {
    Ecosystem.PYPI: "httpx or 'uvicorn[standard]>=0.30'",
    Ecosystem.NPM: "express or @types/node@20",
    Ecosystem.CRATES: "serde or serde@1.0",
}


@dataclass(frozen=True)
class PackageSpec:
    """A package name and a version constraint. The name is validated, so it is safe in a URL."""

    ecosystem: Ecosystem
    name: str
    constraint: str = ""  # in the ecosystem's own syntax
    alternatives: tuple[str, ...] = ()  # Poetry's `||`, which Python's syntax cannot say
    marker: str = ""  # the condition under which Python's installers take it
    is_never_built_in: bool = field(default=False, compare=False)
    locked_host: str = field(default="", compare=False)  # from which a lock file takes it

    def __post_init__(self) -> None:
        if not _NAMES[self.ecosystem].fullmatch(self.name):
            raise _malformed(self.name, self.ecosystem)

    @property
    def key(self) -> str:
        """The normalised name, for comparisons."""
        return self.ecosystem.normalise(self.name)

    @property
    def whole_constraint(self) -> str:
        """The constraint and its alternatives, joined with `||`."""
        return " || ".join([self.constraint, *self.alternatives])

    def __str__(self) -> str:
        separator = "@" if self.constraint and self.ecosystem is not Ecosystem.PYPI else ""
        return f"{self.name}{separator}{self.whole_constraint}"


def parse_spec(text: str, language: LanguageName | None = None) -> PackageSpec:
    """Parse a Python requirement, `NAME@RANGE` or a `pkg:` URL. Raise `UsageError` if invalid."""
    text = text.strip()
    ecosystem = ECOSYSTEMS[language or "python"]
    _check_length(text, ecosystem)
    if text.lower().startswith("pkg:"):
        return _from_purl(text)
    if "://" in text:  # Check first: splitting a URL at @ would leave a password in the name.
        raise _malformed(text, ecosystem)
    if language is None and text.startswith(("@", "node:")):
        ecosystem = Ecosystem.NPM
    if ecosystem is Ecosystem.PYPI:
        return parse_requirement(text)
    name, _, constraint = text[1:].partition("@")
    return with_range(ecosystem, text[:1] + name, constraint)


def parse_package(text: str, language: LanguageName | None) -> PackageSpec:
    """Read NAME or NAME==VERSION, which `--package` takes for every language."""
    return parse_spec(text if language in (None, "python") else text.replace("==", "@="), language)


def with_range(ecosystem: Ecosystem, name: str, constraint: str) -> PackageSpec:
    """Build the spec of an npm package or a crate. Raise `UsageError` for a malformed range."""
    _check_length(constraint := constraint.strip(), ecosystem)
    spec = PackageSpec(ecosystem, name, "" if constraint == "latest" else constraint)
    if spec.constraint:
        from agentcli.registries import semver

        is_tag = ecosystem is Ecosystem.NPM and re.fullmatch(r"[A-Za-z][\w.-]*", constraint)
        if not is_tag and semver.parse_range(constraint, ecosystem is Ecosystem.CRATES) is None:
            raise _malformed(str(spec), ecosystem)
    return spec


def parse_requirement(text: str) -> PackageSpec:
    """Parse a Python requirement such as `httpx>=0.27`. Raise `UsageError` if invalid."""
    _check_length(text := text.strip(), Ecosystem.PYPI)
    if "://" not in text:  # In a URL, an @ ends a password.
        text = re.sub(r"@(?=\d[\w.*+!]*$)", "==", text.removesuffix("@latest"))  # uv's syntax
    if _NAMES[Ecosystem.PYPI].fullmatch(text):
        return PackageSpec(Ecosystem.PYPI, text)
    from packaging.requirements import InvalidRequirement, Requirement

    try:
        requirement = Requirement(text)
    except (InvalidRequirement, RecursionError):
        raise _malformed(text, Ecosystem.PYPI) from None
    if requirement.url:
        raise _malformed(text, Ecosystem.PYPI)
    marker = str(requirement.marker or "")
    return PackageSpec(Ecosystem.PYPI, requirement.name, str(requirement.specifier), marker=marker)


def without_login(text: str) -> str:
    """Hide the user name and password of a URL.

    All up to the last @ is hidden, because people leave slashes in passwords unencoded.
    """
    return re.sub(r"(?s)://.*@", "://…@", text, count=1)


def _from_purl(text: str) -> PackageSpec:
    from packageurl import PackageURL

    try:
        purl = PackageURL.from_string(text)
        ecosystem = {known.purl_type: known for known in Ecosystem}[purl.type]
    except (ValueError, KeyError):
        raise UsageError(
            f"{one_line(without_login(text), 80)!r} is not a package URL that we can check.",
            "Write pkg:pypi/NAME, pkg:npm/NAME or pkg:cargo/NAME.",
        ) from None
    name = f"{purl.namespace}/{purl.name}" if purl.namespace else purl.name
    if ecosystem is Ecosystem.PYPI:
        return parse_requirement(f"{name}=={purl.version}" if purl.version else name)
    exactly = "=" if ecosystem is Ecosystem.CRATES else ""
    return with_range(ecosystem, name, f"{exactly}{purl.version}" if purl.version else "")


def _check_length(text: str, ecosystem: Ecosystem) -> None:
    if len(text) > MAX_LENGTH:
        raise UsageError(
            f"{one_line(without_login(text), 40)!r} is longer than {MAX_LENGTH:,} characters.",
            f"Write it like {_EXAMPLES[ecosystem]}.",
        )


def _malformed(text: str, ecosystem: Ecosystem) -> UsageError:
    shown = one_line(without_login(text), 80)
    return UsageError(
        f"{shown!r} is not a valid name or version for {ecosystem.label}.",
        f"Write it like {_EXAMPLES[ecosystem]}.",
    )
