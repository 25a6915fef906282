"""Facts about the libraries and the sums in a question, given to the model before it can guess."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from agentcli.agent.tokens import count_tokens
from agentcli.agent.tools.arithmetic import evaluate
from agentcli.apis.entry import Entry, plain
from agentcli.base.errors import AgentError
from agentcli.base.grammars import has_grammar
from agentcli.base.markdown import MAX_READ
from agentcli.base.messages import Attachment, Source
from agentcli.base.text import one_line
from agentcli.check.checker import Checker
from agentcli.check.documents import Document
from agentcli.languages.protocol import Documentation
from agentcli.project.files.access import ProjectFiles
from agentcli.registries.checker import PackageChecker
from agentcli.registries.popular import popular_names
from agentcli.registries.spec import Ecosystem, PackageSpec

MAX_TOKENS = 200
MAX_PACKAGES = 6
MAX_SUMS = 2
MAX_CHECKED_FILES = 3
MAX_FINDINGS = 5
_NUMBER = r"\d{1,30}(?:\.\d{1,30})?"
_SUM = re.compile(
    rf"(?:^|(?<=[a-z:] )){_NUMBER}(?:(?: ?(?:\*\*?|\+) ?| [-/] ){_NUMBER})++"
    r"(?=[?.]?(?:$| [A-Za-z]))"
)
_LATEST = re.compile(
    r"\b(?:latest|newest|current|most recent) (?:(?:version|release) (?:of|for) (?:the )?"
    r"|(?=\S+ (?:version|release)\b))`?([a-z](?:[\w.-]{0,60}\w)?)",
    re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True)
class Fact:
    """A statement that is put before the question, with its source if it has one."""

    text: str
    source: Source | None = None


def facts_for(question: str, docs: Documentation) -> list[Fact]:
    """Return the versions, sums and signatures that a question mentions, within a token budget."""
    packages = docs.packages_in(question)
    facts = [Fact(f"{package.title} is installed.", package) for package in packages]
    facts += islice(_arithmetic_facts(question), MAX_SUMS)
    room = MAX_TOKENS - sum(count_tokens(fact.text) for fact in facts)
    for entry in docs.entries_for(question):
        text = entry.text.partition("\n")[0] if entry.kind == "absent" else _in_brief(entry)
        if text and count_tokens(text) <= room and text not in (fact.text for fact in facts):
            room -= count_tokens(text)
            facts.append(Fact(text, source_of(entry) if entry.location else None))
    return facts


def findings_in(
    attached: Sequence[Attachment], checker: Checker, files: ProjectFiles
) -> list[Fact]:
    """Return the errors that a check finds in the source files that these attachments come from."""
    paths = dict.fromkeys(Path(file.real_path) for file in attached if file.real_path)
    documents = [
        checker.document(files.name_of(path), text, path)
        for path in islice(filter(has_grammar, paths), MAX_CHECKED_FILES)
        if checker.can_read(path) and (text := files.text_or_empty(str(path)))
    ]
    errors = checker.check(documents).errors[:MAX_FINDINGS] if documents else []
    return [Fact(f"{error.path}:{error.line}: {error.advice}") for error in errors]


def findings_in_pasted(question: str, checker: Checker) -> list[Fact]:
    """Return the wrong library names in a question's code blocks, which may be mere fragments."""
    document = Document("question", question[:MAX_READ], "markdown")
    errors = checker.check([document]).errors
    wrong = (error for error in errors if error.kind not in ("syntax", "undefined-name"))
    return [Fact(error.advice) for error in islice(wrong, MAX_FINDINGS)]


def source_of(entry: Entry) -> Source:
    return Source(entry.title, entry.location)


def latest_versions(question: str, packages: PackageChecker) -> Iterator[Fact]:
    """Yield the latest version of each popular package whose version the question asks for.

    This is for follow-up questions: late in a chat, a small model stops calling tools and invents
    a version.
    """
    for name in _LATEST.findall(question)[:MAX_PACKAGES]:
        for ecosystem in (Ecosystem.PYPI, Ecosystem.NPM):
            spec = PackageSpec(ecosystem, name.lower())
            # Only popular names are looked up: another word may be a private package, or none.
            if spec.key in popular_names(spec.ecosystem):
                with contextlib.suppress(AgentError):
                    if package := packages.find(spec).package:
                        registry = spec.ecosystem.label
                        yield Fact(f"The latest {name} on {registry} is {package.latest}.")


def _arithmetic_facts(question: str) -> Iterator[Fact]:
    """Yield the results of the question's arithmetic, which a small model would guess."""
    if "```" in question or re.match(r"(?i)\s*why\b", question):  # It is not asking for a result.
        return
    for expression in _SUM.findall(question):
        with contextlib.suppress(AgentError):
            yield Fact(f"{expression} = {one_line(evaluate(expression), 60)}")


def _in_brief(entry: Entry) -> str:
    """Return the entry's deprecation notice if it has one, or else its short signature."""
    if entry.deprecated:
        return f"{entry.name} is deprecated: {one_line(plain(entry.deprecated), 160)}"
    return entry.brief_signature(160)
