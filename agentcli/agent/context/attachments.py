"""Finds the text to attach to a question, since a small model often fails to ask for it."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from agentcli.agent.events import Attached, Notice
from agentcli.agent.log import Log
from agentcli.agent.question import Question
from agentcli.agent.tools.base import Context
from agentcli.base.errors import UsageError
from agentcli.base.images import MAX_IMAGES, is_image, read_image
from agentcli.base.messages import Attachment
from agentcli.base.regex import lazy_regex
from agentcli.base.secrets import PLACEHOLDER
from agentcli.base.text import plural
from agentcli.models.providers.base import Provider
from agentcli.project.files.access import ProjectFiles
from agentcli.sources.documents.search import MAX_QUERY_LENGTH

MAX_NAMED_FILES = 10
MAX_PASSAGES = 3
_NOTES_FILES = ("AGENTS.md", "CLAUDE.md")
_QUOTED_OR_WORD = lazy_regex(
    r"""`([^`\n]+)`|"([^"\n]+)"|(?<!\w)'([^'\n]+)'|((?:\\ |[^\s`"(),;<>])+)"""
)
_LOOKS_LIKE_FILE = lazy_regex(r"@|.*[./\\]\w|[A-Z]\w*file$|[A-Z]{4,}$")
# Matches only mid-line and with a short suffix, to skip decorators such as `@app.route`.
_MENTION = lazy_regex(r"(?<=[^\s] )@([\w./-]+\.[a-z]{1,4})(?=[,.?!:]?(?:\s|$))")
_AFTER_NAME = lazy_regex(r"(?:'s|:\d+(?:[-:]\d+)?)?[.:?!'\]]*$")


def without_secrets(question: Question, files: ProjectFiles, log: Log) -> Question:
    """Hide the secrets in all that the user gives. A cut could leave half of one unrecognised."""

    def told(name: str, before: str, after: str) -> str:  # The answer may repeat a placeholder.
        if new := {*PLACEHOLDER.findall(after)} - {*PLACEHOLDER.findall(before)}:
            log.add(Notice(f"Hid {plural(len(new), 'secret')} in {name} from the model."))
        return after

    def hidden(file: Attachment) -> Attachment:
        text = files.hide_given(
            file.text, Path(file.real_path) if file.real_path else None, file.name
        )
        return replace(file, text=told(file.name, file.text, text))

    text = told("the question", question.text, files.masks.hide_typed(question.text))
    return replace(question, text=text, given=list(map(hidden, question.given)))


def named_files(
    question: str, files: ProjectFiles, given: Sequence[Attachment], log: Log
) -> list[Attachment]:
    """Return the files that the question names, apart from those that are given.

    The question may be pasted text, so the same access rules apply as to the model's own reads.
    """
    found = (path for path in _named_paths(question, files) if not is_image(path))
    distinct, skipped = {str(it.resolve()): it for it in found}, {it.real_path for it in given}
    paths = [path for real_path, path in distinct.items() if real_path not in skipped]
    for name in _MENTION.findall(question) if "```" not in question else ():
        if not _find_file(name, files):
            log.add(Notice(f"Not attached: there is no file {name}."))
    if len(paths) > MAX_NAMED_FILES:
        log.add(Notice(f"Only the first {MAX_NAMED_FILES} files in the question are attached."))
    return list(filter(None, (_attach(path, files, log) for path in paths[:MAX_NAMED_FILES])))


def with_images(question: Question, files: ProjectFiles, provider: Provider, log: Log) -> Question:
    """Add the images that the question names. One that is given must be seen, or it is an error."""
    blind = f"{provider.model} cannot see images."
    if question.images and not provider.profile.can_see:
        raise UsageError(blind, "Choose a model with vision, with --model.")
    images = {image.base64: image for image in question.images}
    for path in filter(is_image, _named_paths(question.text, files)):
        try:
            if not provider.profile.can_see:
                raise UsageError(blind)
            image = read_image(files.resolve(str(path)), files.name_of(path))
            images.setdefault(image.base64, image)
        except UsageError as error:
            log.add(Notice(f"Not attached: {path.name}. {error.message}"))
    if len(images) > MAX_IMAGES:
        raise UsageError(f"A question takes at most {MAX_IMAGES} images.", "Give fewer.")
    log.add(*(Attached(image.name, 0) for image in images.values()))
    return replace(question, images=list(images.values()))


def passages_and_schema(
    question: str, context: Context, attached: Sequence[Attachment], log: Log
) -> list[Attachment]:
    """Return the passages of the user's documents that clearly match, and the database's schema.

    Documents are searched only if nothing else is attached.
    """
    try:
        documents = None if attached else context.documents
        passages = documents.search(question[:MAX_QUERY_LENGTH], MAX_PASSAGES) if documents else []
    except UsageError as error:
        passages = []
        log.add(Notice(str(error)))
    hide, database = context.project.files.redactor.hide, context.database
    found = [
        Attachment(it.location, hide(it.as_reading().text), it.file)
        for it in passages
        if it.is_sure
    ]
    if database and context.settings.agent.max_steps:
        found.append(Attachment(f"Tables of {database.name}", database.schema(question)))
    return found


def project_notes(files: ProjectFiles, log: Log) -> Attachment | None:
    path = next(
        filter(None, (_find_file(str(files.root / it), files) for it in _NOTES_FILES)), None
    )
    return _attach(path, files, log) if path else None


def _attach(path: Path, files: ProjectFiles, log: Log) -> Attachment | None:
    try:
        return Attachment(files.name_of(path), files.read(path), str(path.resolve()))
    except UsageError as error:
        log.add(Notice(f"Not attached: {error.message} To send a text file anyway, use -f."))
        return None


def _named_paths(question: str, files: ProjectFiles) -> Iterator[Path]:
    return filter(None, (_find_file(name, files) for name in _possible_names(question)))


def _possible_names(question: str) -> Iterator[str]:
    """Yield the words and quoted phrases that look like file names."""
    for match in _QUOTED_OR_WORD.finditer(question):
        phrase = match[match.lastindex or 0]
        for word in dict.fromkeys([phrase.replace("\\ ", " "), *phrase.split()]):
            if len(word) < 1000 and _LOOKS_LIKE_FILE.match(word := _AFTER_NAME.sub("", word, 1)):
                yield word.removeprefix("@")
    if not question.isascii():  # Other scripts and their quotation marks may touch a name.
        yield from re.findall(r"(?<![\w./-])[\w./-]{1,200}\.\w+", question, re.ASCII)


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
