"""What the rest of the program may ask of a programming language.

Each part of a language is a protocol of its own. It must have documentation and an analyzer.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

if TYPE_CHECKING:
    from agentcli.apis.entry import Docs, Entry
    from agentcli.apis.moves import Move
    from agentcli.apis.search.needed import TaskSearch
    from agentcli.base.language_names import LanguageName
    from agentcli.base.messages import Attachment, Source
    from agentcli.check.analyzer import Analyzer
    from agentcli.check.checker import Checker
    from agentcli.check.documents import Document
    from agentcli.check.findings import Finding
    from agentcli.check.spans import Span
    from agentcli.languages.repairs import Advice, Case, Observed, Repair
    from agentcli.languages.trial import AnswerCode, Trial
    from agentcli.project.code.versions import Versions
    from agentcli.project.sandbox.empty import EmptySandbox
    from agentcli.project.sandbox.sandbox import Sandbox, Toolchain
    from agentcli.project.sandbox.watch import Finished
    from agentcli.registries.spec import PackageSpec

TEST_LOG = "agentcli-log"


class Language(Protocol):
    """One language, as one project uses it."""

    @property
    def names(self) -> tuple[LanguageName, ...]:
        """The names that it answers to. JavaScript and TypeScript share one implementation."""

    @property
    def manifests(self) -> tuple[str, ...]:
        """The patterns of the files that mark a project in this language."""

    @property
    def suffixes(self) -> tuple[str, ...]:
        """The endings of the files that its editor works on."""

    @property
    def docs(self) -> Documentation: ...

    def analyzer(self, pinned: Sequence[PackageSpec], question: str) -> Analyzer:
        """Return its part of a check.

        `pinned` versions take the place of installed ones. `question` is what the code answers.
        """

    def own_uses(self, versions: Versions) -> OwnUses:
        """Find the uses of the project's own code, in this language, that the edits have broken."""

    @property
    def tutor(self) -> Tutor | None: ...

    @property
    def editor(self) -> Editor | None: ...

    @property
    def upgrader(self) -> Upgrader | None: ...

    @property
    def runtime(self) -> Runtime | None:
        """Raises `UsageError` if the project has no environment to run the code in."""


class Documentation(Protocol):
    """Reads what the project's library versions say about themselves."""

    def look_up(self, query: str, package: PackageSpec | None, count: int) -> Docs:
        """Return documentation for a name or a plain question."""

    def packages_in(self, question: str) -> list[Source]:
        """Return the installed packages that a question names, titled with their versions."""

    def entries_for(self, question: str) -> Iterator[Entry]:
        """Yield documentation for the names in a question, and what became of missing ones."""

    def names_in(self, question: str) -> list[str]:
        """Return the dotted names in a question that belong to a library."""

    def names_missing_in(self, output: str) -> list[str]:
        """Return the full names that a program's error messages say are missing."""


class Tutor(Protocol):
    """Prepares a model for writing code with libraries that it may not know."""

    @property
    def function_start(self) -> str:
        """What begins a function after the imports, with the usual blank lines."""

    @property
    def function_ends(self) -> Sequence[str]:
        """What a model writes after a function, when it goes on to show its use."""

    def libraries_in(self, question: str) -> list[str]:
        """Return the installed libraries that a question names."""

    def knows(self, name: str, question: str) -> bool:
        """Return whether the language or one of those libraries has a function of this name."""

    def uses(self, library: str, code: str) -> bool:
        """Return whether the code may make use of the library. A mere import is no use."""

    def search(self, question: str) -> TaskSearch | None:
        """Return a search in the question's libraries. A well-known one needs none."""

    def imports_in(self, code: str, question: str) -> str:
        """Return the whole lines with which some code imports the question's libraries."""

    def alternatives(self, finding: Finding, question: str) -> list[Entry]:
        """Return real APIs that may do what a wrong name was meant to, or the misused one."""

    def comment(self, text: str, apis: Sequence[Entry], question: str) -> str:
        """Return a comment that holds the text and shows how to call the APIs."""

    def with_needed_imports(self, answer: str, apis: Sequence[Entry], question: str) -> str:
        """Drop an answer's unused imports, and add those of the question's libraries it lacks."""


class Editor(Protocol):
    """Finds definitions in source files, and replaces them with those of an answer."""

    def named_definitions(self, file: Attachment, question: str) -> list[Attachment]:
        """Return the definitions in a file that a question names, unless they are too many."""

    def splice(
        self, code: str, files: Mapping[Path, str], shown: Container[str], read: str
    ) -> Iterator[tuple[Path, str]]:
        """Yield each file that the functions in `code` change, with its new text.

        A function that is not in the text that the model has `read` is a guess, and is left out.
        Of several methods with one name, the one that is `shown` as `Class.name` is meant.
        Raise `UsageError` if a function fits several places, or a part of it is left out.
        """

    def add(
        self, code: str, files: Mapping[Path, str], shown: Container[str], wanted: Container[str]
    ) -> Iterator[tuple[Path, str]]:
        """Yield each file that gains a `wanted` definition of `code`, with its new text.

        A method goes to its class, or else to the class that is `shown`. A function or a class is
        added only if there is one file.
        """

    def is_plain_rename(self, texts: Iterable[str], old: str, new: str) -> bool:
        """Return whether replacing the word in these files only renames one definition."""

    def is_renamed_copy(self, code: str, files: Mapping[Path, str], named: Container[str]) -> bool:
        """Return whether `code` copies a definition under another name, and both are `named`."""

    def left_out(self, code: str, files: Mapping[Path, str]) -> list[str]:
        """Return the names that `code` defines and that none of the files has in that form."""

    def code_of(self, answer: str) -> AnswerCode:
        """Join the blocks of this language in an answer into one program."""


