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
_WITHOUT_GRAMMAR = ".vue .svelte .astro .mdx .css .scss .less .html .sh .bash".split()
_IMPORT = re.compile(
    r"""(?:\b(?P<verb>from|import|require\w*|include\w*|mock|src=|href=|url)[ (]{0,3}["']"""
    r"""|^[ \t]*(?:source|\.) +["']?)(?P<path>[^"'\s?#;]+)"""
    r"|^[ \t]*(?:pub\S* )?mod (?P<module>\w+);"
)
_MAPPED_PATH = re.compile(r""""([^"*]+)(\*?)"\s*:\s*\[\s*"([^"*]*)""")  # in a tsconfig's `paths`
_COMMENT = re.compile(r"\s*(?://|/?\*|# |<!--)")
_ALIAS = re.compile(r"^[@~#$]?/")
_SCRIPT_VERBS = ("from", "import", "require", "mock")
_CONFIGS = ("tsconfig.json", "tsconfig.app.json", "tsconfig.base.json", "jsconfig.json")
_INDEX_FILES = ("index", "mod")


def imports_of_lost_files(versions: Versions) -> Iterator[Finding]:
    lost = versions.before.files - versions.after.files
    stems = {path: path.name.partition(".")[0] for path in lost}
    words = {path.parent.name if it in _INDEX_FILES else it for path, it in stems.items()}
    words |= {"import", "require"} if set(stems.values()) & set(_INDEX_FILES) else set()
    for path in versions.holding(words, _imports_by_path):
        for number, line in enumerate(versions.after.text(path).split("\n"), 1):
            for found in () if _COMMENT.match(line) else _IMPORT.finditer(line):
                if _is_lost(found, path, versions):
                    name = found["path"] or found["module"]
                    message = f"After the edits, {name} leads to no file."
                    file = versions.name_of(path)
                    yield error_on_line(file, number, name, "missing-module", message)


def _is_lost(found: re.Match[str], path: Path, versions: Versions) -> bool:
    """Return whether an import worked before, or is new and relative, and now finds nothing."""
    if _leads_to_file(found, path, versions.after):
        return False
    if _leads_to_file(found, origin := versions.origin(path), versions.before):
        return True
    is_new = found["verb"] in _SCRIPT_VERBS and found[0] not in versions.before.text(origin)
    if not (is_new and found["path"].startswith(".")):
        return False
    # A file that git ignores may be there.
    places = (Path(os.path.normpath(it)) for it in _candidates(found, path, versions.after))
    return not any(place.is_file() and place not in versions.changed for place in places)


def _imports_by_path(path: Path) -> bool:
    is_source = has_grammar(path) or path.suffix.lower() in _WITHOUT_GRAMMAR
    return is_source and not path.suffix.startswith(".py")


def _leads_to_file(found: re.Match[str], importer: Path, version: Version) -> bool:
    return any(
        Path(os.path.normpath(it)) in version.files for it in _candidates(found, importer, version)
    )


def _candidates(found: re.Match[str], importer: Path, version: Version) -> Iterator[str]:
    if module := found["module"]:
        for folder in (importer.parent, importer.with_suffix("")):
            yield from (f"{folder}/{module}.rs", f"{folder}/{module}/mod.rs")
        return
    name, is_script = found["path"], found["verb"] in _SCRIPT_VERBS
    if name.startswith("."):
        starts = [importer.parent]
    elif is_script and (mapped := _mapped(name, importer, version)):
        starts, name = [mapped[0], mapped[0] / "src"], mapped[1]
    elif is_script and "/" not in name:
        return  # It names a package.
    else:  # An alias or a search path leads to some folder above, or to its `src`.
        starts = [folder / part for folder in importer.parents for part in ("", "src", "include")]
    name = _ALIAS.sub("", name)
    stems = {name, re.sub(r"\.[cm]?jsx?$", "", name)}  # TypeScript writes a.js for a.ts.
    yield from (f"{at}/{stem}{end}" for at in starts for stem in stems for end in _IMPLIED_ENDINGS)


def _mapped(name: str, importer: Path, version: Version) -> tuple[Path, str] | None:
    """Return the folder of the config that has an alias for the name, and the path from there."""
    configs = (folder / it for folder in importer.parents for it in _CONFIGS)
    for config in filter(version.files.__contains__, configs):
        for alias, star, target in _MAPPED_PATH.findall(version.text(config)):
            if name.startswith(alias) if star else name == alias:
                return config.parent, target + name.removeprefix(alias)
    return None
