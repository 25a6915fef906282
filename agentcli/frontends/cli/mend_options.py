"""The options of `agent fix` and `agent upgrade`."""

from typing import Annotated, NamedTuple

from typer import Option

from agentcli.frontends.cli import options
from agentcli.frontends.cli.check_options import FixOptions, Format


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
