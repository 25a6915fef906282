"""Package verdicts for install lines, and for the imports of JavaScript and Rust."""

import contextlib
import re
import shlex
from collections.abc import Iterator
from typing import TypeVar

from agentcli.errors import UsageError
from agentcli.languages import Language
from agentcli.markdown import CodeBlock
from agentcli.packages.verdict import Status, Verdict
from agentcli.packages.wanted import Wanted, parse_wanted
from agentcli.verify.documents import Document
from agentcli.verify.findings import Finding, Fix, Report

T = TypeVar("T")
MAX_PACKAGES = 500  # that are looked up for one file
MAX_INSTALL_LENGTH = 20_000  # shlex is quadratic in the length of a word.
_INSTALLERS: dict[Language, str] = {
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
_SCRIPT_IMPORT = re.compile(
    r"""(?:\bfrom\s+|^\s*import\s+|\b(?:require|import)\()['"]((?:node:|@[\w.-]+/)?\w[\w.-]*)['"/]"""
)
_RUST_IMPORT = re.compile(r"^\s*(?:pub )?(?:use (?:::)?|extern crate )([a-z]\w*)")


def packages_in(document: Document, blocks: list[CodeBlock]) -> Iterator[tuple[int, Wanted, bool]]:
    """Each package with its line, and whether it is to be installed or only imported."""
    for number, line in _command_lines(document, blocks):
        for language, command in _COMMANDS.items():
            for arguments in command.findall(line):
                yield from ((number, wanted, True) for wanted in _installed(arguments, language))
    own = {"crate", "self", "super", *re.findall(r"\bmod (\w+)", document.text)}
    for block in blocks:
        is_rust = block.language == "rust"
        if is_rust or block.language in ("javascript", "typescript"):
            for number, line in enumerate(block.code.split("\n"), block.line):
                names = (_RUST_IMPORT if is_rust else _SCRIPT_IMPORT).findall(line)
                for name in names if not line.lstrip().startswith(("//", "*")) else ():
                    with contextlib.suppress(UsageError):
                        if not (is_rust and name in own):
                            yield (
                                number,
                                parse_wanted(name, "rust" if is_rust else "javascript"),
                                False,
                            )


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
    for block in blocks if document.format != "python" else ():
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


def _installed(arguments: str, language: Language) -> Iterator[Wanted]:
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
                    yield parse_wanted(
                        word.replace("@^", ">=") if language == "python" else word, language
                    )
