"""`agent fix`"""

from typing import Annotated, NamedTuple

from typer import Option

from agentcli.base.errors import Exit, UsageError
from agentcli.frontends.cli import options
from agentcli.frontends.cli.check_options import Format, chosen_format

EXAMPLES = (
    'agent fix --test "pytest -q"',
    'agent fix --test "npm test" --diff',
    'agent fix --test "python -m unittest" --edit  # the model tries what is left',
)


class MendOptions(NamedTuple):
    test: Annotated[
        str, Option("--test", metavar="COMMAND", help="The tests that should pass again.")
    ] = ""
    edit: Annotated[bool, Option("--edit", help="Let the model try what is left.")] = False
    dry_run: Annotated[bool, Option("--diff", help="Only show the changes.")] = False
    yes: options.YesToEdits = False
    exclude: Annotated[
        list[str] | None,
        Option("--exclude", metavar="GLOB", help="Leave these files or folders as they are."),
    ] = None
    model: options.Model = None
    provider: options.Provider = None
    language: options.Language = None
    project: options.ProjectOptions = options.ProjectOptions()
    format: Format = None
    output: options.OutputOptions = options.OutputOptions()


def fix(*, chosen: MendOptions) -> Exit:
    """Mend a project whose tests fail because its libraries have moved on.

    It installs nothing in your environment, and only --edit needs a model.
    """
    from agentcli.frontends.cli.fix_run import run_fix

    if not chosen.test.strip():
        raise UsageError(
            "It needs your tests, which judge each change.",
            'Add them, as in --test "pytest -q". Without tests, use `agent check --fix`.',
        )
    return run_fix(chosen, chosen_format(chosen.format, chosen.output.as_json))
