"""Python's implementation of `Tutor`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, filterfalse, islice
from typing import TYPE_CHECKING

from agentcli.apis.entry import Entry
from agentcli.check.findings import Finding
from agentcli.languages.python.aliases import ALIASES
from agentcli.languages.python.docs.mentions import meant_packages
from agentcli.languages.python.docs.questions import is_built_in, topic_of
from agentcli.languages.python.docs.usage import everyday_calls
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import PythonPackage
from agentcli.languages.python.teaching.variants import is_for_other_variants

if TYPE_CHECKING:
    from agentcli.apis.search.needed import TaskSearch
    from agentcli.languages.python.teaching.lessons import Lesson

MAX_PACKAGES = 2
MAX_ALTERNATIVES = 4
MAX_READ = 2000  # search results, when only some can be used
WELL_KNOWN_CALLS = 30  # in the set of everyday programs
_EVERYDAY_MEMBERS = {name for kind in (str, list, dict, set) for name in dir(kind)}


class PythonTutor:
    function_start = "\n\ndef"
    function_ends = ("\n#", "\nprint(", "\nif __name__")

    def __init__(self, libraries: PythonLibraries) -> None:
        self._libraries = libraries

    def libraries_in(self, question: str) -> list[str]:
        return [package.name for package in self._packages(question)]

    def knows(self, name: str, question: str) -> bool:
        return is_built_in(name) or any(self._has(it, name) for it in self._packages(question))

    def uses(self, library: str, code: str) -> bool:
        from agentcli.languages.python.teaching.imports import used_modules

        package = self._libraries.installed_package(library)
        if not package or not used_modules(code).isdisjoint(
            root.partition(".")[0] for root in package.roots
        ):
            return True
        # It may be given the library's objects, and so need no import.
        members = set(re.findall(r"\.([A-Za-z]\w*)", code)) - _EVERYDAY_MEMBERS
        pairs = set(re.findall(r"(?<![\w.])([a-z]+)\.(\w+)", code))  # `series` may be a `Series`.
        typed = (f"{root}.{it.title()}.{member}" for root in package.roots for it, member in pairs)
        return any(self._has(package, it) for it in members) or any(map(package.api.find, typed))

    def search(self, question: str) -> "TaskSearch | None":
        scope = [package for package in self._packages(question) if not _is_well_known(package)]
        if not scope:
            return None
        from agentcli.apis.search.needed import TaskSearch
        from agentcli.languages.python.docs.manual import manual_of
        from agentcli.languages.python.docs.search import topic_in

        def is_usable(api: Entry) -> bool:
            return _is_worth_teaching(api) and not self._is_for_other_variants(api)

        manuals = [manual_of(package, self._libraries) for package in scope]
        return TaskSearch(topic_in(question, scope), manuals, self._libraries.meaning, is_usable)

    def imports_in(self, code: str, question: str) -> str:
        """One that would hide a built-in name is left for the model to write."""
        from agentcli.languages.python.examples.statements import joined, statements_in

        packages = self._packages(question)
        lines = re.findall(r"(?m)^(?:# )?((?:from|import) ([\w.]+).*)", code)
        own = [line for line, module in lines if any(it.owns(module) for it in packages)]
        roots = (root for package in packages for root in package.roots if f"# {root}." in code)
        own = own or [f"import {root}" for root in roots]
        kept = (it for it in own if not any(map(is_built_in, re.findall(r"(\w+)(?:,|$)", it))))
        statements = [each for line in kept for each in statements_in(line) or ()]
        binders: dict[frozenset[str], str] = {}  # `import a` rules out `from a import a`
        for each in sorted(statements, key=lambda each: not each.changes):
            binders.setdefault(each.binds, each.text)
        imports = [it.text for it in statements if it.changes or binders[it.binds] == it.text]
        return "".join(f"{line}\n" for line in joined(imports))

    def alternatives(self, finding: Finding, question: str) -> list[Entry]:
        from agentcli.languages.python.docs.search import search_in

        name = finding.name.partition("(")[0]
        package = self._libraries.owner_of(name)
        if package and (misused := package.api.find(name)):
            return [package.entry(misused)]
        if package is self._libraries.stdlib:
            return []
        owner_name, _, leaf = name.rpartition(".")
        # The wrong name says what the model meant, so it counts as a part of the question.
        scope = [package] if package else self._packages(question)
        found = islice(search_in(self._libraries, f"{leaf} {question}", scope), MAX_READ)
        owner = package.api.find(owner_name) if package else None
        if not (package and owner and owner.kind == "class"):
            callables = (api for api in found if api.signature)
            return _usable(filterfalse(self._is_for_other_variants, callables), MAX_ALTERNATIVES)
        names = chain(map(_leaf, finding.suggestions[:2]), (api.leaf for api in found))
        members = filter(None, map(owner.member, chain(names, owner.names())))
        entries = map(package.entry, members)
        return _usable(filterfalse(self._is_for_other_variants, entries), MAX_ALTERNATIVES)

    def comment(self, text: str, apis: Sequence[Entry], question: str) -> str:
        lines = [*text.splitlines(), *self._lesson_on(apis).in_brief(topic_of(question))]
        return "".join(f"# {line}\n" for line in lines)

    def with_needed_imports(self, answer: str, apis: Sequence[Entry], question: str) -> str:
        from agentcli.languages.python.teaching.imports import with_needed_imports

        def import_of(name: str) -> str:
            lesson = self._lesson_on([*self._named(name, question), *apis])
            return lesson.import_of(name) or _import_in_examples(name, apis)

        return with_needed_imports(answer, import_of)

    def _has(self, package: PythonPackage, name: str) -> bool:
        found = self._libraries.index_of(package).named(name)
        return any(entry.leaf == name for _, entry in found)

    def _lesson_on(self, apis: Sequence[Entry]) -> "Lesson":
        from agentcli.languages.python.teaching.lessons import Lesson  # Most questions need none.

        return Lesson(apis, self._libraries)

    def _is_for_other_variants(self, api: Entry) -> bool:
        return is_for_other_variants(api.name, self._libraries)

    def _packages(self, question: str) -> list[PythonPackage]:
        return meant_packages(self._libraries, question)[:MAX_PACKAGES]

    def _named(self, name: str, question: str) -> Iterator[Entry]:
        """Yield what the question's packages call so: a class, or a function at their top."""
        for package in self._packages(question) if name not in ALIASES else ():
            found = [entry for _, entry in self._libraries.index_of(package).named(name)]
            exact = [entry for entry in found if entry.leaf == name and not entry.deprecated]
            yield from [it for it in exact if name[0].isupper() or it.name.count(".") == 1][:1]


def _usable(entries: Iterable[Entry], count: int) -> list[Entry]:
    """Return the first that are worth teaching. Of several with one name, only the best is."""
    usable: dict[str, Entry] = {}
    for entry in islice(entries, MAX_READ):
        if not (entry.deprecated or entry.name.endswith(("Error", "Exception"))):
            usable.setdefault(entry.leaf, entry)
        if len(usable) == count:
            break
    return list(usable.values())


def _is_worth_teaching(api: Entry) -> bool:
    return bool(api.signature) and not api.leaf.startswith("_") and not api.name.endswith("Error")


def _import_in_examples(name: str, entries: Sequence[Entry]) -> str:
    from agentcli.languages.python.examples.statements import statements_in

    examples = (statements_in(entry.example.code) or () for entry in entries if entry.example)
    imports = (each for statements in examples for each in statements if each.is_import)
    return next((each.text for each in imports if name in each.binds), "")


def _leaf(name: str) -> str:
    return name.rpartition(".")[2]


def _is_well_known(package: PythonPackage) -> bool:
    calls = sum(count for name, count in everyday_calls().items() if package.owns(name))
    return calls >= WELL_KNOWN_CALLS
