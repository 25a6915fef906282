"""One script in a program: what the compiler objects to, and which library that concerns."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from agentcli.languages.common.files import source_text
from agentcli.languages.typescript.compiler.configs import Config
from agentcli.languages.typescript.compiler.program import Diagnostic, Json, Program, Symbol
from agentcli.languages.typescript.packages import NodePackage, package_name, typings_name
from agentcli.languages.typescript.published import Overlay
from agentcli.languages.typescript.script import Script

NOT_CALLABLE = (2349, 2351)
NO_EXPORT = (1192, 2305, 2459, 2460, 2613, 2614, 2694, 2724)
NO_MEMBER = (2339, 2551)
NO_KEY = (2353, 2561)
MAX_KEY_DISTANCE = 2000  # from the start of a call whose overloads all fail


@dataclass(frozen=True)
class Absence:
    """A name that the types lack."""

    position: int
    kind: str  # export, member or key
    owner: str  # the type, as the compiler prints it
    is_of_union: bool = False  # Another type in the union may have it.


@dataclass(frozen=True, eq=False)
class Unit:
    script: Script
    file: Path
    program: Program
    config: Config
    overlay: Overlay

    @staticmethod
    def text_of(script: Script) -> str:
        return script.text.replace("@ts-nocheck", " " * len("@ts-nocheck"))

    @cached_property
    def errors(self) -> list[Diagnostic]:
        return self.program.diagnostics(self.file, "Semantic")

    @cached_property
    def absences(self) -> dict[int, Absence]:
        return {each.position: each for error in self.errors for each in self._absences_in(error)}

    @cached_property
    def deprecations(self) -> dict[int, tuple[str, str]]:
        """The file and the words of each deprecation, by the place of the name."""
        hints = self.program.diagnostics(self.file, "Suggestion")
        tags = ((hint.pos, hint.related_information) for hint in hints if hint.reports_deprecated)
        return {at: (tag[0]["fileName"], _words_of(tag[0])) for at, tag in tags if tag}

    def package(self, name: str) -> NodePackage | None:
        return self.overlay.packages.get(name) or NodePackage.installed(name, self.file.parent)

    @cached_property
    def imported(self) -> list[NodePackage]:
        names = dict.fromkeys(package_name(each.module) for each in self.script.imports)
        return list(filter(None, map(self.package, filter(None, names))))

    def library_of(self, file: str) -> NodePackage | None:
        """Return the package that the user knows a file's types by: express, not its @types."""
        if file not in self._libraries:
            owner = NodePackage.holding(file)
            self._libraries[file] = self._facing(owner) if owner else None
        return self._libraries[file]

    def owner_of(self, choices: Iterable[Symbol]) -> NodePackage | None:
        """Return the library that declares most of a type, unless the project itself does."""
        files = [symbol.file for symbol in choices if symbol.file]
        counts = Counter(self.library_of(file) for file in files if not _is_built_in(file))
        ranked = [library for library, _ in counts.most_common()]
        # A library's class may inherit most of its members from one of Node's.
        imported = (library for library in ranked if library in self.imported)
        return next(imported, ranked[0]) if ranked and ranked[0] else None

    @cached_property
    def _libraries(self) -> dict[str, NodePackage | None]:
        return {}

    def _facing(self, owner: NodePackage) -> NodePackage:
        for package in self.imported:
            if owner.name in (package.name, typings_name(package.name)):
                return package
        for package in self.imported if owner.name != "@types/node" else ():
            typings = self.package(typings_name(package.name)) or package
            if owner.name in package.dependencies | typings.dependencies:
                return package
        is_typings = owner.name.startswith("@types/") and owner.name != "@types/node"
        return (self.package(owner.name.removeprefix("@types/")) if is_typings else None) or owner

    def _absences_in(self, error: Diagnostic) -> Iterator[Absence]:
        if error.code in NO_EXPORT:
            yield Absence(error.pos, "export", "")
        elif error.code in NOT_CALLABLE:  # A module that has no default export stands in for one.
            called = self.script.text[error.pos : error.end]
            is_module = any("'typeof import(" in each.text for each in error.with_causes())
            for source in self.script.imports if is_module else ():
                if source.default and self.script.written(source.default) == called:
                    yield Absence(source.default.start_byte, "export", "")
        elif error.code in NO_MEMBER:
            yield Absence(error.pos, "member", _type_in(error), bool(error.message_chain))
        elif keys := [each for each in error.with_causes() if each.code in NO_KEY + NO_MEMBER]:
            quoted = re.search(r"'\"?([\w$-]+)\"?' does not", keys[-1].text)
            near = self.script.text[error.pos : max(error.end, error.pos + MAX_KEY_DISTANCE)]
            if quoted and (key := re.search(rf"(?<![\w$.]){re.escape(quoted[1])}\b", near)):
                yield Absence(error.pos + key.start(), "key", _type_in(keys[-1]))


def _is_built_in(file: str) -> bool:
    return bool(re.search(r"/lib/lib\.[\w.]+\.d\.ts$", file))


def _type_in(error: Diagnostic) -> str:
    found = re.search(r"(?:on|in) type '(?:typeof )?(\w+)", error.text)
    return found[1] if found and found[1] != "import" else ""


def _words_of(tag: Json) -> str:
    """Return the text of a `@deprecated` tag, given its place."""
    lines = source_text(Path(tag["fileName"])).split("\n")
    text = "\n".join(lines[tag["startPosition"]["line"] : tag["endPosition"]["line"] + 1])
    words = re.split(r"\*/|\n\s*\* ?@", text.partition("@deprecated")[2])[0]
    return " ".join(re.sub(r"(?m)^\s*\*|\{@link ([^}]*)\}", r"\1", words).split())
