"""Warnings about a package: missing, misspelt, yanked, deprecated, new, vulnerable and so on."""

from collections.abc import Iterator
from datetime import date

from agentcli.base.text import one_line, plural
from agentcli.registries import spelling
from agentcli.registries.finder import Found
from agentcli.registries.import_names import distribution_of
from agentcli.registries.popular import popular_names
from agentcli.registries.records import Advisory, Package, Release
from agentcli.registries.spec import Ecosystem, PackageSpec
from agentcli.registries.verdict import Reason, Status, Verdict

NEW_FOR_DAYS = 30
ESTABLISHED_DAYS = 365
ESTABLISHED_RELEASES = 10
MAX_LISTED_ADVISORIES = 3
# The rough size in bytes of a package that holds nothing but its metadata.
_EMPTY_SIZE = {Ecosystem.PYPI: 1500, Ecosystem.NPM: 400}
_STATUSES = {
    "quarantined": (Status.UNSAFE, "The registry has quarantined it as likely malware"),
    "placeholder": (Status.UNSAFE, "npm holds this name with a security placeholder"),
    "unpublished": (Status.MISSING, "It was unpublished"),
    "archived": (Status.WARNING, "It is archived, and will get no more releases"),
    "deprecated": (Status.WARNING, "It is deprecated"),
}


def of_found(spec: PackageSpec, found: Found, python: tuple[int, int] | None) -> Iterator[Reason]:
    package, where = found.package, found.index.label(spec.ecosystem)
    if package is None:
        yield Reason("not-found", f"{spec.name} does not exist on {where}.", Status.MISSING)
        return
    yield from of_package(package)
    if found.release:
        yield from of_release(spec, package, found.release)
        if python and not found.is_compatible:
            yield of_other_python(found.release, python)
    elif package.releases:
        message = f"No release satisfies {spec.whole_constraint}; the latest is {package.latest}."
        yield Reason("no-matching-version", message, Status.MISSING)


def judge_name(verdict: Verdict, package: Package | None) -> None:
    """Add warnings and suggestions if the name looks like a mistake for another one."""
    spec = verdict.wanted
    if spec.ecosystem is Ecosystem.PYPI and (meant := distribution_of(spec.name)):
        message = f"`import {spec.name}` usually comes from the package {meant}."
        verdict.warnings.append(Reason("import-name", message))
        verdict.suggestions = [meant]
    elif package is None or not package.releases:
        verdict.suggestions = spelling.suggestions(spec)
    elif not is_established(spec, package) and (meant := spelling.imitated_name(spec)):
        message = f"Its name is one slip away from the popular {meant}."
        verdict.warnings.append(Reason("near-miss", message))
        verdict.suggestions = [meant]


def of_package(package: Package) -> Iterator[Reason]:
    """Yield warnings about the package as a whole, such as being archived or empty."""
    if package.status in _STATUSES:
        status, message = _STATUSES[package.status]
        yield Reason(package.status, _with_reason(message, package.status_reason), status)
    elif package.about and package.about.inactive:
        yield Reason("inactive", "Its publisher marks it as inactive.")
    if not package.releases and package.status not in ("quarantined", "unpublished"):
        yield Reason("empty", "The name is taken, but has nothing to install.", Status.MISSING)


def of_release(spec: PackageSpec, package: Package, release: Release) -> Iterator[Reason]:
    """Yield warnings about one release: yanked, deprecated, very new or nearly empty."""
    if release.yanked is not None:
        yield Reason(
            "yanked", _with_reason(f"Version {release.version} was yanked", release.yanked)
        )
    if release.deprecated:
        yield Reason("deprecated", _with_reason("It is deprecated", release.deprecated))
    if is_established(spec, package) or package.status == "placeholder":
        return
    age = _age_in_days(package)
    if age is not None and age < NEW_FOR_DAYS:
        when = f"{plural(age, 'day')} ago" if age > 0 else "today"
        yield Reason("new", f"It was first published {when}.")
    if 0 < release.size < _EMPTY_SIZE.get(spec.ecosystem, 0):
        yield Reason("empty", f"It is only {release.size:,} bytes, so it holds next to no code.")


def of_other_python(release: Release, python: tuple[int, int]) -> Reason:
    """Return the warning for a release that does not run on the user's Python."""
    return Reason(
        "requires-python",
        f"It needs Python {one_line(release.requires)}, and yours is {python[0]}.{python[1]}. "
        "Choose another version, or another environment with --python.",
    )


def of_advisories(advisories: list[Advisory], version: str | None) -> Iterator[Reason]:
    """Yield warnings for malware reports and for the vulnerabilities of `version`."""
    if malware := [advisory.id for advisory in advisories if advisory.is_malware]:
        subject = f"Version {version}" if version else "A package of this name"
        yield Reason("malware", f"{subject} is reported as malware ({malware[0]}).", Status.UNSAFE)
    faults = [advisory for advisory in advisories if version and not advisory.is_malware]
    for fault in faults[:MAX_LISTED_ADVISORIES]:
        fixed = f" Fixed in {', '.join(dict.fromkeys(fault.fixed_in))}." if fault.fixed_in else ""
        yield Reason("vulnerable", _with_reason(f"Vulnerability {fault.id}", fault.summary) + fixed)
    if rest := faults[MAX_LISTED_ADVISORIES:]:
        ids = ", ".join(fault.id for fault in rest)
        yield Reason("vulnerable", f"And {len(rest)} more: {ids}.")


def is_established(spec: PackageSpec, package: Package) -> bool:
    """Return whether the package is popular, or is old and has many releases.

    People who squat on a name seldom keep publishing releases.
    """
    has_history = len(package.releases) >= ESTABLISHED_RELEASES
    is_old = (_age_in_days(package) or 0) >= ESTABLISHED_DAYS
    return (has_history and is_old) or spec.key in popular_names(spec.ecosystem)


def _age_in_days(package: Package) -> int | None:
    try:
        first_date = min(release.date for release in package.releases)
        return (date.today() - date.fromisoformat(first_date)).days
    except ValueError:  # Many indexes give no dates.
        return None


def _with_reason(message: str, reason: str | None) -> str:
    return f"{message}: {one_line(reason).rstrip('.')}." if reason else f"{message}."
