"""The commands as functions. They work on the current folder's project, with the usual settings."""

import gc
import logging
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from agentcli.agent import events
from agentcli.agent.conversation import Conversation
from agentcli.agent.loop import Agent, Question
from agentcli.api.results import Answer, CodeReport, Doc, PackageVerdict
from agentcli.config.load import Config, load_config
from agentcli.errors import DeclinedError, ServiceError, UsageError
from agentcli.http import Http
from agentcli.knowledge.search import OwnDocuments
from agentcli.languages import parse_language
from agentcli.library.docs import find_docs, parse_package
from agentcli.messages import Attachment
from agentcli.packages.wanted import parse_wanted
from agentcli.text import printable, read_text
from agentcli.tools.base import Context
from agentcli.ui.answer_json import answer_json
from agentcli.ui.docs import docs_json
from agentcli.ui.passages import passage_json
from agentcli.ui.verdicts import verdict_json
from agentcli.verify.documents import Document
from agentcli.verify.findings import Report
from agentcli.verify.verifier import Verifier
from agentcli.wiring.answering import open_provider
from agentcli.wiring.context import tool_context

T = TypeVar("T")
AnyPath = str | PathLike[str]
MAX_COUNT = 100
_log = logging.getLogger("agentcli")


def ask(
    question: str,
    *,
    files: Iterable[AnyPath] = (),
    db: AnyPath | None = None,
    model: str | None = None,
    provider: str | None = None,
    python: AnyPath | None = None,
    offline: bool = False,
) -> Answer:
    """Answers once, checks the answer and repairs it. The conversation is not saved."""
    if not (question := printable(question).strip()):
        raise UsageError("There is no question.")
    paths = map(Path, [files] if isinstance(files, str | PathLike) else files)
    given = [Attachment(it.as_posix(), read_text(it), str(it.resolve())) for it in paths]
    config = load_config(model=model, provider=provider, db=fspath(db) if db else None)
    with _opened(config, python, offline) as (context, http):
        chosen = open_provider(config, http, _Log())
        agent = Agent(chosen, context, Conversation(chosen.window), Question(question, given))
        for event in agent.answer(verify=True):
            if isinstance(event, events.Notice):
                _log.warning("%s", event.text)
    assert isinstance(event, events.Answer), "The loop always ends with an answer."
    own_fields = {
        "text": event.text,
        "check": _report_fields(event.report or Report()),
        "repairs": [asdict(repair) for repair in event.repairs],
    }
    return _public(answer_json(event, None) | own_fields, Answer)


def check_package(
    name: str, *, language: str | None = None, python: AnyPath | None = None, offline: bool = False
) -> PackageVerdict:
    """Says whether a package exists and is fit to install. `name` may have a version or range."""
    wanted = parse_wanted(name, parse_language(language) if language else None)
    with _opened(load_config(), python, offline) as (context, _):
        return _public(verdict_json(context.library.packages.check(wanted)), PackageVerdict)


def check_code(code: str, *, python: AnyPath | None = None, offline: bool = False) -> CodeReport:
    """Checks Python, or Markdown with code blocks, against the environment. Nothing is run."""
    with _opened(load_config(), python, offline) as (context, _):
        report = Verifier(context.library).check([Document.of_text("code", code)])
    return _public(_report_fields(report), CodeReport)


def search_docs(
    query: str,
    *,
    package: str | None = None,
    language: str | None = None,
    local: bool = False,
    count: int = 5,
    python: AnyPath | None = None,
    offline: bool = False,
) -> list[Doc]:
    """Looks in the installed packages, in `package`, or with `local` in the project's index."""
    if not 1 <= count <= MAX_COUNT:
        raise UsageError(f"count must be from 1 to {MAX_COUNT}.")
    if local and (package or language):
        raise UsageError("A local search takes no package or language.")
    known = parse_language(language) if language else None
    with _opened(load_config(), python, offline) as (context, _):
        if local:
            own = OwnDocuments(context.workspace, context.settings.documents.model, _Log())
            return [_public(passage_json(it), Doc) for it in own.search(query, count)]
        wanted = parse_package(package, known) if package else None
        found = find_docs(context.library, query, known or "python", wanted, count)
    if found.gaps and not found.entries:
        raise ServiceError(" ".join(found.gaps))
    for gap in found.gaps:
        _log.warning("%s", gap)
    return [_public(docs_json(entry), Doc) for entry in found.entries]


@contextmanager
def _opened(
    config: Config, python: AnyPath | None, offline: bool
) -> Iterator[tuple[Context, Http]]:
    had_frozen = gc.get_freeze_count()
    environment = Path(python) if python else None
    try:
        with closing(Http()) as http:
            yield tool_context(config, http, _Log(), offline, environment), http
    finally:
        if not had_frozen:
            gc.unfreeze()  # Indexing a package freezes its garbage, which suits only a short run.


def _report_fields(report: Report) -> dict[str, Any]:
    return {
        "findings": [finding.as_json() for finding in report.findings],
        "unchecked": report.unchecked,
        "is_complete": not report.is_incomplete,
    }


def _public(fields: dict[str, Any], shape: type[T]) -> T:
    return msgspec.convert(msgspec.to_builtins(fields), shape)


class _Log:
    """A library prints nothing and asks nothing."""

    def status(self, text: str, done: int = 0, total: int = 0) -> None:
        _log.debug("%s", text)

    def count(self, text: str, done: int, total: int) -> None:
        _log.debug("%s: %d of %d", text, done, total)

    def notice(self, text: str, once: bool = False) -> None:
        _log.warning("%s", text)

    def require_consent(self, action: str, hint: str) -> None:
        raise DeclinedError(
            f"{action} A program cannot agree.", "Run `agent ask` once in a terminal."
        )
