"""The tools that only other agents get, or that take more arguments from them than from a model."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from agentcli.agent.tools import check_package, search_docs
from agentcli.agent.tools.base import Context, Result, Tool
from agentcli.base.errors import UsageError
from agentcli.base.language_names import parse_language
from agentcli.base.messages import Parameter, ToolSpec
from agentcli.base.paths import relative_name
from agentcli.check.files import read_files
from agentcli.check.ignores import Ignores
from agentcli.check.references import Report
from agentcli.frontends.ui.docs import docs_json
from agentcli.frontends.ui.findings import report_json
from agentcli.frontends.ui.upgrades import outcome_json, verdict_lines
from agentcli.frontends.ui.verdicts import verdict_json
from agentcli.registries.manifests.declared import language_of
from agentcli.registries.spec import parse_package, parse_spec
from agentcli.upgrade.outcome import Outcome

Upgrading = Callable[[list[str], list[str]], Outcome]  # takes the targets and the starts

_LANGUAGE = Parameter("language", "python, typescript, javascript or rust", required=False)
_PATH = re.compile(r"[\w./\\:~-]+(?: [\w./\\-]+)*\.(?:py|md|ipynb|[cm]?[jt]sx?|rs)|\.{0,2}/\S*|\.")


def server_tools(upgrading: Upgrading) -> list[Tool]:
    package = Parameter("package", "NAME or NAME==VERSION, installed or not", required=False)
    checking = ToolSpec(
        "check_code",
        "Find packages, names and keywords that the installed versions lack. Nothing is run.",
        (
            Parameter("code", "Code, or Markdown with code blocks", required=False),
            Parameter("path", "Instead of code: a file or folder of the project", required=False),
            _LANGUAGE,
        ),
    )
    reporting = ToolSpec(
        "report_upgrade",
        "List what a new version of a package breaks in the project. Nothing is changed.",
        (
            Parameter("package", "NAME, or NAME==VERSION"),
            Parameter("start", "The present NAME==VERSION, if it is not pinned", required=False),
        ),
    )
    docs = search_docs.TOOL.spec
    return [
        Tool(checking, _check_code),
        Tool(check_package.TOOL.spec, _check_package),
        Tool(replace(docs, parameters=(*docs.parameters, package)), _search_docs),
        Tool(reporting, partial(_report_upgrade, upgrading)),
    ]


def _check_code(context: Context, code: str = "", path: str = "", language: str = "") -> Result:
    checker, files = context.checker(), context.project.files
    if bool(code) == bool(path):
        raise UsageError("check_code needs either code or path.")
    if _PATH.fullmatch(code.strip()) and not code.lstrip().startswith(("import ", "from ")):
        raise UsageError("That looks like a path.", "Give it as path, not as code.")
    if path:
        _require_project(context)
        found = read_files(checker, files, [Path(relative_name(files.resolve(path), files.folder))])
        checker = checker.ignoring(Ignores(frozenset(), context.feedback))
        references = checker.check(found.documents).references
        report = Report([*found.unreadable, *found.passed_over, *references])
    else:
        document = checker.document("code", code)
        if language and (name := parse_language(language)) and document.format == "source":
            document = replace(document, language=name)
        report = checker.check([document])
    return Result(_in_words(report, bool(path)), ok=report.is_complete, data=report_json(report))


def _check_package(context: Context, name: str, language: str = "") -> Result:
    spec = parse_spec(name, parse_language(language) if language else None)
    verdict = context.packages.check(spec)
    return replace(check_package.result_of(verdict), data=verdict_json(verdict))


def _search_docs(context: Context, query: str, language: str = "", package: str = "") -> Result:
    name = parse_language(language) if language else None
    spec = (
        parse_package(package, name or language_of(package, context.project)) if package else None
    )
    docs = context.languages.find_docs(query, name, spec, search_docs.MAX_RESULTS)
    result = search_docs.result_of(context, docs, query, name)
    return replace(result, data={"entries": list(map(docs_json, docs.entries))})


def _report_upgrade(
    upgrading: Upgrading, context: Context, package: str, start: str = ""
) -> Result:
    _require_project(context)
    outcome = upgrading([package], [start] if start else [])
    text = "\n".join([*verdict_lines(outcome), _in_words(outcome.standing, True)])
    return Result(text, ok=outcome.standing.is_complete, data=outcome_json(outcome))


def _require_project(context: Context) -> None:
    if Path.home().resolve().is_relative_to(root := context.project.root):
        raise UsageError(f"No files are read in {root}.", "Start the server with --project.")


def _in_words(report: Report, with_paths: bool) -> str:
    lines = [
        f"{f'{each.path}:' if with_paths else 'line '}{each.line}: {each.severity}: {each.advice}"
        for each in report.findings
    ]
    lines += [f"Unchecked: {name}. {reason}" for name, reason in report.reasons.items()]
    return "\n".join([*lines, report.in_words()])
