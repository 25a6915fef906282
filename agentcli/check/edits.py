"""Finds the errors that an edit adds to a file. Those that it had before are not the model's."""

import json
import re
import tempfile
import tomllib
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.grammars import faults_in, has_grammar, syntax_tree
from agentcli.check.checker import Checker
from agentcli.check.documents import Document
from agentcli.check.files import REQUIREMENTS
from agentcli.check.findings import Finding, error_on_line
from agentcli.check.packages import NAMES_INDEX, check_packages
from agentcli.check.references import Report
from agentcli.project.files.gate import Gate
from agentcli.registries.manifests.read import USUAL_NAMES, read_manifest
from agentcli.registries.spec import PackageSpec

_OPTION = re.compile(r"^\s*-.*", re.MULTILINE)


def added_errors(
    checker: Checker, path: Path, name: str, old: str, new: str, drafted: Collection[Path]
) -> list[Finding]:
    """Return the errors of `new` that `old` lacks. Unsaved `drafted` files may be imported."""
    added = _added_packages(checker, path, name, old, new)
    if not (after := _errors(checker, path, name, new)):
        return added
    before = _errors(checker, path, name, old)
    if any(error.kind == "syntax" for error in before):
        return added
    allowed = Counter((error.kind, error.name) for error in before)
    local = {Path(part).stem.replace("_", "-") for file in drafted for part in file.parts}
    for error in after:
        allowed[error.kind, error.name] -= 1
        is_local = error.name.partition(".")[0].replace("_", "-") in local
        if allowed[error.kind, error.name] < 0 and not is_local:
            added.append(error)
    return added


def is_manifest(path: Path) -> bool:
    return bool(REQUIREMENTS.fullmatch(path.name)) or path.name.lower() in USUAL_NAMES


def _errors(checker: Checker, path: Path, name: str, text: str) -> list[Finding]:
    if not text.strip():
        return []
    if faults := list(_syntax_errors(checker, path, name, text)):
        return faults
    if not checker.can_read(path):
        return []
    document = checker.document(name, text, path)
    errors = checker.check([document]).errors
    if document.format == "source" and not document.is_too_large:
        errors += checker.compile_errors(document)
    return errors


def _syntax_errors(checker: Checker, path: Path, name: str, text: str) -> Iterator[Finding]:
    """Parse data, and the languages that no analyzer reads."""

    def error(line: int, cause: str) -> Finding:
        message = f"It does not parse any more{cause and f': {cause}'}."
        return error_on_line(name, line, "", "syntax", message)

    parsers: dict[str, Callable[[str], object]] = {
        ".json": json.loads,
        ".ipynb": json.loads,
        ".toml": tomllib.loads,
        ".yaml": _parse_yaml,
        ".yml": _parse_yaml,
    }
    if parse := parsers.get(path.suffix.lower()):
        try:
            parse(text)
        except (ValueError, RecursionError) as fault:
            yield error(getattr(fault, "lineno", 1), str(fault))
    elif has_grammar(path) and not checker.can_read(path):
        for node in faults_in(syntax_tree(path, text.encode(errors="replace"))):
            yield error(node.start_point.row + 1, "")


def _parse_yaml(text: str) -> None:
    import yaml

    try:
        for _ in yaml.parse(text, yaml.SafeLoader):
            pass
    except yaml.YAMLError as error:
        raise ValueError(getattr(error, "problem", "")) from error


def _added_packages(checker: Checker, path: Path, name: str, old: str, new: str) -> list[Finding]:
    """Return the errors about the dependencies that an edit adds to a manifest."""
    # A package that is on the file's own index must be neither sent elsewhere nor called missing.
    if not is_manifest(path) or any(map(NAMES_INDEX.search, _OPTION.findall(new))):
        return []
    known, lines = _dependencies(path.name, old), new.lower().split("\n")
    specs = (
        (
            next((number for number, line in enumerate(lines, 1) if spec.name.lower() in line), 1),
            spec,
        )
        for spec in _dependencies(path.name, new)
        if spec not in known
    )
    document = Document(name, new, "source")
    return Report(check_packages(checker.packages, document, specs, is_install=True)).errors


def _dependencies(file_name: str, text: str) -> list[PackageSpec]:
    with tempfile.TemporaryDirectory() as folder, suppress(UsageError):
        is_for_pip = REQUIREMENTS.fullmatch(file_name)  # Its options would name other files.
        file = Path(folder, file_name)
        file.write_text(_OPTION.sub("", text) if is_for_pip else text, "utf-8", "replace")
        return read_manifest(file, Gate(Path(folder))).wanted
    return []
