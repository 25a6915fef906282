"""Package verdicts for install lines, and for the imports of JavaScript and Rust."""

import contextlib
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TypeVar

from agentcli.base.errors import UsageError
from agentcli.base.language_names import LanguageName
from agentcli.base.markdown import CodeBlock
from agentcli.base.threads import in_parallel
from agentcli.check.documents import Document
from agentcli.check.findings import Finding, Fix, Report, TextEdit
from agentcli.registries.checker import PackageChecker
from agentcli.registries.spec import PackageSpec, parse_spec
from agentcli.registries.verdict import Status, Verdict

T = TypeVar("T")
PACKAGES_AT_ONCE = 8
MAX_PACKAGES = 500  # that are looked up for one file
MAX_INSTALL_LENGTH = 20_000  # shlex is quadratic in the length of a word.
_INSTALLERS: dict[LanguageName, str] = {
    "python": r"pip[\d.x]* install|uv add|uv tool install|poetry add|pdm add|pipenv install",
    "javascript": r"npm (?:install|i|add)|pnpm (?:add|install|i)|yarn (?:global )?add|bun add",
    "rust": r"cargo (?:add|install)",
}
_COMMANDS = {it: re.compile(rf"\b(?:{pattern}) +([^\n`]*)") for it, pattern in _INSTALLERS.items()}
_TAKES_A_VALUE = frozenset(
    """
    -r -c -e -t -p -F -G --requirement --constraint --editable --target --python --features --group
    --extra --extras --optional --version --vers --rename --branch --tag --rev --prefix --package
    --only-binary --no-binary --platform --upgrade-strategy --filter --workspace --trusted-host
    """.split()
)
_ELSEWHERE = re.compile(r"(?:^| )(?:-[if] |--(?:[\w-]*index|find-links|registry|git|path|source))")


def installed_in(document: Document) -> Iterator[tuple[int, PackageSpec]]:
    """Yield each package that an install command in the document names, with its line."""
    for number, line in _command_lines(document, document.blocks):
        for language, command in _COMMANDS.items():
            for arguments in command.findall(line):
                yield from ((number, spec) for spec in _installed(arguments, language))


def check_packages(
    packages: PackageChecker,
    document: Document,
    named: Iterable[tuple[int, PackageSpec]],
    report: Report,
    is_install: bool,
) -> None:
    """Ask the registries about the packages that are named on these lines."""
    found = within_limit(list(dict.fromkeys(named)), document.name, report)
    jobs = [partial(packages.check, spec) for _, spec in found]
    first_new = len(report.findings)
    for (line, _), verdict in zip(found, in_parallel(jobs, PACKAGES_AT_ONCE), strict=True):
        judge(report, document.name, line, verdict, is_install)
    for position, finding in enumerate(report.findings[first_new:], first_new):
        if fix := finding.fix:
            edit = _word_edit(document, finding.line, fix.old, fix.new)
            report.findings[position] = replace(finding, fix=replace(fix, edit=edit))


def within_limit(packages: list[T], path: str, report: Report) -> list[T]:
    if len(packages) > MAX_PACKAGES:
        report.unchecked[path] = f"Only its first {MAX_PACKAGES} packages are looked up."
        report.is_incomplete = True
    return packages[:MAX_PACKAGES]


def judge(report: Report, path: str, line: int, verdict: Verdict, is_install: bool) -> None:
    name, status = verdict.wanted.name, verdict.status
    message = " ".join(it.message for it in verdict.warnings if it.status is not Status.OK)
    if status is Status.UNKNOWN:
        report.unchecked[name] = message
        report.is_incomplete = True
        return
    report.checked[f"package {name}"] = verdict.wanted.ecosystem.label
    if status is Status.OK or (status is Status.STDLIB and not is_install):
        return
    is_misnamed = any(reason.code == "import-name" for reason in verdict.warnings)
    report.findings.append(
        Finding(
            path,
            line,
            name,
            f"package-{status}",
            "warning" if status is Status.WARNING else "error",
            message if name in message else f"{name}: {message}",
            tuple(verdict.suggestions),
            Fix(name, verdict.suggestions[0]) if is_misnamed else None,
        )
    )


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


def _installed(arguments: str, language: LanguageName) -> Iterator[PackageSpec]:
    arguments = re.split(r"&&|\|| #| \d?>+ |; ", arguments)[0]
    if _ELSEWHERE.search(arguments):
        return
    if len(arguments) > MAX_INSTALL_LENGTH:
        arguments = arguments[:MAX_INSTALL_LENGTH].rpartition(" ")[0]
    with contextlib.suppress(ValueError):
        words = shlex.split(arguments)
        for before, word in zip(["", *words], words, strict=False):
            is_file = re.search(r"\.(?:txt|whl|gz|zip|tgz)$", word)
            if not (word.startswith("-") or before in _TAKES_A_VALUE or is_file):
                with contextlib.suppress(UsageError):  # a path, a URL or a <placeholder>
                    yield parse_spec(
                        word.replace("@^", ">=") if language == "python" else word, language
                    )


def _word_edit(document: Document, line: int, old: str, new: str) -> TextEdit | None:
    if document.format == "notebook":
        return None
    text = document.text.split("\n")[line - 1]
    found = list(re.finditer(rf"(?<![\w.-]){re.escape(old)}(?![\w-])", text))
    return TextEdit(line, found[-1].start(), found[-1].end(), new) if found else None
