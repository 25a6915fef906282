"""Text that goes to the model unasked, since a small model cannot be trusted to ask for it."""

import contextlib
import re
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from agentcli.agent.events import Notice
from agentcli.agent.tools.base import Context
from agentcli.base.errors import UsageError
from agentcli.base.messages import Attachment
from agentcli.project.files.access import ProjectFiles
from agentcli.sources.documents.search import MAX_QUERY_LENGTH

MAX_NAMED_FILES = 10
MAX_PASSAGES = 3
_NOTES_FILE = "AGENTS.md"
_QUOTED_OR_WORD = re.compile(r"""`([^`\n]+)`|"([^"\n]+)"|(?<!\w)'([^'\n]+)'|([^\s`"(),;<>]+)""")
_LOOKS_LIKE_FILE = re.compile(r"@|.*[./\\]\w|[A-Z]\w*file$|[A-Z]{4,}$")
# Within a line, and with a short suffix: `@app.route` and `@app.get("/")` are decorators.
_MENTION = re.compile(r"(?<=[^\s] )@([\w./-]+\.[a-z]{1,4})(?=[,.?!:]?(?:\s|$))")
_MARKED = re.compile(r'(?<!\S)@(?:"([^"\n]{1,999})"|([^\s`"(),;<>]{1,999}))')
_AFTER_NAME = re.compile(r"(?:'s|:\d+(?:[-:]\d+)?)?[.:?!'\]]*$")


def named_files(
    question: str, workspace: ProjectFiles, skip: Container[str]
) -> Iterator[Attachment | Notice]:
    """The files that a question names. It may be pasted text, so the model's limits apply."""
    found = filter(None, (_existing(name, workspace) for name in _possible_names(question)))
    distinct = {str(path.resolve()): path for path in found}
    paths = [path for real, path in distinct.items() if real not in skip]
    for name in _MENTION.findall(question) if "```" not in question else ():
        if not _existing(name, workspace):
            yield Notice(f"Not attached: there is no file {name}.")
    if len(paths) > MAX_NAMED_FILES:
        yield Notice(f"Only the first {MAX_NAMED_FILES} files in the question are attached.")
    for path in paths[:MAX_NAMED_FILES]:
        yield _attach(path, workspace)


def own_knowledge(
    question: str, context: Context, attached: Sequence[Attachment]
) -> Iterator[Attachment | Notice]:
    """The database's tables, and passages that surely fit a question that brings no text itself."""
    try:
        documents = None if attached else context.documents
        passages = documents.search(question[:MAX_QUERY_LENGTH], MAX_PASSAGES) if documents else []
    except UsageError as error:
        passages = []
        yield Notice(str(error))
    for passage in (it for it in passages if it.is_sure):
        yield Attachment(passage.location, passage.as_reading().text, passage.file)
    if context.database and context.settings.agent.max_steps:
        yield Attachment(f"Tables of {context.database.name}", context.database.schema(question))


def without_marks(question: str, workspace: ProjectFiles) -> str:
    """The question without the @ before a file's name, which a small model would explain."""

    def unmarked(mention: re.Match[str]) -> str:
        name = mention[1] or _AFTER_NAME.sub("", mention[2], 1)
        return mention[0][1:] if _existing(name, workspace) else mention[0]

    return _MARKED.sub(unmarked, question, MAX_NAMED_FILES)


def project_notes(workspace: ProjectFiles) -> Attachment | Notice | None:
    path = _existing(str(workspace.root / _NOTES_FILE), workspace)
    return _attach(path, workspace) if path else None


def _attach(path: Path, workspace: ProjectFiles) -> Attachment | Notice:
    name = workspace.name_of(path)
    try:
        workspace.check(path, name)
        return Attachment(name, workspace.read(path), str(path.resolve()))
    except UsageError as error:
        return Notice(f"Not attached: {error.message} To send a text file anyway, use -f.")


def _possible_names(question: str) -> Iterator[str]:
    for match in _QUOTED_OR_WORD.finditer(question):
        phrase = match[match.lastindex or 0]
        for word in dict.fromkeys([phrase, *phrase.split()]):
            if len(word) < 1000 and _LOOKS_LIKE_FILE.match(word := _AFTER_NAME.sub("", word, 1)):
                yield word.removeprefix("@")


def _existing(name: str, workspace: ProjectFiles) -> Path | None:
    """The file of this name, in any letter case, from the user's folder or the root."""
    if name.startswith(("//", "\\\\")):  # On Windows, even a look would be a network call.
        return None
    for base in (workspace.folder, workspace.root):
        with contextlib.suppress(OSError, ValueError, RuntimeError):
            path = base / Path(name).expanduser()
            if path.is_file():
                return path
            for sibling in path.parent.iterdir():
                if sibling.name.lower() == path.name.lower() and sibling.is_file():
                    return sibling
    return None
