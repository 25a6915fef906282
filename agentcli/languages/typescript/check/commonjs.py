"""Finds what goes wrong between CommonJS and modules.

Node reads a CommonJS module's names from its text, and finds none in `module.exports = library`.
And `require` gives the exports of a module as an object, which cannot be called.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from agentcli.base.paths import nearest
from agentcli.check.findings import Finding
from agentcli.check.references import Reference
from agentcli.languages.common.files import source_text
from agentcli.languages.typescript.check.unit import NOT_CALLABLE, Unit
from agentcli.languages.typescript.packages import NodePackage, package_name
from agentcli.languages.typescript.script import Import, Script

# Names that Node does find, or that it may find in another file.
_LISTS_NAMES = re.compile(
    r"\bexports(?:\.\w+|\[.{1,100}\]) ?=(?!=)|defineProperty\((?:module\.)?exports\b"
    r"|module\.exports ?= ?(?:\{|require\()|__export|^export ",
    re.MULTILINE,
)


def beyond_node(unit: Unit) -> Iterator[Reference]:
    """Warn of each value that is imported by name from a package that has only a default."""
    script, program = unit.script, unit.program
    sources = [source for source in script.imports if _takes_values(script, source)]
    if not (sources and _is_run_by_node(unit.file, is_answer=not script.document.path)):
        return
    for source in sources:
        package = (
            unit.package(source.module) if package_name(source.module) == source.module else None
        )
        if not (package and _has_only_default(package)):
            continue
        symbols = program.symbols_at(unit.file, [node.start_byte for node in source.names])
        for node, symbol in zip(source.names, symbols, strict=True):
            word, is_type = script.written(node), script.written(node.parent).startswith("type ")
            if symbol and program.target_of(symbol).is_value and not is_type and word != "default":
                message = (
                    f"{package.origin} is CommonJS, and Node cannot import {word} from it by name. "
                    f"Import its default, and take {word} from that."
                )
                name, span = f"{package.name}.{word}", script.span_of(node)
                finding = Finding(
                    script.document.name, span, name, "missing-name", "warning", message
                )
                yield Reference.of(finding, package.origin)


def called_modules(unit: Unit) -> Iterator[Reference]:
    """Warn of a call of what `require` gives, if the types say that it is no function."""
    script = unit.script
    for error in (each for each in unit.errors if each.code in NOT_CALLABLE):
        called = script.text[error.pos : error.end]
        is_module = any("'typeof import(" in each.text for each in error.with_causes())
        for source in script.imports if is_module else ():
            is_own = (
                source.bindings.get(called) == source.module
                or script.written(source.node) in called
            )
            if is_own and not source.default and (package := unit.package(source.module)):
                message = (
                    f"In {package.origin}, {source.module} is no function. Call one of its exports."
                )
                place = script.document.name, script.span(error.pos, error.end)
                finding = Finding(*place, source.module, "missing-name", "warning", message)
                yield Reference.of(finding, package.origin)


def _takes_values(script: Script, source: Import) -> bool:
    statement = script.written(source.node.parent)
    return bool(source.names) and bool(re.match(r"import\b(?! type\b)", statement))


def _is_run_by_node(file: Path, is_answer: bool) -> bool:
    """Return whether a script is surely a module of Node's own. A bundler allows such imports."""
    manifest = nearest("package.json", file.parent)
    project = NodePackage("", manifest.parent).manifest if manifest else {}
    scripts = project.get("scripts")
    is_built = isinstance(scripts, dict) and "build" in scripts
    is_module = file.suffix == ".mjs" or (is_answer and project.get("type") == "module")
    return is_module and not is_built


def _has_only_default(package: NodePackage) -> bool:
    if package.subpaths is not None or package.manifest.get("type") == "module":
        return False
    main = str(package.manifest.get("main") or "index.js")
    files = ((package.folder / f"{main}{ending}").resolve() for ending in ("", ".js", "/index.js"))
    entry = next((file for file in files if file.is_file()), None)
    if not (entry and entry.is_relative_to(package.folder.resolve())):
        return False
    code = source_text(entry)
    return "exports" in code and not _LISTS_NAMES.search(code)
