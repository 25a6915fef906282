"""Asks the registries about the packages of a script's installs."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from agentcli.base.config.schema import PackageSettings
from agentcli.base.errors import UsageError
from agentcli.base.feedback import Feedback
from agentcli.base.threads import in_parallel
from agentcli.check.findings import Finding
from agentcli.check.packages import MAX_PACKAGES, PACKAGES_AT_ONCE, package_reference
from agentcli.check.references import Report
from agentcli.check.spans import Span
from agentcli.frontends.hooks.installs import Planned
from agentcli.project.project import Project
from agentcli.registries.checker import PackageChecker
from agentcli.registries.commands.arguments import UNKNOWN
from agentcli.registries.fetcher import Fetcher
from agentcli.registries.index import Index
from agentcli.registries.manifests.read import read_manifest
from agentcli.registries.manifests.requirements import read_for_install
from agentcli.registries.manifests.workspaces import npm_member_names, uv_member_names
from agentcli.registries.routing.python_indexes import PythonIndexes
from agentcli.registries.routing.routes import Routes
from agentcli.registries.spec import PackageSpec, parse_spec


def bad_packages(
    installs: Sequence[Planned],
    project: Project,
    settings: PackageSettings,
    fetcher: Fetcher,
    feedback: Feedback,
) -> list[Finding]:
    """Return an error for each package that is missing or unsafe."""
    jobs = {}
    for planned in installs:
        folder = planned.folder
        # The settings of a folder outside the project are not ours to read.
        folder = folder if folder and project.files.allows(folder) else project.folder
        checker = PackageChecker(settings, fetcher, project, folder)
        routes = Routes(settings, project, folder, PythonIndexes())
        is_npm = planned.install.language == "javascript"
        members = (npm_member_names if is_npm else uv_member_names)(folder)
        specs, indexes = _wanted(planned, project, feedback)
        for spec in specs:
            if spec.key not in members and all(_is_usual(each, routes, spec) for each in indexes):
                jobs[spec, checker.verdict_inputs(spec)] = partial(checker.check, spec)
    if len(jobs) > MAX_PACKAGES:
        feedback.notice(f"agentcli checked only the first {MAX_PACKAGES} packages.")
    verdicts = in_parallel(list(jobs.values())[:MAX_PACKAGES], PACKAGES_AT_ONCE)
    report = Report(package_reference("", Span(1, 0, 1, 0), verdict, True) for verdict in verdicts)
    return [error for error in report.errors if error.kind in ("package-missing", "package-unsafe")]


def _wanted(
    planned: Planned, project: Project, feedback: Feedback
) -> tuple[list[PackageSpec], list[str]]:
    """Return an install's packages, and the sources that it or its files name."""
    specs, indexes = list(_parsed(planned)), list(planned.install.indexes)
    written = {path: _known_lines(text) for path, text in planned.written.items()}
    for path in dict.fromkeys([*planned.requirements, *planned.constraints]):
        try:
            if path.suffix == ".toml" and path not in written:
                project.files.check(path, str(path))
                specs += read_manifest(path, project.files).wanted
            else:
                is_constraint = path not in planned.requirements
                wanted, sources = read_for_install(path, project.files, written, is_constraint)
                specs += wanted
                indexes += sources
        except UsageError as error:
            feedback.notice(f"agentcli did not check this: {error.message}")
    return specs, indexes


def _parsed(planned: Planned) -> Iterator[PackageSpec]:
    for name in planned.install.packages:
        with suppress(UsageError):  # a path or a URL
            yield parse_spec(name, planned.install.language)


def _known_lines(text: str) -> str:
    return "\n".join(line for line in text.split("\n") if UNKNOWN not in line)


def _is_usual(address: str, routes: Routes, spec: PackageSpec) -> bool:
    """An address that only the command names is never asked, since nobody has approved it yet."""
    with suppress(UsageError, ValueError):
        return any(Index.at(address).url == index.url for index in routes.indexes_for(spec))
    return False
