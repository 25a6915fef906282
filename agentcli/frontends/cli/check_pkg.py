"""`agent check-pkg`"""

from __future__ import annotations

import re
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from agentcli.base.errors import Exit, UsageError
from agentcli.base.language_names import parse_language
from agentcli.frontends.cli import options
from agentcli.frontends.cli.check_options import Format, chosen_format
from agentcli.frontends.ui.screen import Screen

if TYPE_CHECKING:
    from agentcli.check.references import Report
    from agentcli.project.files.gate import Gate
    from agentcli.registries.manifests.shapes import Manifest
    from agentcli.registries.spec import PackageSpec
    from agentcli.registries.verdict import Verdict

MAX_NAMES = 5000
AT_ONCE = 32
EXAMPLES = (
    "agent check-pkg fastapi",
    "agent check-pkg 'uvicorn[standard]>=0.30' pkg:npm/express",
    "agent check-pkg -l javascript @types/node@20",
    "agent check-pkg --strict -r requirements.txt",
)
_MANIFEST_SUFFIXES = (".txt", ".in", ".toml", ".json", ".lock", ".cfg", ".yml", ".yaml", "pipfile")
_WORD = re.compile(r"(?:@[\w.-]+/)?[\w.-]+")
_FILE_NAME = re.compile(r"(?i)[^:]*(\.txt|\.toml|(^|[/\\])package\.json)")


def check_pkg(
    names: Annotated[
        list[str] | None,
        Argument(metavar="NAME...", help="Packages, each with any version or range."),
    ] = None,
    files: Annotated[
        list[Path] | None,
        Option(
            "-r",
            "--requirement",
            metavar="FILE",
            help="A requirements file, a manifest or a lock file.",
        ),
    ] = None,
    language: options.Language = None,
    strict: options.Strict = False,
    *,
    project_options: options.ProjectOptions,
    format: Format = None,
    output: options.OutputOptions,
) -> Exit:
    """Say whether packages exist and are fit to install.

    Exits with 1 if one is missing or unsafe, and with 3 if a registry could not say.
    """
    from agentcli.base.config.load import load_config
    from agentcli.base.http import Http
    from agentcli.base.threads import in_parallel
    from agentcli.frontends.ui.verdicts import VerdictList, verdict_json
    from agentcli.project.project import Project
    from agentcli.registries.checker import PackageChecker
    from agentcli.registries.fetcher import Fetcher

    format = chosen_format(format, output.as_json)
    config = load_config(Path.cwd(), project_options.config_file)
    settings = config.settings.packages
    project = Project.open(Path.cwd(), config.settings.files.allow, project_options.python)
    manifests = _collect_manifests(
        names or [], files or [], language, project.files, settings.trusted_hosts
    )
    with Screen(quiet=output.quiet) as screen, closing(Http()) as http:
        fetcher = Fetcher(http, offline=project_options.offline)
        jobs = {}
        for manifest in manifests:
            checker = PackageChecker(settings, fetcher, project, manifest.folder, manifest.indexes)
            for spec in manifest.wanted:
                jobs[spec, checker.verdict_inputs(spec)] = partial(checker.check, spec)
            for entry, reason in manifest.skipped.items():
                screen.notice(f"Skipped {entry}: {reason}.")
        if len(jobs) > MAX_NAMES:
            raise UsageError(f"That is more than {MAX_NAMES:,} packages.", "Check them in parts.")
        report = VerdictList(screen, len(jobs), verbose=output.verbose, silent=format != "text")
        verdicts = report.follow(in_parallel(list(jobs.values()), AT_ONCE))
        if format == "json":
            screen.json([verdict_json(verdict) for verdict in verdicts])
        elif format != "text":
            from agentcli.frontends.ui.ci_formats import show_for_ci

            show_for_ci(screen, _as_report(verdicts, manifests), format, project)
    return _exit_code(verdicts, strict)


def _collect_manifests(
    names: list[str],
    files: list[Path],
    language: str | None,
    gate: Gate,
    trusted_hosts: tuple[str, ...],
) -> list[Manifest]:
    """Return the packages to check: one manifest for the typed names, then those of the files."""
    from agentcli.registries.manifests.shapes import Manifest
    from agentcli.registries.spec import parse_spec

    if not (names or files):
        raise UsageError("There is nothing to check.", f"Try: {EXAMPLES[0]}")
    known_language = parse_language(language) if language else None
    typed = Manifest(Path.cwd())
    for name in names:
        # Hooks and shell patterns give several files after one -r, or after none.
        if name.lower().endswith(_MANIFEST_SUFFIXES) and Path(name).is_file():
            files = [*files, Path(name)]
        elif _FILE_NAME.fullmatch(name):
            raise UsageError(
                f"There is no file {name}.",
                "Check the path. For a package of that name, write pkg:pypi/NAME or pkg:npm/NAME.",
            )
        else:
            typed.wanted.append(parse_spec(name, known_language))
    if not files:
        return [typed]
    from agentcli.registries.manifests.read import read_manifests

    return [typed, *read_manifests(files, gate, trusted_hosts, typed.indexes)]


def _as_report(verdicts: list[Verdict], manifests: list[Manifest]) -> Report:
    """Place each verdict on the first line that names its package."""
    from agentcli.base.text import read_text
    from agentcli.check.packages import package_reference
    from agentcli.check.references import Report
    from agentcli.check.spans import Span

    places: dict[PackageSpec, tuple[str, int]] = {}
    for manifest in manifests:
        text, lines = read_text(manifest.path) if manifest.path else "", dict[str, int]()
        for number, line in enumerate(text.lower().split("\n"), 1):
            for word in _WORD.findall(line.replace("node_modules/", "").partition("#")[0]):
                lines.setdefault(word, number)
        for spec in manifest.wanted:
            places.setdefault(spec, (str(manifest.path or ""), lines.get(spec.name.lower(), 1)))
    placed = ((verdict, *places.get(verdict.wanted, ("", 1))) for verdict in verdicts)
    return Report(
        package_reference(path, Span(line, 0, line, 0), verdict, is_install=False)
        for verdict, path, line in placed
    )


def _exit_code(verdicts: list[Verdict], strict: bool) -> Exit:
    from agentcli.registries.verdict import Status

    failing = {Status.MISSING, Status.UNSAFE, *([Status.WARNING, Status.STDLIB] if strict else [])}
    statuses = {verdict.status for verdict in verdicts}
    if statuses & failing:
        return Exit.FINDING
    return Exit.UNKNOWN if Status.UNKNOWN in statuses else Exit.OK
