"""`agent upgrade`"""

from typing import Annotated, NamedTuple

from typer import Argument, Option

from agentcli.base.errors import Exit, UsageError
from agentcli.frontends.cli import options
from agentcli.frontends.cli.check_options import FixOptions, Format, chosen_format

EXAMPLES = (
    "agent upgrade                  # every outdated dependency",
    "agent upgrade pandas",
    "agent upgrade numpy==2.0.2 --from numpy==1.26.4 --fix",
    'agent upgrade flask --edit --test "pytest -q"',
    "agent upgrade python==3.13",
)


class UpgradeOptions(NamedTuple):
    starts: Annotated[
        list[str] | None,
        Option("--from", metavar="NAME==VERSION", help="The version that the project has now."),
    ] = None
    fixes: FixOptions = FixOptions()
    edit: Annotated[bool, Option("--edit", help="As --fix, and let the model mend the rest.")] = (
        False
    )
    test: Annotated[
        str, Option("--test", metavar="COMMAND", help="Run your tests with the new versions.")
    ] = ""
    exclude: Annotated[
        list[str] | None,
        Option("--exclude", metavar="GLOB", help="Leave out these files or folders."),
    ] = None
    strict: options.Strict = False
    model: options.Model = None
    provider: options.Provider = None
    language: options.Language = None
    project: options.ProjectOptions = options.ProjectOptions()
    format: Format = None
    output: options.OutputOptions = options.OutputOptions()

    @property
    def may_fix(self) -> bool:
        return self.edit or bool(self.fixes.safeties)


def upgrade(
    names: Annotated[
        list[str] | None,
        Argument(metavar="[NAME[==VERSION]]...", help="Without a version, the latest."),
    ] = None,
    *,
    chosen: UpgradeOptions,
) -> Exit:
    """Say what new versions break in this project, and mend it.

    It installs nothing in your environment, and only --edit needs a model.
    """
    from agentcli.frontends.cli.upgrade_run import run_upgrade

    if chosen.fixes.unsafe and not chosen.may_fix:
        raise UsageError("--unsafe-fixes does nothing alone.", "Add --fix or --diff.")
    return run_upgrade(names or [], chosen, chosen_format(chosen.format, chosen.output.as_json))
