"""Groups scripts into the compiler's programs, and has each one judged."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from agentcli.base.errors import AgentError, ServiceError, UsageError
from agentcli.base.markdown import CodeBlock
from agentcli.base.paths import nearest
from agentcli.check.documents import Document
from agentcli.check.packages import check_packages
from agentcli.check.references import Reference
from agentcli.languages.typescript.check.history import History
from agentcli.languages.typescript.check.judge import Judge
from agentcli.languages.typescript.check.undefined import forgotten_imports
from agentcli.languages.typescript.check.unit import Unit
from agentcli.languages.typescript.compiler.configs import SNIPPETS, Config, Configs
from agentcli.languages.typescript.compiler.program import Program
from agentcli.languages.typescript.libraries import NodeLibraries
from agentcli.languages.typescript.packages import NodePackage, package_name
from agentcli.languages.typescript.published import Overlay
from agentcli.languages.typescript.script import Script, script_of
from agentcli.registries.checker import PackageChecker
from agentcli.registries.spec import Ecosystem, PackageSpec
from agentcli.registries.stdlib import is_built_in

MAX_FETCHED = 10  # packages that pages import, and that are not installed


class Run:
    """`pinned` versions take the place of installed ones."""

    def __init__(
        self,
        libraries: NodeLibraries,
        packages: PackageChecker,
        pinned: Sequence[PackageSpec],
        question: str,
    ) -> None:
        self._libraries = libraries
        self._packages = packages
        self._pinned = [spec for spec in pinned if spec.ecosystem is Ecosystem.NPM]
        self._question = question
        self._history = History(libraries)

    def references(
        self, documents: Sequence[Document], blocks: Sequence[list[CodeBlock]]
    ) -> Iterator[list[Reference]]:
        scripts = [list(_scripts(*pair)) for pair in zip(documents, blocks, strict=True)]
        try:
            units = self._units([script for own in scripts for script in own])
        except ServiceError as error:
            return iter([[r for each in own for r in self._unread(each, error)] for own in scripts])
        return ([ref for each in own for ref in self._judged(units[each])] for own in scripts)

    def _judged(self, unit: Unit) -> list[Reference]:
        try:
            found = Judge(unit, self._libraries, self._packages, self._history).references()
            is_answer = not unit.script.document.path
            return [
                *found,
                *(forgotten_imports(unit, self._libraries, self._question) if is_answer else ()),
            ]
        except ServiceError as error:
            return self._unread(unit.script, error)

    def _units(self, scripts: list[Script]) -> dict[Script, Unit]:
        folder = self._libraries.project.folder
        # A few lines of JavaScript in an answer about Python are not worth a download.
        is_wanted = len(scripts) == 1 or any(s.is_typed or s.document.path for s in scripts)
        server = self._libraries.server(may_ask=is_wanted or bool(nearest("package.json", folder)))
        configs, groups = Configs(server), defaultdict[Config, dict[Path, Script]](dict)
        for number, script in enumerate(scripts):
            path = script.document.path
            if path and script.document.format == "source":
                file = path.with_suffix(script.suffix)
                if path.suffix.lower() != script.suffix:  # `run` may stand beside a `run.js`.
                    file = path.with_name(f"{path.name}.agentcli{script.suffix}")
                groups[configs.of(file)][file] = script
            else:
                home = path.parent if path else folder
                groups[SNIPPETS][home / f"agentcli-snippet-{number}{script.suffix}"] = script
        pinned, units = Overlay(), dict[Script, Unit]()
        for spec in self._pinned:
            pinned |= self._libraries.published.overlay(spec)
        for config, files in groups.items():
            overlay = self._node_types(files) | pinned
            overlay = self._fetched(files) | overlay if config is SNIPPETS else overlay
            texts = {file: Unit.text_of(script) for file, script in files.items()}
            links = overlay.links_from({file.parent for file in files})
            program = Program(server, texts, sorted(config.files), config.options, links)
            units |= {s: Unit(s, file, program, config, overlay) for file, s in files.items()}
        return units

    def _node_types(self, files: dict[Path, Script]) -> Overlay:
        """Fetch Node's types if the project lacks them: many classes inherit from one of Node's."""
        has_imports = any(any(_imported(script)) for script in files.values())
        if has_imports and not NodePackage.installed("@types/node", next(iter(files)).parent):
            with suppress(AgentError):
                return self._libraries.published.overlay(PackageSpec(Ecosystem.NPM, "@types/node"))
        return Overlay()

    def _fetched(self, files: dict[Path, Script]) -> Overlay:
        """Fetch what answers and pages import, since they need not be about this project."""
        missing = {
            spec.name: spec
            for file, script in files.items()
            for _, spec in _imported(script)
            if not NodePackage.installed(spec.name, file.parent)
        }
        overlay, specs = Overlay(), [s for s in missing.values() if not is_built_in(s, (0, 0))]
        for spec in specs[:MAX_FETCHED]:
            with suppress(AgentError):  # The registry's verdict on the name says why.
                overlay |= self._libraries.published.overlay(spec)
        return overlay

    def _unread(self, script: Script, error: ServiceError) -> list[Reference]:
        """Without the compiler, only the packages that a page imports can be checked."""
        document, is_page = script.document, script.document.format != "source"
        start = len(script.text) - len(script.text.lstrip())
        name = f"{'typescript' if script.is_typed else 'javascript'} code"
        failure = Reference.failed(document.name, name, str(error), script.span(start, start))
        if not is_page:
            return [structs.replace(failure, name=f"{script.suffix} files")]
        found = check_packages(self._packages, document, _imported(script), is_install=False)
        return [*found, failure]


def _scripts(document: Document, blocks: list[CodeBlock]) -> Iterator[Script]:
    """A block with no imports of its own goes on from the one before it."""
    if blocks and document.format == "source" and document.path:
        yield script_of(document)
        return
    groups: list[list[CodeBlock]] = []
    for block in blocks:
        if not groups or Script(document, [block], ".tsx").imports:
            groups.append([])
        groups[-1].append(block)
    for group in groups:
        is_typed = any(block.language == "typescript" for block in group)
        script = Script(document, group, ".ts" if is_typed else ".js")
        yield Script(document, group, ".tsx") if is_typed and script.tree.has_error else script


def _imported(script: Script) -> Iterator[tuple[int, PackageSpec]]:
    for each in script.imports:
        with suppress(UsageError):
            spec = PackageSpec(Ecosystem.NPM, package_name(each.module))
            yield script.span_of(each.node).line, spec
