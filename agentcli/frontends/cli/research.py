"""`agent research`"""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from agentcli.base.errors import Exit, UsageError
from agentcli.base.text import printable
from agentcli.frontends.cli import options
from agentcli.frontends.cli.output import confirm_write, write_confirmed
from agentcli.frontends.ui.screen import Screen

if TYPE_CHECKING:
    from agentcli.base.config.load import Config
    from agentcli.base.config.schema import RoleSettings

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
    strict: Annotated[
        bool,
        Option("--strict", help="Exit with 1 if errors remain, or 3 if the check is incomplete."),
    ] = False,
    yes: Annotated[
        bool, Option("-y", "--yes", help="Agree to downloads, and to replacing the -o file.")
    ] = False,
    *,
    models: options.ModelOptions,
    project_options: options.ProjectOptions,
    output_options: options.OutputOptions,
) -> Exit:
    """Write a report that cites what was read for it.

    A researcher reads your documents, your packages' docs and the web. A writer does the rest.
    """
    from agentcli.agent.research.pipeline import research as run
    from agentcli.base.config.load import load_config
    from agentcli.base.http import Http
    from agentcli.frontends.ui.answer_json import answer_json
    from agentcli.frontends.ui.transcript import Transcript
    from agentcli.frontends.wiring.answering import open_provider
    from agentcli.frontends.wiring.context import tool_context
    from agentcli.project.project import Project

    folder, (model, provider, max_steps) = Path.cwd(), models

    def config_for(role: RoleSettings, own_model: str | None) -> Config:
        """Load the settings for a role. Flags override the role's own settings.

        The role's model belongs to the role's provider, so --provider discards both.
        """
        named = own_model or model or (not provider and role.model) or None
        return load_config(
            folder,
            project_options.config_file,
            model=named,
            provider=provider or role.provider or None,
        )

    if not (asked := printable(" ".join(question)).strip()):
        raise UsageError("There is no question.", f"Try: {EXAMPLES[0]}")
    if strict and no_verify:
        raise UsageError("--strict needs the check that --no-verify turns off.", "Choose one.")
    config = load_config(folder, project_options.config_file, max_steps=max_steps, db=db)
    roles = config.settings.research
    configs = config_for(roles.researcher, researcher_model), config_for(roles.writer, writer_model)
    with (
        Screen(quiet=output_options.quiet, yes=yes, offline=project_options.offline) as screen,
        closing(Http()) as http,
    ):
        if output:
            confirm_write(output, screen)
        project = Project.open(folder, config.settings.files.allow, project_options.python)
        context = tool_context(project, config, http, screen, project_options.offline)
        researcher = open_provider(configs[0], http, screen)
        writer = researcher if configs[0] == configs[1] else open_provider(configs[1], http, screen)
        transcript = Transcript(
            screen, folder, stream=False, holds_code=False, verbose=output_options.verbose
        )
        report = transcript.follow(run(asked, context, researcher, writer, not no_verify))
        if output_options.as_json:
            screen.json(answer_json(report, None))
        else:
            screen.markdown(report.text)
        transcript.footer(report, with_sources=False)
        if output:
            write_confirmed(output, report.text, screen)
    if strict and report.is_wrong:
        return Exit.FINDING
    return Exit.UNKNOWN if strict and not report.is_fully_checked else Exit.OK
