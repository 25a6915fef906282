"""The `check_package` tool: looks up a package and its latest version in its registry."""

from agentcli.agent.tools.base import LANGUAGE, Context, Result, Tool
from agentcli.base.language_names import parse_language
from agentcli.base.messages import Example, Parameter, Reading, Source, ToolSpec
from agentcli.registries.spec import parse_spec
from agentcli.registries.verdict import Status, Verdict


def _run(context: Context, name: str, language: str = "") -> Result:
    spec = parse_spec(name, parse_language(language) if language else None)
    return result_of(context.packages.check(spec))


def result_of(verdict: Verdict) -> Result:
    text = verdict.in_words()
    readings = (Reading(Source(verdict.title, verdict.url), text),) if verdict.url else ()
    return Result(text, readings, ok=verdict.status is not Status.UNKNOWN)


TOOL = Tool(
    ToolSpec(
        "check_package",
        "Get a package's latest version.",
        (Parameter("name"), LANGUAGE),
        Example(
            "What is the newest leftpad on npm?",
            {"name": "leftpad", "language": "javascript"},
            "Latest version: 0.0.1.",
            "It is 0.0.1.",
        ),
    ),
    _run,
)
