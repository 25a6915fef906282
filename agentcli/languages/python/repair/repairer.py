"""Python's implementation of `Repairer`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

from agentcli.apis.guides.advice import Note
from agentcli.base.errors import ServiceError
from agentcli.check.checker import Checker
from agentcli.check.documents import Document
from agentcli.check.spans import Span
from agentcli.languages.python.repair import forms, values
from agentcli.languages.python.repair.arguments import Arguments
from agentcli.languages.python.repair.assertions import assertions_in
from agentcli.languages.python.repair.call_forms import CallForms
from agentcli.languages.python.repair.calls import failed_calls
from agentcli.languages.python.repair.code import Proposal
from agentcli.languages.python.repair.codemods import Codemods
from agentcli.languages.python.repair.fields import optional_fields
from agentcli.languages.python.repair.keywords import lost_keywords
from agentcli.languages.python.repair.library import Library
from agentcli.languages.python.repair.lost import lost_names
from agentcli.languages.python.repair.modules import moved_modules
from agentcli.languages.python.repair.names import Successors
from agentcli.languages.python.repair.observing import observed_in
from agentcli.languages.repairs import Advice, Case, Observed, Repair
from agentcli.project.sandbox.sandbox import Sandbox
from agentcli.project.sandbox.watch import Finished


class PythonRepairer:
    def __init__(self, library: Library, checker: Checker, codemods: Codemods) -> None:
        self._codemods = codemods
        self._library = library
        self._checker = checker

    def observe(self, finished: Finished, name_of: Callable[[str], str]) -> Observed:
        return observed_in(finished, name_of)

    def assertions(self, document: Document) -> Sequence[Span]:
        return assertions_in(document)

    def advised(self, case: Case) -> Iterator[Repair]:
        return _repairs(self._advised(case), case)

    def guessed(self, case: Case) -> Iterator[Repair]:
        return _repairs(self._guessed(case), case)

    def codemods(self, case: Case, sandbox: Sandbox) -> Iterator[Repair]:
        failure, library = case.failure, self._library
        names = [lost.name for lost in lost_names(case, library, self._checker)]
        packages = map(library.package_of, filter(None, [*names, failure.callee, failure.missing]))
        for package in dict.fromkeys(packages) if not failure.is_caught else ():
            yield from self._codemods.repairs(package, case, sandbox) if package else ()

    def advice(self, case: Case) -> Advice:
        library, notes, names = self._library, list[Note](), list[str]()
        with suppress(ServiceError):
            for lost in lost_names(case, library, self._checker):
                successors = Successors(lost, case, library)
                notes += successors.notes
                names += successors.advised_names
            for call in failed_calls(case, library):
                notes += (it for each in lost_keywords(call, case, library) for it in each.notes)
                names.append(call.function.name)
        return Advice(list(map(str, notes)), names)

    def _advised(self, case: Case) -> Iterator[Proposal]:
        library = self._library
        yield from moved_modules(case, library)
        yield from values.advised_strings(case)
        for call in failed_calls(case, library):
            for keyword in lost_keywords(call, case, library):
                yield from keyword.advised()
            yield from Arguments(call, case, library).advised()
            yield from CallForms(call, case, library).advised()
        for lost in lost_names(case, library, self._checker):
            yield from Successors(lost, case, library).advised()
        yield from forms.awaited_contexts(case)
        yield from forms.advised_contexts(case)

    def _guessed(self, case: Case) -> Iterator[Proposal]:
        library = self._library
        yield from forms.needless_steps(case, library)
        yield from forms.open_callbacks(case, library)
        yield from optional_fields(case, library)
        for lost in lost_names(case, library, self._checker):
            yield from Successors(lost, case, library).guessed()
        yield from values.conversions(case, library)
        for call in failed_calls(case, library):
            for keyword in lost_keywords(call, case, library):
                yield from keyword.guessed()
            yield from CallForms(call, case, library).guessed()
            yield from Arguments(call, case, library).guessed()


def _repairs(proposals: Iterable[Proposal], case: Case) -> Iterator[Repair]:
    with suppress(ServiceError):  # An old release is fetched while it is read.
        yield from filter(None, (proposal.repair(case) for proposal in proposals))
