"""The npm packages of one project, and the compiler that reads them."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

from agentcli.apis.releases import Releases
from agentcli.base.errors import DeclinedError, NotFoundError, ServiceError
from agentcli.base.feedback import Feedback
from agentcli.base.markdown import MAX_READ, prose_of
from agentcli.languages.typescript.compiler.configs import SNIPPETS
from agentcli.languages.typescript.compiler.install import HOW_TO_INSTALL, compiler_path, install
from agentcli.languages.typescript.compiler.program import Program, Symbol
from agentcli.languages.typescript.compiler.server import Server
from agentcli.languages.typescript.packages import (
    SCRIPTS,
    NodePackage,
    Words,
    package_name,
    typings_name,
)
from agentcli.languages.typescript.published import Overlay, Published
from agentcli.project.files.walk import walk
from agentcli.project.project import Project
from agentcli.registries.manifests.declared import dependencies
from agentcli.registries.spec import Ecosystem

MAX_OWN_FILES = 5000
_NO_COMPILER = "TypeScript's compiler is not installed."


class NoCompilerError(ServiceError):
    """The compiler is not installed, and cannot be fetched now."""


class NodeLibraries:
    def __init__(self, project: Project, releases: Releases, feedback: Feedback) -> None:
        self.project = project
        self.feedback = feedback
        self.published = Published(releases)
        self.releases = releases
        self._last_loaded: tuple[str, dict[Path, Path], Program] | None = None
        self._server: Server | None = None
        self._refusal: NoCompilerError | None = None

    def server(self, may_ask: bool = True) -> Server:
        """Start the compiler. If it is missing, offer once to fetch it."""
        if not (self._server or compiler_path().exists()):
            if self._refusal or not may_ask or self.releases.fetcher.offline:
                raise self._refusal or NoCompilerError(_NO_COMPILER, HOW_TO_INSTALL)
            try:
                install(self.releases, self.feedback)
            except (ServiceError, NotFoundError) as error:  # A mirror may lack it.
                cause = "" if isinstance(error, DeclinedError) else f" {error.message}"
                self._refusal = NoCompilerError(_NO_COMPILER + cause, HOW_TO_INSTALL)
                raise self._refusal from error
        self._server = self._server or Server(compiler_path())
        return self._server

    def installed(self, name: str) -> NodePackage | None:
        return NodePackage.installed(name, self.project.folder)

    @cached_property
    def declared(self) -> list[str]:
        return list(dict.fromkeys(spec.name for spec in dependencies(self.project, Ecosystem.NPM)))

    def named_in(self, question: str) -> list[NodePackage]:
        """Return the installed dependencies that a question names."""
        words = re.findall(r"@?[\w/.-]*\w", prose_of(question).lower(), re.ASCII)
        words += re.findall(r"""(?:from |require\()['"](@?[\w/.-]+)""", question[:MAX_READ])
        words += map(str.lower, re.findall(r"(\w+)-[A-Z][a-z]", prose_of(question)))  # as in German
        words += [re.split(r"(?<=\w)[./]", word)[0] for word in words]
        names = (word for word in dict.fromkeys(words) if word in self.declared)
        return list(filter(None, map(self.installed, (n for n in names if n != "typescript"))))

    def typings_of(self, package: NodePackage, overlay: Overlay) -> NodePackage | None:
        name = typings_name(package.name)
        return overlay.packages.get(name) or (None if package.label else self.installed(name))

    def modules(
        self, names: Sequence[str], overlay: Overlay
    ) -> tuple[Program, list[Symbol | None]]:
        """Load modules as a file in the project's folder would. One with no types is `None`."""
        folder, text, positions = self.project.folder, "", []
        for number, name in enumerate(names):
            text += f"import * as m{number} from "
            positions.append(len(text) + 1)
            text += f'"{name}";\n'
        file, links = folder / "agentcli-modules.ts", overlay.links_from({folder})
        if not self._last_loaded or self._last_loaded[:2] != (text, links):
            program = Program(self.server(), {file: text}, [], SNIPPETS.options, links)
            self._last_loaded = text, links, program
        return self._last_loaded[2], self._last_loaded[2].symbols_at(file, positions)

    @cached_property
    def own_words(self) -> Words:
        root = self.project.root
        files = (file for file in walk(root) if file.name.endswith((*SCRIPTS, ".ts", ".jsx")))
        return Words.of(islice(filter(self.project.files.allows, files), MAX_OWN_FILES))

    @cached_property
    def plugins(self) -> list[NodePackage]:
        """The dependencies that run with the project, and so may add to each other's objects."""
        names = filter(package_name, NodePackage("", self.project.folder).dependencies)
        return list(filter(None, map(self.installed, names)))
