"""`agent fix`"""

from agentcli.base.errors import Exit, UsageError
from agentcli.frontends.cli.check_options import chosen_format
from agentcli.frontends.cli.mend_options import MendOptions

EXAMPLES = (
    'agent fix --test "pytest -q"',
    'agent fix --test "npm test" --diff',
    'agent fix --test "python -m unittest" --edit  # the model tries what is left',
)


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