class Runtime(Protocol):
    """Runs code in the sandbox, and reads what a failed run printed."""

    @property
    def toolchain(self) -> Toolchain: ...

    def empty_sandbox(self) -> EmptySandbox | None:
        """Return the sandbox that sees no project, if an answer can be tried there."""

    def code_of(self, answer: str) -> AnswerCode:
        """Join the blocks of this language in an answer into one program."""

    def call_opening(self, remark: str, variable: str) -> str:
        """Return a comment with the remark, and the start of a line that sets the variable."""

    def file_opening(self, name: str) -> str:
        """Return the start of code that writes a text file, up to its text."""

    def example_call(self, text: str, code: AnswerCode) -> str:
        """Return the whole statements at the start of a text, without what `code` has already."""

    def run_script(
        self, sandbox: Sandbox | EmptySandbox, answer: AnswerCode, example: str
    ) -> Trial:
        """Run an answer's code with an example: a call after it, or else a set-up before it."""

    def type_mistakes(self, code: str) -> list[tuple[int, str]]:
        """Return the line and message of what a type checker is nearly sure of."""

    def run_tests(self, sandbox: Sandbox, command: str, code: str) -> Finished:
        """Run the user's tests, which may import `code`. `left_marker` says whether they did."""

    def tests_can_use_answer(self, command: str) -> bool:
        """Return whether the test command, or a file of the project, refers to an answer's code."""

    def names_answer(self, command: str) -> bool:
        """Return whether the test command itself refers to an answer's code."""

    def explain_failure(self, finished: Finished, code: str) -> str:
        """Shorten the output of failed tests to what a model needs."""

    def suspects(self, failure: str, question: str) -> list[Attachment]:
        """Return the project's functions that are most likely to cause a failure."""


class Upgrader(Protocol):
    """Compares versions of the project's libraries, and tries new ones."""

    def dependencies(self) -> list[PackageSpec]:
        """Return what the project's manifests ask for."""

    def installed_version(self, name: str) -> str:
        """Return "" if the package is not installed."""

    def companions(self, moves: Sequence[Move]) -> list[Move]:
        """Return the moves of other installed packages that these ones force."""

    def requirements(self, name: str, version: str) -> list[PackageSpec]:
        """Return what a release needs of the packages that are installed beside it."""

    def import_pattern(self, move: Move) -> re.Pattern[str]:
        """Return a pattern that finds an import of the package in any text."""

    def lost_tags(self, move: Move, words: Collection[str]) -> set[str]:
        """Return those words of a project's templates that only the old version defines."""

    def analyzers(self, moves: Sequence[Move]) -> tuple[Analyzer, Analyzer]:
        """Return analyzers for the old and new versions. The second sees silent changes too."""

    def toolchains(
        self, moves: Sequence[Move], added: Sequence[str], folder: Path
    ) -> tuple[Toolchain | None, Toolchain]:
        """Install into `folder` what is needed to run with the old and with the new versions.

        The `added` packages join the new ones. There is no old side if no package changes, or if
        it cannot be installed.
        A run writes what only the `Repairer` can read to the marker `TEST_LOG`.
        """

    def repairer(self, moves: Sequence[Move], checker: Checker) -> Repairer:
        """Return one for the new versions. `checker` checks against those too."""

    def rewrite(
        self, document: Document, finding: Finding, others: Sequence[Finding]
    ) -> Rewrite | None:
        """Return the parts of a source file that must be written anew for a finding.

        They may change only where it, or one of the file's `others`, is.
        """


class Repairer(Protocol):
    """Reads a run of the user's tests, and offers changes that may end one of its failures."""

    def observe(self, finished: Finished, name_of: Callable[[str], str]) -> Observed:
        """`name_of` gives the name of the document at a path, or ""."""

    def assertions(self, document: Document) -> Sequence[Span]:
        """Return the code that decides whether a test passes or is skipped."""

    def advised(self, case: Case) -> Iterator[Repair]:
        """Yield what the library's code and words lead to, the best first."""

    def guessed(self, case: Case) -> Iterator[Repair]:
        """Yield the changes that only the tests can vouch for."""

    def codemods(self, case: Case, sandbox: Sandbox) -> Iterator[Repair]:
        """Yield the result of the library's own codemod, if there is one and the user agrees."""

    def advice(self, case: Case) -> Advice: ...


class Rewrite(Protocol):
    """A source file whose parts are replaced one after another."""

    @property
    def text(self) -> str: ...

    def parts(self) -> Iterator[str]:
        """Yield the code of each part, with the imports that it uses."""

    def replace(self, answer: str) -> None:
        """Put an answer's code in place of the last part. Raise `UsageError` if it does not fit."""


class OwnUses(Struct, frozen=True):
    """The broken uses that a language has found, and for which files it has found them all."""

    broken: Sequence[Finding] = ()
    knows_names_of: tuple[str, ...] = ()  # suffixes
    knows_members_of: tuple[str, ...] = ()
