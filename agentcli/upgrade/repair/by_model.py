"""Asks the model for a repair, with the failure, the changelog's passage and an example."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from msgspec.structs import replace

from agentcli.agent.agent import Agent
from agentcli.agent.question import Question
from agentcli.base.errors import NotFoundError, ServiceError, UsageError
from agentcli.check.documents import changed_texts
from agentcli.languages.protocol import Documentation
from agentcli.languages.repairs import Case, Repair
from agentcli.project.editing.patches import Patch
from agentcli.upgrade.mending import Mender
from agentcli.upgrade.repair.checked import CheckedRepairs
from agentcli.upgrade.repair.suite import Suite

MAX_FAILURES = 12  # that one run gives to the model
MAX_NOTES = 2


@dataclass(frozen=True)
class ModelRepairs:
    """A small model writes one function again. A capable one gets the whole `agent`."""

    mender: Mender
    agent: Agent | None
    docs: Documentation
    suite: Suite
    checked: CheckedRepairs
    _asked: set[object] = field(default_factory=set)

    def __call__(self, case: Case) -> Iterator[Repair]:
        failure = case.failure
        is_open = failure.key[:3] not in self._asked and len(self._asked) < MAX_FAILURES
        if not (is_open and failure.places) or failure.is_caught:
            return
        self._asked.add(failure.key[:3])
        summary = f"The model's change for {failure.name}."
        if self.agent:
            yield Repair(summary, "", "model", self._by_agent(self.agent, case))
            return
        path, span = failure.places[0]
        document = case.documents[path]
        if failure.name == "AssertionError" or case.is_asserted(document, span):
            return
        finding = next(iter(self.checked.at(case)), None) or failure.finding
        message = "" if finding.kind == "test-failure" else f"{failure}\n"
        finding = replace(finding, help=f"{finding.help}\n{message}{self._evidence(case)}")
        for text in self.mender.rewrites(document, finding, self.checked.findings_in(document)):
            yield Repair(summary, "", "model", {path: text})

    def _by_agent(self, agent: Agent, case: Case) -> dict[str, str]:
        failure, saved = case.failure, self.suite.documents
        places = ", called from ".join(f"{it.path}:{it.line}" for it in failure.places[:3])
        text = (
            f"The tests fail since the libraries were upgraded.\n{failure}\nAt {places}."
            f"\n{self._evidence(case)}\nChange the project's code so that it does the same as "
            "before. Do not change or skip a test, and do not change the libraries."
        )
        drafts = list(map(Patch.of, self.suite.edits(changed_texts(case.documents, saved))))
        edits = agent.ask(Question(text, drafts=drafts, goal="change")).edits
        names = {document.path: name for name, document in saved.items()}
        known = (edit for edit in edits if edit.before.path in names and edit.data is not None)
        texts = {names[edit.before.path]: edit.after.text for edit in known}
        # A test's input can be bent too, so a test file may change only if it raises.
        raiser = failure.places[0].path if failure.name != "AssertionError" else ""
        tests = (name for name in texts if name != raiser and case.assertions(saved[name]))
        return {} if any(texts[name] != case.documents[name].text for name in tests) else texts

    def _evidence(self, case: Case) -> str:
        advice = self.suite.repairer.advice(case)
        parts = [*case.words[1:], *advice.notes[:MAX_NOTES]]
        for name in advice.names[:1]:
            with suppress(NotFoundError, ServiceError, UsageError):
                for entry in self.docs.look_up(name, None, 1).entries[:1]:
                    parts += [entry.brief_signature(200)]
                    parts += (
                        [f"An example:\n```\n{entry.example.code}\n```"] if entry.example else []
                    )
        return "\n".join(filter(None, parts))
