"""`agent upgrade`"""

from typing import Annotated

from typer import Argument

from agentcli.base.errors import Exit, UsageError
from agentcli.frontends.cli.check_options import chosen_format
from agentcli.frontends.cli.mend_options import UpgradeOptions

EXAMPLES = (
    "agent upgrade                  # every outdated dependency",
    "agent upgrade pandas",
    "agent upgrade numpy==2.0.2 --from numpy==1.26.4 --fix",
    'agent upgrade flask --edit --test "pytest -q"',
    "agent upgrade python==3.13",
)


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
