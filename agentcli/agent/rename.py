"""Makes a rename for a small model, which reads the two names well but calls tools badly."""

from agentcli.agent.events import Step
from agentcli.agent.goal import ask_new_name, wants_copy
from agentcli.agent.run import Run
from agentcli.agent.steps import make_calls
from agentcli.agent.tools.replace_all import MAX_NAMES, holders_of
from agentcli.base.messages import ToolCall
from agentcli.base.text import listed
from agentcli.languages.common.signatures import is_compound
from agentcli.models.providers.base import Reply

_DOCS = (".md", ".rst")


def renamed(run: Run) -> Reply | None:
    """Draft the rename in the project's code and docs, unless the name may mean something else."""
    if not run.context.settings.agent.max_steps:
        return None
    drafts, language = run.context.drafts, run.context.languages.main
    old, new = ask_new_name(run.model, run.task) or ("", "")
    # A plain word, such as `load`, also stands in comments.
    if not (language.editor and is_compound(old)):
        return None
    holders = holders_of(old, drafts)
    code = [name for name in holders if name.lower().endswith(tuple(language.suffixes))]
    texts = (drafts.text_or_empty(str(drafts.root / name)) for name in code)
    if not language.editor.is_plain_rename(texts, old, new):
        return None
    names = [name for name in holders if name in code or name.lower().endswith(_DOCS)]
    paths = ",".join(str(drafts.root / it) if drafts.folder != drafts.root else it for it in names)
    make_calls(
        run, Reply(calls=(ToolCall("replace_all", {"old": old, "new": new, "path": paths}),))
    )
    if not run.log.of(Step)[-1].ok:
        return None
    rest = [name for name in holders if name not in names]
    left = f" The old name is still in {listed(rest, MAX_NAMES)}." if rest else ""
    return Reply(f"Renamed `{old}` to `{new}`.{left}")


def renamed_as_shown(run: Run, reply: Reply) -> Reply | None:
    """A model that took a rename for another change writes a copy under the new name."""
    from agentcli.agent.work.rewrites import shows_rename

    is_copy = shows_rename(reply.text, run.context, run.task)
    return renamed(run) if is_copy and not wants_copy(run.model, run.task) else None
