"""Package verdicts for install lines, and for the imports of JavaScript and Rust."""

import contextlib
import re
import shlex
from collections.abc import Iterable, Iterator
from functools import partial

from agentcli.base.errors import UsageError
from agentcli.base.markdown import CodeBlock
from agentcli.base.regex import lazy_regex
from agentcli.base.threads import in_parallel
from agentcli.check.documents import Document
from agentcli.check.findings import Finding
from agentcli.check.fix import Fix, RenamePackage
from agentcli.check.references import Reference
from agentcli.check.spans import Span
from agentcli.registries.checker import PackageChecker
from agentcli.registries.commands.installers import INSTALLERS
from agentcli.registries.commands.reading import read_install
from agentcli.registries.spec import PackageSpec, parse_spec
from agentcli.registries.verdict import Status, Verdict

PACKAGES_AT_ONCE = 8
MAX_PACKAGES = 500  # that are looked up for one file
TOO_MANY_PACKAGES = f"Only its first {MAX_PACKAGES} packages are looked up."
MAX_INSTALL_LENGTH = 20_000  # shlex is quadratic in the length of a word.
_INSTALLER = lazy_regex(rf"\b(?:pip[\d.]+|{'|'.join(INSTALLERS)}) ")
_END_OF_COMMAND = lazy_regex(r"&&|\|| #| \d?>+ |; |`")
NAMES_INDEX = lazy_regex(r"(?:^| )(?:-[if] |--(?:[\w-]*index|find-links|registry|git|path|source))")


def installed_in(document: Document) -> Iterator[tuple[int, PackageSpec]]:
    """Yield each package that an install command in the document names, with its line."""
    for number, line in _command_lines(document, document.blocks):
        for part in _END_OF_COMMAND.split(line):
            if found := _INSTALLER.search(part):
                yield from ((number, spec) for spec in _installed(part[found.start() :]))


def overlong_installs(document: Document) -> Iterator[int]:
    """Yield the lines of the install commands whose ends are not read."""
    for number, line in _command_lines(document, document.blocks):
        if len(line) > MAX_INSTALL_LENGTH and _INSTALLER.search(line):
            yield number


def check_packages(
    packages: PackageChecker,
    document: Document,
    named: Iterable[tuple[int, PackageSpec]],
    is_install: bool,
) -> list[Reference]:
    """Ask the registries about the packages that are named on these lines."""
    found = list(dict.fromkeys(named))
    jobs = [partial(packages.check, spec) for _, spec in found[:MAX_PACKAGES]]
    lines = document.lines if found else []
    references = [
        package_reference(document.name, _span_of(spec.name, line, lines), verdict, is_install)
        for (line, spec), verdict in zip(found, in_parallel(jobs, PACKAGES_AT_ONCE), strict=False)
    ]
    if len(found) > MAX_PACKAGES:
        references.append(Reference.failed(document.name, document.name, TOO_MANY_PACKAGES))
    return references


def package_reference(path: str, span: Span, verdict: Verdict, is_install: bool) -> Reference:
    """Turn the registry's verdict on a package into the outcome of a reference to it."""
    name, status = verdict.wanted.name, verdict.status
    reasons = (reason for reason in verdict.warnings if reason.status is not Status.OK)
    message = " ".join(reason.message for reason in reasons)
    origin = verdict.wanted.ecosystem.label
    if status is Status.UNKNOWN:
        return Reference.failed(path, name, message, span)
    if status is Status.OK or (status is Status.STDLIB and not is_install):
        return Reference(path, span, f"package {name}", "ok", origin)
    fix = None
    is_misnamed = any(reason.code == "import-name" for reason in verdict.warnings)
    if is_install and is_misnamed and span.column < span.end_column:
        meant = verdict.suggestions[0]
        fix = Fix(name, meant, "safe", f"Install {meant} instead.", RenamePackage())
    finding = Finding(
        path,
        span,
        name,
        f"package-{status}",
        "warning" if status is Status.WARNING else "error",
        message if name in message else f"{name}: {message}",
        tuple(verdict.suggestions),
        fix,
    )
    return Reference.of(finding, origin)


def _span_of(word: str, line: int, lines: list[str]) -> Span:
    """Return the place of a word on a line, or the line's start if it is not there."""
    text = lines[line - 1] if line <= len(lines) else ""
    found = list(re.finditer(rf"(?<![\w.-]){re.escape(word)}(?![\w-])", text))
    start, end = found[-1].span() if found else (0, 0)
    return Span(line, start, line, end)


def _command_lines(document: Document, blocks: list[CodeBlock]) -> Iterator[tuple[int, str]]:
    for block in blocks if document.format != "source" else ():
        held: list[str] = []
        for number, line in enumerate(block.code.split("\n"), block.line):
            if line.endswith("\\"):
                held.append(line[:-1])
                continue
            line, held = "".join([*held, line]), []
            if block.language != "python" or re.match(r"\s*(?:[!%$#] ?)?(?:pip|uv)", line):
                yield number, line
    if document.format == "markdown":
        for number, line in enumerate(document.text.split("\n"), 1):
            yield from ((number, span) for span in re.findall(r"(?<!`)`([^`]+)`", line))


def _installed(command: str) -> Iterator[PackageSpec]:
    """A page is no script: a prompt may come before a command, and `a>=1` needs no quotes."""
    if len(command) > MAX_INSTALL_LENGTH:
        command = command[:MAX_INSTALL_LENGTH].rpartition(" ")[0]
    try:
        install = read_install(shlex.split(command), {})
    except ValueError:
        return
    if install and install.action == "exec" and install.runs:
        install = read_install(install.runs, {}) or install
    # What a runner names may be a program of the reader's project, and no package.
    if install and not (install.indexes or install.program):
        for name in install.packages:
            with contextlib.suppress(UsageError):  # a path, a URL or a <placeholder>
                yield parse_spec(name, install.language)
