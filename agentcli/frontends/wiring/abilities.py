"""Running and editing, which are off unless the user asks for them."""

from dataclasses import dataclass, replace

from agentcli.agent.events import Output
from agentcli.agent.host import Host
from agentcli.agent.tools.base import Context
from agentcli.base.errors import UsageError
from agentcli.base.secrets import hide_secrets

UNSANDBOXED = "Run this with no sandbox, and with all your rights?"


@dataclass(frozen=True)
class Abilities:
    """What the user allows: editing files, running code, and running a test command."""

    edit: bool = False
    run: bool = False
    test: str = ""  # The user's test command. It implies `run`.
    plan: bool = False  # While it is on, the model only reads.

    @property
    def in_force(self) -> "Abilities":
        return Abilities(plan=True) if self.plan else self

    @property
    def in_words(self) -> str:
        if self.plan:
            return "Planning is on, so the model only reads. /edit or --edit ends that."
        edit, run = ("on" if is_on else "off" for is_on in (self.edit, self.run or self.test))
        tests = f"; your tests are: {self.test}" if self.test else "."
        return f"Editing is {edit}, and running is {run}{tests}"

    @property
    def needs_drafts(self) -> bool:
        """Whether edits are kept as drafts. Tests need drafts too, to try an answer in place."""
        return self.edit or bool(self.test)

    @property
    def in_brief(self) -> str:
        """A short label for the status line, such as "edit+test"."""
        names = ["edit" if self.edit else "", "test" if self.test else "run" if self.run else ""]
        return "plan" if self.plan else "+".join(filter(None, names))


def with_abilities(context: Context, abilities: Abilities, host: Host) -> Context:
    """Return the context with edit permission and a sandbox, if the abilities allow them."""
    project, settings = context.project, context.settings
    context = replace(context, may_edit=abilities.edit, is_planning=abilities.plan)
    if not (abilities.run or abilities.test):
        return context
    from agentcli.project.sandbox.sandbox import Sandbox

    if not (runtime := context.languages.main.runtime):
        raise UsageError("Code in this language cannot be run.", "Leave out --run and --test.")
    sandbox = Sandbox(
        project,
        runtime.toolchain,
        settings.run,
        context.feedback,
        lambda job: host.approve(
            UNSANDBOXED, job.shown, project.drafts.edits if project.drafts else ()
        ),
        lambda text: host.emit(Output(hide_secrets(text))),
    )
    return replace(context, sandbox=sandbox, test_command=abilities.test)
