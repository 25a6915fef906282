"""`agent research`"""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from agentcli.cli import options
from agentcli.cli.output import agree_to_write, write_as_agreed
from agentcli.errors import Exit, UsageError
from agentcli.text import printable
from agentcli.ui.screen import Screen

if TYPE_CHECKING:
    from agentcli.config.load import Config
    from agentcli.config.schema import Role

EXAMPLES = (
    'agent research "How do timeouts work in httpx?"',
    'agent research -o notes.md --writer-model qwen3:14b "How do we deploy?"',
)


def research(
    question: Annotated[list[str], Argument(metavar="QUESTION", help="What to find out.")],
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="FILE", help="Save the report here too.")
    ] = None,
    researcher_model: Annotated[
        str | None, Option(metavar="NAME", help="The model that gathers notes.")
    ] = None,
    writer_model: Annotated[
        str | None, Option(metavar="NAME", help="The model that writes the report.")
    ] = None,
    db: options.Database = None,
    no_verify: options.NoVerify = False,
    strict: options.StrictAnswer = False,
    model: options.Model = None,
    provider: options.Provider = None,
    max_steps: options.MaxSteps = None,
    python: options.Python = None,
    config_file: options.ConfigFile = None,
    offline: options.Offline = False,
    yes: Annotated[
        bool, Option("-y", "--yes", help="Agree to downloads, and to replacing the -o file.")
    ] = False,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    verbose: options.Verbose = False,
) -> Exit:
    """Write a report that cites what was read for it.

    A researcher reads your documents, your packages' docs and the web. A writer does the rest.
    """
    from agentcli.config.load import load_config
    from agentcli.http import Http
    from agentcli.research.pipeline import research as run
    from agentcli.ui.answer_json import answer_json
    from agentcli.ui.transcript import Transcript
    from agentcli.wiring.answering import open_provider
    from agentcli.wiring.context import tool_context

    def config_for(role: Role, own_model: str | None) -> Config:
        """Flags win over the settings of a role. Its model goes with its provider."""
        named = own_model or model or (not provider and role.model) or None
        return load_config(config_file, model=named, provider=provider or role.provider or None)

    if not (asked := printable(" ".join(question)).strip()):
        raise UsageError("There is no question.", f"Try: {EXAMPLES[0]}")
    if strict and no_verify:
        raise UsageError("--strict needs the check that --no-verify turns off.", "Choose one.")
    config = load_config(config_file, max_steps=max_steps, db=db)
    roles = config.settings.research
    configs = config_for(roles.researcher, researcher_model), config_for(roles.writer, writer_model)
    with Screen(quiet=quiet, yes=yes, offline=offline) as screen, closing(Http()) as http:
        if output:
            agree_to_write(output, screen)
        context = tool_context(config, http, screen, offline, python)
        researcher = open_provider(configs[0], http, screen)
        writer = researcher if configs[0] == configs[1] else open_provider(configs[1], http, screen)
        transcript = Transcript(screen, stream=False, holds_code=False, verbose=verbose)
        report = transcript.follow(run(asked, context, researcher, writer, not no_verify))
        if as_json:
            screen.json(answer_json(report, None))
        else:
            screen.markdown(report.text)
        transcript.footer(report, with_sources=False)
        if output:
            write_as_agreed(output, report.text, screen)
    return Exit.FINDING if strict and report.is_wrong else Exit.OK
