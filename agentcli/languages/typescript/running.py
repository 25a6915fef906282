"""Runs a script with an installed package, in the sandbox that sees no project."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from agentcli.base.errors import UsageError
from agentcli.languages.common.runtime import PlainToolchain
from agentcli.languages.typescript.packages import NodePackage
from agentcli.project.programs import find_program
from agentcli.project.project import Project
from agentcli.project.sandbox.empty import EmptySandbox
from agentcli.project.sandbox.watch import Finished

LISTING_SECONDS = 8
_LIST_EXPORTS = """
import(process.argv[1]).then((module) => {
  const names = [module, module.default ?? {}].flatMap((it) => Object.getOwnPropertyNames(it));
  require("fs").writeFileSync(`${require("os").tmpdir()}/report.json`, JSON.stringify(names));
  process.exit(0);
});
"""


def run_node(
    package: NodePackage,
    project: Project,
    arguments: list[str],
    files: Mapping[str, str],
    seconds: float,
) -> Finished:
    if package.label:
        raise UsageError("It is not installed.")
    if not any(folder.name == "node_modules" for folder in package.folder.parents):
        raise UsageError("The package is a part of the project.")
    node = node_of(project)
    sandbox = sandbox_with(package.folder, node, project)
    return sandbox.report_of([str(node), *arguments], files, seconds)


def node_of(project: Project) -> Path:
    if not (node := find_program("node", project.folder)):
        raise UsageError("Node is not installed.", "Install it, or leave out --run.")
    return node.resolve()


def sandbox_with(packages: Path, node: Path, project: Project, *readable: Path) -> EmptySandbox:
    """Only a folder that is really called node_modules is let in, wherever a link leads."""
    folders = [folder for folder in (packages, *packages.parents) if folder.name == "node_modules"]
    outer = [folder for folder in folders if folder.parent.parent.name != ".pnpm"] or folders
    own = [node.parent, node.parent.parent / "lib", *outer[:1], *readable]
    links = {"node_modules": folders[0]} if folders else {}
    return EmptySandbox(project.root, PlainToolchain([node.parent], own), links)


def exported_names(package: NodePackage, project: Project) -> set[str]:
    """Ask the package for its names. Return none if it cannot be asked."""
    with suppress(UsageError, msgspec.DecodeError):
        arguments = ["-e", _LIST_EXPORTS, "--", package.name]
        report = run_node(package, project, arguments, {}, LISTING_SECONDS).marker_text
        return msgspec.json.decode(report, type=set[str])
    return set()
