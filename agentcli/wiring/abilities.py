"""Running and editing, which are off unless the user asks for them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from agentcli.config.load import user_settings_path
from agentcli.editing.drafts import Drafts
from agentcli.editing.saved import Edit
from agentcli.errors import UsageError
from agentcli.tools.base import Context


@dataclass(frozen=True)
class Abilities:
    edit: bool = False
    run: bool = False
    test: str = ""  # It implies `run`.

    @property
    def in_brief(self) -> str:
        names = ["edit" if self.edit else "", "test" if self.test else "run" if self.run else ""]
        return "+".join(filter(None, names))


def with_abilities(
    context: Context,
    abilities: Abilities,
    config_file: Path | None,
    agrees_unsandboxed: Callable[[str, tuple[Edit, ...]], bool],
) -> Context:
    """Tests get drafts even where none may be written, so that they can try an answer in place."""
    root, settings, drafts = context.workspace.root, context.settings, None
    if abilities.edit or abilities.test:
        drafts = Drafts(root, settings.files.allow, user_settings_path(config_file))
        context = replace(context, workspace=drafts, drafts=drafts, may_edit=abilities.edit)
    if not (abilities.run or abilities.test):
        return context
    from agentcli.sandbox.runner import Runner

    if not (python := context.library.installed.python):
        raise UsageError("There is no Python environment to run in.", "Name one with --python.")
    runner = Runner(
        root,
        python,
        settings.run,
        abilities.test,
        context.library.feedback,
        drafts.contents if drafts else dict,
        lambda shown: agrees_unsandboxed(shown, drafts.edits if drafts else ()),
    )
    return replace(context, runner=runner)
