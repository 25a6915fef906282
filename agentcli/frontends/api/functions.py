"""The commands as functions.

Each works on the folder `project`, or else on the current one. Relative paths start there.
"""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from agentcli.agent.question import Question
from agentcli.agent.tools.base import Context
from agentcli.base.config.load import Config, load_config
from agentcli.base.errors import ServiceError, UsageError
from agentcli.base.http import Http
from agentcli.base.language_names import parse_language
from agentcli.base.messages import Attachment
from agentcli.base.text import printable, read_text
from agentcli.check.ignores import Ignores, ignored_kinds
from agentcli.check.references import Report
from agentcli.frontends.api.host import LoggingHost
from agentcli.frontends.api.results import Answer, CodeReport, Doc, PackageVerdict
from agentcli.frontends.ui.answer_json import answer_json
from agentcli.frontends.ui.docs import docs_json
from agentcli.frontends.ui.passages import passage_json
from agentcli.frontends.ui.verdicts import verdict_json
from agentcli.frontends.wiring.agent import Setup, open_agent
from agentcli.frontends.wiring.context import tool_context
from agentcli.project.project import Project
from agentcli.registries.spec import parse_package, parse_spec
from agentcli.sources.documents.search import OwnDocuments

T = TypeVar("T")
AnyPath = str | PathLike[str]
MAX_COUNT = 100


def ask(
    question: str,
    *,
    files: Iterable[AnyPath] = (),
    db: AnyPath | None = None,
    model: str | None = None,
    provider: str | None = None,
    python: AnyPath | None = None,
    offline: bool = False,
    project: AnyPath | None = None,
) -> Answer:
    """Answer one question, then check and repair the answer. The conversation is not saved."""
    if not (question := printable(question).strip()):
        raise UsageError("There is no question.")
    paths = map(Path, [files] if isinstance(files, str | PathLike) else files)
    folder = _folder(project)
    given = [
        Attachment(
            path.as_posix(), read_text(folder / path, str(path)), str((folder / path).resolve())
        )
        for path in paths
    ]
    config = load_config(folder, model=model, provider=provider, db=fspath(db) if db else None)
    setup = Setup(folder, config, Path(python) if python else None, offline)
    with closing(Http()) as http, open_agent(setup, LoggingHost(), http) as agent:
        answer = agent.ask(Question(question, given))
    own_fields = {
        "text": answer.text,
        "check": _report_fields(answer.report or Report()),
        "repairs": [asdict(repair) for repair in answer.repairs],
    }
    return _to_result(answer_json(answer, None) | own_fields, Answer)


def check_package(
    name: str,
    *,
    language: str | None = None,
    python: AnyPath | None = None,
    offline: bool = False,
    project: AnyPath | None = None,
) -> PackageVerdict:
    """Check whether a package exists and is fit to install. `name` may have a version or range."""
    spec = parse_spec(name, parse_language(language) if language else None)
    with _open_context(project, python, offline) as context:
        return _to_result(verdict_json(context.packages.check(spec)), PackageVerdict)


def check_code(
    code: str,
    *,
    python: AnyPath | None = None,
    offline: bool = False,
    project: AnyPath | None = None,
) -> CodeReport:
    """Check Python, or Markdown with code blocks, against the environment. Nothing is run.

    As in `agent check`, ignore comments and `[check] ignore` are obeyed.
    """
    config = load_config(folder := _folder(project))
    ignores = Ignores(ignored_kinds(config), LoggingHost())
    with closing(Http()) as http:
        checker = _context(folder, config, http, python, offline).checker().ignoring(ignores)
        report = checker.check([checker.document("code", code)])
    return _to_result(_report_fields(report), CodeReport)


def search_docs(
    query: str,
    *,
    package: str | None = None,
    language: str | None = None,
    local: bool = False,
    count: int = 5,
    python: AnyPath | None = None,
    offline: bool = False,
    project: AnyPath | None = None,
) -> list[Doc]:
    """Search the docs of the installed packages, or of `package` alone.

    With `local`, search the project's own indexed documents instead.
    """
    if not 1 <= count <= MAX_COUNT:
        raise UsageError(f"count must be from 1 to {MAX_COUNT}.")
    if local and (package or language):
        raise UsageError("A local search takes no package or language.")
    language_name = parse_language(language) if language else None
    with _open_context(project, python, offline) as context:
        if local:
            model = context.settings.documents.model
            documents = OwnDocuments(context.project.files, model, LoggingHost())
            passages = documents.search(query, count)
            return [_to_result(passage_json(passage), Doc) for passage in passages]
        spec = parse_package(package, language_name) if package else None
        found = context.languages.find_docs(query, language_name, spec, count)
    if found.gaps and not (found.entries or found.is_settled):
        raise ServiceError(" ".join(found.gaps))
    for gap in found.gaps:
        LoggingHost().notice(gap)
    return [_to_result(docs_json(entry), Doc) for entry in found.entries]


def _folder(project: AnyPath | None) -> Path:
    folder = Path(project or ".").absolute()
    if not folder.is_dir():
        raise UsageError(f"There is no folder {project}.", "Check `project`.")
    return folder


def _context(
    folder: Path, config: Config, http: Http, python: AnyPath | None, offline: bool
) -> Context:
    project = Project.open(folder, config.settings.files.allow, Path(python) if python else None)
    return tool_context(project, config, http, LoggingHost(), offline)


@contextmanager
def _open_context(
    project: AnyPath | None, python: AnyPath | None, offline: bool
) -> Iterator[Context]:
    folder = _folder(project)
    with closing(Http()) as http:
        yield _context(folder, load_config(folder), http, python, offline)


def _report_fields(report: Report) -> dict[str, Any]:
    return {
        "findings": [finding.as_json() for finding in report.findings],
        "unchecked": report.reasons,
        "is_complete": report.is_complete,
    }


def _to_result(fields: dict[str, Any], result_type: type[T]) -> T:
    """Convert JSON fields to one of the public result classes."""
    return msgspec.convert(msgspec.to_builtins(fields), result_type)
