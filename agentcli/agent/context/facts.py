"""Facts about the libraries in a question, given to the model before it can guess."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from agentcli.agent.events import Grounded
from agentcli.agent.tokens import count_tokens
from agentcli.apis.entry import Entry
from agentcli.apis.markup.inline import plain
from agentcli.base.grammars import has_grammar
from agentcli.base.markdown import MAX_READ
from agentcli.base.messages import Attachment
from agentcli.base.text import one_line
from agentcli.check.checker import Checker
from agentcli.check.documents import Document
from agentcli.languages.protocol import Documentation
from agentcli.project.files.access import ProjectFiles

MAX_TOKENS = 200
MAX_CHECKED_FILES = 3
MAX_FINDINGS = 5


def facts_for(question: str, docs: Documentation) -> list[Grounded]:
    """Return the versions and signatures that a question mentions, within a token budget."""
    packages = docs.packages_in(question)
    facts = [Grounded(f"{package.title} is installed.", package) for package in packages]
    room = MAX_TOKENS - sum(count_tokens(fact.fact) for fact in facts)
    for entry in docs.entries_for(question):
        text = entry.text.partition("\n")[0] if entry.kind == "absent" else _in_brief(entry)
        if text and count_tokens(text) <= room and text not in (fact.fact for fact in facts):
            room -= count_tokens(text)
            facts.append(Grounded(text, entry.source if entry.location else None))
    return facts


def findings_in(
    attached: Sequence[Attachment], checker: Checker, files: ProjectFiles
) -> list[Grounded]:
    """Return the errors that a check finds in the source files that these attachments come from."""
    paths = dict.fromkeys(Path(file.real_path) for file in attached if file.real_path)
    documents = [
        checker.document(files.name_of(path), text, path)
        for path in islice(filter(has_grammar, paths), MAX_CHECKED_FILES)
        if checker.can_read(path) and (text := files.text_or_empty(str(path)))
    ]
    errors = checker.check(documents).errors[:MAX_FINDINGS] if documents else []
    return [Grounded(f"{error.path}:{error.line}: {error.advice}") for error in errors]


def findings_in_pasted(question: str, checker: Checker) -> list[Grounded]:
    """Return the wrong library names in a question's code blocks, which may be mere fragments."""
    if "```" not in question:
        return []
    document = Document("question", question[:MAX_READ], "markdown")
    errors = checker.check([document]).errors
    wrong = (error for error in errors if error.kind not in ("syntax", "undefined-name"))
    return [Grounded(error.advice) for error in islice(wrong, MAX_FINDINGS)]


def _in_brief(entry: Entry) -> str:
    """Return the entry's deprecation notice if it has one, or else its short signature."""
    if entry.deprecated:
        return f"{entry.name} is deprecated: {one_line(plain(entry.deprecated), 160)}"
    return entry.brief_signature(160)
