"""What a repair can learn from the versions that the tests run with, and from earlier ones."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from agentcli.apis.guides.advice import Note, notes_on
from agentcli.apis.guides.roles import role_of
from agentcli.base.cache import Cache
from agentcli.base.errors import ServiceError
from agentcli.languages.python.api.api import Api, Symbol
from agentcli.languages.python.docs.manual import shipped_with
from agentcli.languages.python.fixes.names import is_same_object, spellings_of
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import STDLIB, PythonPackage
from agentcli.languages.python.releases.absence import HISTORY_SECONDS, Absence, explain
from agentcli.languages.python.releases.history import MissingName
from agentcli.languages.repairs import Value

_NOT_FOR_USERS = re.compile(r"tests?|test_\w+|conftest|__main__|_?vendor(?:ed)?|examples?")
_PROSE = ("readme", "guide", "migration", "changelog")


class Library:
    def __init__(self, libraries: PythonLibraries, pinned: Sequence[PythonPackage]) -> None:
        self.libraries = libraries
        self.api = libraries.api_with(pinned)
        self._pinned = pinned
        self.sources = cache(self._sources)
        self.prose = cache(self._prose)
        self.absence = cache(self._absence)

    def package_of(self, name: str) -> PythonPackage | None:
        """Return `None` for the project's own code, and for what is not installed."""
        pinned = (package for package in self._pinned if package.owns(name))
        package = next(pinned, None) or self.libraries.owner_of(name)
        return package if package and package.is_published else None

    def requirements_of(self, package: PythonPackage) -> list[PythonPackage]:
        return list(filter(None, map(self.libraries.installed_package, package.requirements)))

    def shortest(self, name: str) -> str:
        """Return the name under which users reach an object."""
        symbol = self.api.find(name)
        spellings = (it for it in spellings_of(name) if is_same_object(symbol, self.api.find(it)))
        return min(spellings, key=lambda it: ("._" in it, it.count(".")), default=name)

    def name_of(self, value: Value | None) -> str:
        """Return the library's own module, function or class that a value is, or derives from."""
        for name in value.names if value else ():
            if name != "builtins.object" and self.package_of(name) and self.api.find(name):
                return self.shortest(name)
        return ""

    def old_api(self, absence: Absence) -> Api | None:
        """Return the last release that had a name."""
        version = absence.history.last_seen
        return self.api_at(absence.package, version) if version else None

    def api_at(self, package: PythonPackage, version: str) -> Api | None:
        try:
            return self.libraries.history.api_at(package, version, HISTORY_SECONDS)
        except ServiceError:
            return None

    def notes_on(self, package: PythonPackage, word: str, owner: str) -> list[Note]:
        """A package's own changelog need not name the package."""
        owner = "" if owner in package.roots else owner.rpartition(".")[2]
        return notes_on(word, owner, self.prose(package), package.origin)

    def homes_of(self, package: PythonPackage, word: str) -> Iterator[Symbol]:
        """Yield each module of this name, and each definition of it at the top of a module."""
        defines = re.compile(rf"^[ \t]{{0,4}}(?:(?:async )?def |class )?{word}\b ?[(:=\[]", re.M)
        for module, text in self.sources(package).items():
            is_module = module.endswith(f".{word}")
            if is_module or (word in text and defines.search(text)):
                symbol = self.api.find(self.shortest(module if is_module else f"{module}.{word}"))
                # An indented definition may be a method, beside an import of the same name.
                if symbol and (package.name == STDLIB or package.owns(symbol.main.module.path)):
                    yield symbol

    def defines(self, package: PythonPackage, word: str) -> bool:
        """Return whether anything in the package may have a member of this name."""
        texts = self.sources(package).values()
        return any(word in text and definition_of(word).search(text) for text in texts)

    def _absence(self, package: PythonPackage, missing: MissingName) -> Absence:
        absence = explain(self.libraries, package, missing)
        if absence.has_failed:
            self.libraries.feedback.notice(absence.history_error, once=True)
        return absence

    def _sources(self, package: PythonPackage) -> dict[str, str]:
        modules, texts = self.api.modules, {}
        for name in (it for root in package.roots for it in modules.walk(root, _NOT_FOR_USERS)):
            files = (file for file in modules.files(name) if file.is_text)
            files = (file for file in files if package.name != STDLIB or file.is_stub)
            data = b"\n".join(file.tree.read(file.path) or b"" for file in files)
            texts[name] = data.decode(errors="replace")
        return texts

    def _prose(self, package: PythonPackage) -> dict[str, str]:
        store, key = Cache("prose-1"), (package.origin, self.libraries.releases.may_use_web)
        if package.name == STDLIB:
            return {}
        if (texts := store.load(key, dict[str, str])) is None:
            self.libraries.feedback.status(f"Fetching the changelog of {package.origin}")
            shipped = shipped_with(package, self.libraries.releases)
            texts = {path: it for path, it in shipped.files.items() if role_of(path) in _PROSE}
            if not shipped.may_retry:
                store.store(key, texts)
        return texts


def definition_of(word: str) -> re.Pattern[str]:
    return re.compile(rf"def {word}\(|(?:self\.|^ +){word} ?(?:=[^=]|: \w)", re.MULTILINE)
