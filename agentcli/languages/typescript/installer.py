"""Installs new versions in a throwaway folder, with npm. No script of theirs runs."""

import json
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.languages.common.installing import run_installer
from agentcli.languages.typescript.packages import SCRIPTS, NodePackage
from agentcli.languages.typescript.running import node_of
from agentcli.project.project import Project
from agentcli.registries.index import Index

# Each keeps its own dependencies inside, and finds its peers in the project.
_OPTIONS = "--ignore-scripts --install-strategy=nested --legacy-peer-deps --no-audit --no-fund"
_WITNESS = r"""
;try {{
  process.getBuiltinModule("fs").appendFileSync(process.env.AGENTCLI_LOG, {name} + "\n");
}} catch (_) {{}}
"""


def install(name: str, version: str, index: Index, folder: Path, project: Project) -> NodePackage:
    """Each of its scripts gets a last line, which notes that a run has loaded the package."""
    node = node_of(project)
    places = (node.parent.parent / "lib", node.parent, Path("/usr/share/nodejs"))
    programs = (it / part / "npm/bin/npm-cli.js" for it in places for part in ("node_modules", "."))
    if not (npm := next(filter(Path.is_file, programs), None)):
        raise UsageError("npm is not installed beside Node.", "Install it, or leave out --test.")
    folder.mkdir(parents=True)
    (folder / "package.json").write_text(json.dumps({"dependencies": {name: version}}), "utf-8")
    command = [str(node), str(npm), "install", *_OPTIONS.split(), "--registry", index.url]
    run_installer(command, folder, f"{name} {version}")
    package = NodePackage(name, folder / "node_modules" / name)
    for file in list(package.files(SCRIPTS)):
        with file.open("a", encoding="utf-8") as script:
            script.write(_WITNESS.format(name=json.dumps(name)))
    return package
