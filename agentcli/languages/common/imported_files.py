"""Finds the imports by path that edits leave with no file: `from "./a"`, `#include`, `mod a;`."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from agentcli.base.grammars import has_grammar
from agentcli.check.findings import Finding, error_on_line
from agentcli.project.code.versions import Version, Versions

_SCRIPTS = ".ts .tsx .d.ts .js .jsx .mjs .cjs .mts .cts".split()
_IMPLIED_ENDINGS = ["", *_SCRIPTS, *(f"/index{it}" for it in _SCRIPTS), ".json", ".vue", ".rb"]
_WITHOUT_GRAMMAR = (".vue", ".svelte", ".astro", ".mdx", ".css", ".scss", ".less", ".html")
_IMPORT = re.compile(
    r"""\b(?P<verb>from|import|require\w*|include\w*|mock|src=)[ (]{0,3}["'](?P<path>[^"'\s?]+)"""
    r"|^[ \t]*(?:pub\S* )?mod (?P<module>\w+);"
)
_COMMENT = re.compile(r"\s*(?://|/?\*|# |<!--)")
_ALIAS = re.compile(r"^[@~#$]?/")
_INDEX_FILES = ("index", "mod")


def imports_of_lost_files(versions: Versions) -> Iterator[Finding]:
    lost = versions.before.files - versions.after.files
    stems = {path: path.name.partition(".")[0] for path in lost}
    words = {path.parent.name if it in _INDEX_FILES else it for path, it in stems.items()}
    words |= {"'.", '".'} if set(stems.values()) & set(_INDEX_FILES) else set()
    for path in versions.holding(words, _imports_by_path) if lost else ():
        old_path = versions.origin(path)
        for number, line in enumerate(versions.after.text(path).split("\n"), 1):
            for found in () if _COMMENT.match(line) else _IMPORT.finditer(line):
                was_found = _leads_to_file(found, old_path, versions.before)
                if was_found and not _leads_to_file(found, path, versions.after):
                    name = found["path"] or found["module"]
                    message = f"{name} is imported here, but is no longer in that place."
                    file = versions.name_of(path)
                    yield error_on_line(file, number, name, "missing-module", message)


def _imports_by_path(path: Path) -> bool:
    is_source = has_grammar(path) or path.suffix.lower() in _WITHOUT_GRAMMAR
    return is_source and not path.suffix.startswith(".py")


def _leads_to_file(found: re.Match[str], importer: Path, version: Version) -> bool:
    return any(Path(os.path.normpath(it)) in version.files for it in _candidates(found, importer))


def _candidates(found: re.Match[str], importer: Path) -> Iterator[str]:
    if module := found["module"]:
        for folder in (importer.parent, importer.with_suffix("")):
            yield from (f"{folder}/{module}.rs", f"{folder}/{module}/mod.rs")
        return
    name, is_script = found["path"], found["verb"] in ("from", "import", "require", "mock")
    if name.startswith("."):
        starts = [importer.parent]
    elif is_script and "/" not in name:
        return  # It names a package.
    else:  # An alias or a search path leads to some folder above, or to its `src`.
        starts = [folder / part for folder in importer.parents for part in ("", "src", "include")]
    name = _ALIAS.sub("", name)
    stems = {name, re.sub(r"\.[cm]?jsx?$", "", name)}  # TypeScript writes a.js for a.ts.
    yield from (f"{at}/{stem}{end}" for at in starts for stem in stems for end in _IMPLIED_ENDINGS)
