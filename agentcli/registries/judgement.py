"""The reasons to think twice about a package that exists."""

from collections.abc import Iterator
from datetime import date

from agentcli.base.text import one_line, plural
from agentcli.registries.popular import popular_names
from agentcli.registries.records import Advisory, Package, Release
from agentcli.registries.spec import Ecosystem, PackageSpec
from agentcli.registries.verdict import Reason, Status

NEW_FOR_DAYS = 30
ESTABLISHED_DAYS = 365
ESTABLISHED_RELEASES = 10
MAX_LISTED_ADVISORIES = 3
# Bytes: about what a package takes that has only its own metadata.
_EMPTY_SIZE = {Ecosystem.PYPI: 1500, Ecosystem.NPM: 400}
_STATUSES = {
    "quarantined": (Status.UNSAFE, "The registry has quarantined it as likely malware"),
    "placeholder": (Status.UNSAFE, "npm holds this name with a security placeholder"),
    "unpublished": (Status.MISSING, "It was unpublished"),
    "archived": (Status.WARNING, "It is archived, and will get no more releases"),
    "deprecated": (Status.WARNING, "It is deprecated"),
}


def of_package(package: Package) -> Iterator[Reason]:
    if package.status in _STATUSES:
        status, message = _STATUSES[package.status]
        yield Reason(package.status, _because(message, package.status_reason), status)
    elif package.about and package.about.inactive:
        yield Reason("inactive", "Its publisher marks it as inactive.")
    if not package.releases and package.status not in ("quarantined", "unpublished"):
        yield Reason("empty", "The name is taken, but has nothing to install.", Status.MISSING)


def of_release(wanted: PackageSpec, package: Package, release: Release) -> Iterator[Reason]:
    if release.yanked is not None:
        yield Reason("yanked", _because(f"Version {release.version} was yanked", release.yanked))
    if release.deprecated:
        yield Reason("deprecated", _because("It is deprecated", release.deprecated))
    if is_established(wanted, package) or package.status == "placeholder":
        return
    age = _age_in_days(package)
    if age is not None and age < NEW_FOR_DAYS:
        when = f"{plural(age, 'day')} ago" if age > 0 else "today"
        yield Reason("new", f"It was first published {when}.")
    if 0 < release.size < _EMPTY_SIZE.get(wanted.ecosystem, 0):
        yield Reason("empty", f"It is only {release.size:,} bytes, so it holds next to no code.")


def of_other_python(release: Release, python: tuple[int, int]) -> Reason:
    return Reason(
        "requires-python",
        f"It needs Python {one_line(release.requires)}, and yours is {python[0]}.{python[1]}. "
        "Choose another version, or another environment with --python.",
    )


def of_advisories(advisories: list[Advisory], version: str | None) -> Iterator[Reason]:
    if malware := [each.id for each in advisories if each.is_malware]:
        subject = f"Version {version}" if version else "A package of this name"
        yield Reason("malware", f"{subject} is reported as malware ({malware[0]}).", Status.UNSAFE)
    faults = [each for each in advisories if version and not each.is_malware]
    for each in faults[:MAX_LISTED_ADVISORIES]:
        fixed = f" Fixed in {', '.join(dict.fromkeys(each.fixed_in))}." if each.fixed_in else ""
        yield Reason("vulnerable", _because(f"Vulnerability {each.id}", each.summary) + fixed)
    if rest := faults[MAX_LISTED_ADVISORIES:]:
        yield Reason("vulnerable", f"And {len(rest)} more: {', '.join(it.id for it in rest)}.")


def is_established(wanted: PackageSpec, package: Package) -> bool:
    """Squatters seldom keep a package going, release after release."""
    has_history = len(package.releases) >= ESTABLISHED_RELEASES
    is_old = (_age_in_days(package) or 0) >= ESTABLISHED_DAYS
    return (has_history and is_old) or wanted.key in popular_names(wanted.ecosystem)


def _age_in_days(package: Package) -> int | None:
    try:
        return (date.today() - date.fromisoformat(min(it.date for it in package.releases))).days
    except ValueError:  # Many indexes give no dates.
        return None


def _because(message: str, reason: str | None) -> str:
    return f"{message}: {one_line(reason).rstrip('.')}." if reason else f"{message}."
