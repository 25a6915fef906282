"""Makes a rename for a small model, which reads the two names well but calls tools badly."""

from agentcli.agent.events import Step
from agentcli.agent.goal import ask_new_name
from agentcli.agent.run import Run
from agentcli.agent.steps import make_calls
from agentcli.base.messages import ToolCall
from agentcli.languages.common.signatures import is_compound
from agentcli.models.providers.base import Reply
from agentcli.project.code.sources import Sources


def renamed(run: Run) -> Reply | None:
    """Draft the rename all through the project, if it is clear which definition is meant."""
    if not (names := ask_new_name(run.model, run.task)):
        return None
    old, new = names
    sources = Sources(run.context.project.files)
    # A plain word, such as `load`, also stands in prose and in other code.
    if not is_compound(old) or len(sources.defining(old)) != 1 or sources.defining(new):
        return None
    call = ToolCall("replace_all", {"old": old, "new": new, "path": "."})
    make_calls(run, Reply(calls=(call,)))
    return Reply(f"Renamed `{old}` to `{new}`.") if run.log.of(Step)[-1].ok else None
