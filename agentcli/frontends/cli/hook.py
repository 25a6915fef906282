"""`agent hook`"""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from agentcli.base.errors import AgentError, Exit, UsageError
from agentcli.base.threads import Task
from agentcli.frontends.ui.screen import Screen

MAX_SECONDS = 45  # The hosts are told to wait a minute.
MAX_EVENT_BYTES = 50_000_000  # It may hold a file twice.
EXAMPLES = ("agent hook claude-code --install", "agent hook gemini --install --user")


def hook(
    host: Annotated[str, Argument(metavar="HOST", help="claude-code, codex or gemini.")],
    install: Annotated[
        bool, Option("--install", help="Add the hooks to that agent's settings for this project.")
    ] = False,
    user: Annotated[bool, Option("--user", help="With --install, for all your projects.")] = False,
    yes: Annotated[bool, Option("-y", "--yes", help="Write them without asking.")] = False,
) -> Exit:
    """Check another agent's edits and install commands.

    That agent runs it, with one event on standard input. A failure of ours never blocks it.
    """
    from agentcli.frontends.hooks.hosts import HOSTS

    if (host := host.lower().removesuffix("-cli")) not in HOSTS:
        failure = UsageError if install else AgentError  # To a host, exit code 2 means "block".
        raise failure(f"{host!r} is not an agent that we know.", f"Choose from {', '.join(HOSTS)}.")
    if install:
        return _install(host, user, yes)
    if sys.stdin.isatty():
        raise UsageError("This waits for an event from another agent.", "Add --install.")
    screen = Screen(quiet=True)
    try:
        _answer(host, screen)
    except Exception as error:  # Whatever went wrong, the other agent must go on.
        screen.notice(f"agentcli did not check this: {str(error) or type(error).__name__}")
    return Exit.OK


def _answer(name: str, screen: Screen) -> None:
    from agentcli.frontends.hooks.events import edits_in, script_in
    from agentcli.frontends.hooks.hosts import HOSTS

    host, event = HOSTS[name], json.loads(sys.stdin.buffer.read(MAX_EVENT_BYTES))
    folder = Path(event.get("cwd") or Path.cwd())
    if edits := edits_in(event, host):
        from agentcli.frontends.hooks.guard import about_edits

        if text := Task(lambda: about_edits(folder, edits, screen)).result(MAX_SECONDS):
            print(json.dumps(host.feedback(text)))
    elif script := script_in(event, host):
        from agentcli.frontends.hooks.installs import Installs

        start = folder / (event["tool_input"].get("dir_path") or "")  # Gemini CLI has it.
        installs = Installs.of(script, start, is_powershell=event["tool_name"] == host.powershell)
        if not installs.is_whole:
            screen.notice("agentcli did not check all of this command: it is too large.")
        if installs.found:
            from agentcli.frontends.hooks.guard import about_installs

            task = Task(lambda: about_installs(folder, installs.found, screen))
            if text := task.result(MAX_SECONDS):
                print(json.dumps(host.refusal(text)))


def _install(name: str, is_for_user: bool, yes: bool) -> Exit:
    from agentcli.frontends.hooks.hosts import HOSTS
    from agentcli.frontends.hooks.install import settings_edit
    from agentcli.frontends.ui.approval import Approval
    from agentcli.project.project import Project

    host, project = HOSTS[name], Project.open(Path.cwd())
    file = (Path.home() if is_for_user else project.root) / host.settings
    if not (is_for_user or file.resolve().is_relative_to(project.root)):
        raise UsageError(f"{host.settings} leads out of the project.", "Use --user.")
    with Screen(yes=yes) as screen:
        if not (edit := settings_edit(name, file.resolve())):
            screen.detail(f"The hooks are already in {file}.")
            return Exit.OK
        (approval := Approval(screen, is_result=True)).offer([edit])
        if approval.written and host.first_step:
            screen.detail(host.first_step)
    return Exit.USAGE if approval.has_failed else Exit.OK
