"""Finds the text to attach to a question, since a small model often fails to ask for it."""

import contextlib
import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from agentcli.agent.events import Notice
from agentcli.agent.question import Question
from agentcli.agent.tools.base import Context
from agentcli.base.errors import UsageError
from agentcli.base.messages import Attachment
from agentcli.base.secrets import PLACEHOLDER
from agentcli.base.text import plural
from agentcli.project.files.access import ProjectFiles
from agentcli.sources.documents.search import MAX_QUERY_LENGTH

MAX_NAMED_FILES = 10
MAX_PASSAGES = 3
_NOTES_FILE = "AGENTS.md"
_QUOTED_OR_WORD = re.compile(r"""`([^`\n]+)`|"([^"\n]+)"|(?<!\w)'([^'\n]+)'|([^\s`"(),;<>]+)""")
_LOOKS_LIKE_FILE = re.compile(r"@|.*[./\\]\w|[A-Z]\w*file$|[A-Z]{4,}$")
# Matches only mid-line and with a short suffix, to skip decorators such as `@app.route`.
_MENTION = re.compile(r"(?<=[^\s] )@([\w./-]+\.[a-z]{1,4})(?=[,.?!:]?(?:\s|$))")
_MARKED = re.compile(r'(?<!\S)@(?:"([^"\n]{1,999})"|([^\s`"(),;<>]{1,999}))')
_AFTER_NAME = re.compile(r"(?:'s|:\d+(?:[-:]\d+)?)?[.:?!'\]]*$")


def without_secrets(question: Question, files: ProjectFiles) -> Question:
    """Hide the secrets in all that the user gives. A cut could leave half of one unrecognised."""

    def hidden(file: Attachment) -> Attachment:
        path = Path(file.real_path) if file.real_path else None
        return replace(file, text=files.hide_given(file.text, path, file.name))

    text, given = files.masks.hide_typed(question.text), list(map(hidden, question.given))
    return replace(question, text=text, given=given)


def hidden_notices(asked: Question, hidden: Question) -> Iterator[Notice]:
    """Tell the user where the model sees placeholders, since its answer may repeat them."""
    texts = [("the question", asked.text, hidden.text)]
    texts += ((a.name, a.text, b.text) for a, b in zip(asked.given, hidden.given, strict=True))
    for name, before, after in texts:
        if new := {*PLACEHOLDER.findall(after)} - {*PLACEHOLDER.findall(before)}:
            yield Notice(f"Hid {plural(len(new), 'secret')} in {name} from the model.")


def named_files(
    question: str, files: ProjectFiles, skip: Container[str]
) -> Iterator[Attachment | Notice]:
    """Yield the files that the question names, and a notice for those that cannot be attached.

    The question may be pasted text, so the same access rules apply as to the model's own reads.
    """
    found = filter(None, (_find_file(name, files) for name in _possible_names(question)))
    distinct = {str(path.resolve()): path for path in found}
    paths = [path for real_path, path in distinct.items() if real_path not in skip]
    for name in _MENTION.findall(question) if "```" not in question else ():
        if not _find_file(name, files):
            yield Notice(f"Not attached: there is no file {name}.")
    if len(paths) > MAX_NAMED_FILES:
        yield Notice(f"Only the first {MAX_NAMED_FILES} files in the question are attached.")
    for path in paths[:MAX_NAMED_FILES]:
        yield _attach(path, files)


def passages_and_schema(
    question: str, context: Context, attached: Sequence[Attachment]
) -> Iterator[Attachment | Notice]:
    """Yield the passages of the user's documents that clearly match, and the database's schema.

    Documents are searched only if nothing else is attached.
    """
    try:
        documents = None if attached else context.documents
        passages = documents.search(question[:MAX_QUERY_LENGTH], MAX_PASSAGES) if documents else []
    except UsageError as error:
        passages = []
        yield Notice(str(error))
    for passage in passages:
        if passage.is_sure:
            text = context.project.files.redactor.hide(passage.as_reading().text)
            yield Attachment(passage.location, text, passage.file)
    if context.database and context.settings.agent.max_steps:
        yield Attachment(f"Tables of {context.database.name}", context.database.schema(question))


def without_at_signs(question: str, files: ProjectFiles) -> str:
    """Remove the @ before each file name, since a small model would try to explain it."""

    def unmarked(mention: re.Match[str]) -> str:
        name = mention[1] or _AFTER_NAME.sub("", mention[2], 1)
        return mention[0][1:] if _find_file(name, files) else mention[0]

    return _MARKED.sub(unmarked, question, MAX_NAMED_FILES)


def project_notes(files: ProjectFiles) -> Attachment | Notice | None:
    """Return the project's AGENTS.md, a notice if it cannot be read, or `None` if there is none."""
    path = _find_file(str(files.root / _NOTES_FILE), files)
    return _attach(path, files) if path else None


def _attach(path: Path, files: ProjectFiles) -> Attachment | Notice:
    name = files.name_of(path)
    try:
        return Attachment(name, files.read(path), str(path.resolve()))
    except UsageError as error:
        return Notice(f"Not attached: {error.message} To send a text file anyway, use -f.")


def _possible_names(question: str) -> Iterator[str]:
    """Yield the words and quoted phrases that look like file names."""
    for match in _QUOTED_OR_WORD.finditer(question):
        phrase = match[match.lastindex or 0]
        for word in dict.fromkeys([phrase, *phrase.split()]):
            if len(word) < 1000 and _LOOKS_LIKE_FILE.match(word := _AFTER_NAME.sub("", word, 1)):
                yield word.removeprefix("@")


def _find_file(name: str, files: ProjectFiles) -> Path | None:
    """Find the file in the current folder or the project's root, ignoring letter case."""
    if name.startswith(("//", "\\\\")):  # On Windows, checking such a path uses the network.
        return None
    for base in (files.folder, files.root):
        with contextlib.suppress(OSError, ValueError, RuntimeError):
            path = base / Path(name).expanduser()
            if path.is_file():
                return path
            for sibling in path.parent.iterdir():
                if sibling.name.lower() == path.name.lower() and sibling.is_file():
                    return sibling
    return None
