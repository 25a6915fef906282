"""Tells the model what the check has found, and asks it to write the code again."""

from agentcli.agent import prompts
from agentcli.agent.answer import Repair
from agentcli.agent.prefill import CLOSING, FENCE, is_closed
from agentcli.agent.run import Run
from agentcli.agent.search.candidate import Candidate, Level
from agentcli.agent.steps import object_to, take_steps
from agentcli.base.messages import Message
from agentcli.check.findings import Finding
from agentcli.models.providers.base import Retraction


def with_errors(run: Run, candidate: Candidate) -> Candidate | None:
    errors, omissions = candidate.report.errors, candidate.faults_at(Level.OMISSION)
    if not (errors or omissions) or candidate.cut or run.repairs_in_place:
        return None
    faults = [*map(_in_words, errors), *(omission.message for omission in omissions)]
    asked = prompts.WRITE_AGAIN.format(prompts.first_faults(faults))
    own_fence = FENCE.search(candidate.text)  # Its code need not be in the project's language.
    fence = own_fence[0] if own_fence and run.fence else run.fence
    if run.strategy.tools and not fence:  # It may want to look something up.
        object_to(run, candidate.text, asked)
        run.log.add(Retraction())
        text = take_steps(run).text
    else:
        text = run.writer.rewrite(
            fence, [Message("assistant", candidate.text), Message("user", asked)]
        )
    if fence and (end := text.rfind(CLOSING)) > 0 and is_closed(text[: end + len(CLOSING)]):
        text = text[: end + len(CLOSING)].rstrip()  # The rest speaks of a draft that nobody sees.
    names = ", ".join(dict.fromkeys(error.name or "a syntax error" for error in errors))
    reason = errors[0].message if errors else omissions[0].message
    repair = Repair(names or "the first answer", "new code", reason)
    return candidate.revised(text, repair) if text and is_closed(text) else None


def _in_words(error: Finding) -> str:
    offers = ", ".join(name for name in error.suggestions if name not in error.message)
    return " ".join(filter(None, [error.message, error.help, offers and f"These exist: {offers}."]))
