"""`agent acp`"""

from agentcli.base.extras import require_extra
from agentcli.frontends.cli import options

EXAMPLES = ("agent acp", 'agent acp --edit --test "pytest -q" -m qwen3-coder:30b')


def acp(
    edit: options.Edit = False,
    run: options.Run = False,
    test: options.Test = "",
    no_save: options.NoSave = False,
    *,
    models: options.ModelOptions,
    project: options.ProjectOptions,
) -> None:
    """Serve an editor, by the Agent Client Protocol on standard input and output."""
    require_extra("acp", "The Agent Client Protocol", "acp")
    from agentcli.frontends.acp.server import serve

    serve(
        options.ChatOptions(
            no_save=no_save, edit=edit, run=run, test=test, models=models, project=project
        )
    )
