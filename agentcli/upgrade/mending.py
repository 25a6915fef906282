"""Has the model mend what no fix does: one function at a time, with the evidence, and checked."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from msgspec import structs

from agentcli.agent.agent import Agent
from agentcli.agent.question import Question
from agentcli.agent.writer import NoUsableReplyError
from agentcli.base.errors import UsageError
from agentcli.base.markdown import main_code
from agentcli.base.secrets import Mask
from agentcli.check.applier import SAFE, Applier
from agentcli.check.checker import Checker
from agentcli.check.documents import Document
from agentcli.check.findings import Finding
from agentcli.languages.protocol import Rewrite, Upgrader
from agentcli.upgrade.upgrade import Upgrade

MAX_FINDINGS = 50  # that one run gives to the model
ATTEMPTS = 2  # for each of them
_HARMLESS = ("deprecated", "changed-default")


@dataclass(frozen=True)
class Mender:
    agent: Agent
    upgrader: Upgrader
    checker: Checker
    versions: str = "the installed libraries"
    _tried: set[tuple[str, str, str]] = field(default_factory=set)

    def mend_errors(self, upgrade: Upgrade) -> None:
        """Mend the errors that the check finds."""
        for name in list(upgrade.documents):
            while error := self._next_error(upgrade, name):
                document, others = upgrade.documents[name], upgrade.findings_in(name)
                self._tried.add(_key(document, error))
                may_try = len(self._tried) <= MAX_FINDINGS and upgrade.may_rewrite(name)
                if may_try and (text := next(self.rewrites(document, error, others), "")):
                    upgrade.put(name, text, [structs.replace(error, fix=None)])

    def rewrites(
        self, document: Document, finding: Finding, others: Sequence[Finding]
    ) -> Iterator[str]:
        """Yield new texts in which the check finds no new fault. Asking for more refuses one."""
        objection = ""
        for _ in range(ATTEMPTS) if document.format == "source" else ():
            if not (rewrite := self.upgrader.rewrite(document, finding, others)):
                return
            self.agent.host.status(f"Asking the model about {finding.path}:{finding.line}")
            try:
                self._write(rewrite, finding, document, objection)
                text = self._checked(document, rewrite.text, finding)
            except (UsageError, NoUsableReplyError) as error:
                objection = str(error)
                continue
            yield text
            objection = "The tests still failed. Do it in another way."

    def _next_error(self, upgrade: Upgrade, name: str) -> Finding | None:
        errors = (each for each in upgrade.findings_in(name) if each.severity == "error")
        return next(
            (it for it in errors if _key(upgrade.documents[name], it) not in self._tried), None
        )

    def _write(
        self, rewrite: Rewrite, finding: Finding, document: Document, objection: str
    ) -> None:
        for code in rewrite.parts():
            mask, line = Mask(), _key(document, finding)[2].strip()
            parts = [
                f"This code fails with {self.versions}:\n```{document.language}\n{code}\n```",
                f"The fault is in `{line}`: {finding.advice} {finding.help}".strip(),
                objection and f"An earlier attempt was refused: {objection}",
                "Write the same code again, so that it works and does the same as before. "
                "Change only what must change, and add any import that it needs.",
            ]
            asked = mask.hide("\n".join(filter(None, parts)))
            question = Question(asked, goal="function", is_closed_book=True)
            answer = self.agent.ask(replace(question, verify=False, is_retry=bool(objection)))
            if answer.is_cut or not main_code(answer.text):
                raise UsageError("Write the whole code, in one block.")
            rewrite.replace(mask.reveal(answer.text))

    def _checked(self, old: Document, text: str, finding: Finding) -> str:
        """Return the text with its forgotten imports. Raise `UsageError` unless it is better."""
        checker, new = self.checker, replace(old, text=text)
        applier = Applier(checker, SAFE)
        before = applier.check(old)
        imports = [found for found in checker.check([new]).errors if found.kind == "undefined-name"]
        after = applier.apply(new, imports)
        allowed = before.faults - Counter([(finding.kind, finding.name)])
        added = {fault for fault in after.faults - allowed if fault[0] not in _HARMLESS}
        for found in after.report.findings:
            if (found.kind, found.name) in added:
                raise UsageError(found.advice)
        if added or after.document.text == old.text:
            raise UsageError("That does not mend it.")
        return after.document.text


def _key(document: Document, finding: Finding) -> tuple[str, str, str]:
    """Return what tells a finding from the others, wherever its line has moved to."""
    return finding.path, finding.name, "".join(document.lines[finding.line - 1 : finding.line])
