"""Records the outcome of each reference in one program."""

from collections.abc import Sequence

from agentcli.check.findings import Finding, Severity
from agentcli.check.fix import Fix
from agentcli.check.references import Reference
from agentcli.check.rules import Citation
from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.check.program import Located, Program
from agentcli.languages.python.check.proofs import AT_RUN_TIME
from agentcli.languages.python.package import PythonPackage

GUARDED = Citation("guarded", "The code is ready for it to be missing.")


class Recorder:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.path = program.document.name
        self.references: list[Reference] = []

    def ok(self, node: Located, name: str, package: PythonPackage) -> None:
        span = self.program.span(node)
        self.references.append(Reference(self.path, span, name, "ok", package.origin))

    def unknown(
        self, node: Located, name: str, reason: str, rule: str = "", is_guarded: bool = False
    ) -> None:
        span = self.program.span(node)
        self.references.append(
            Reference(
                self.path, span, name, "unknown", "", reason, is_guarded=is_guarded, rule=rule
            )
        )

    def unproven(
        self, node: Located, name: str, citations: Sequence[Citation], advice: str = ""
    ) -> None:
        """Record an unknown reference, for the reason that the last of these rules gives."""
        rule, reason = citations[-1] if citations else ("", AT_RUN_TIME)
        self.unknown(node, name, reason + advice, rule)

    def guarded(self, node: Located, name: str) -> None:
        self.unknown(node, name, GUARDED.text, GUARDED.name, is_guarded=True)

    def failed(self, node: Located, name: str, reason: str) -> None:
        self.references.append(Reference.failed(self.path, name, reason, self.program.span(node)))

    def finding(
        self,
        node: Located,
        name: str,
        kind: str,
        severity: Severity,
        message: str,
        package: PythonPackage | None = None,
        shown: Symbol | None = None,
        fix: Fix | None = None,
        citations: tuple[Citation, ...] = (),
    ) -> None:
        """Record a finding. The signature of `shown` goes with it, for a model."""
        help = package.entry(shown).brief_signature(160) if package and shown else ""
        finding = Finding(
            self.path,
            self.program.span(node),
            name,
            kind,
            severity,
            message,
            fix=fix,
            help=help,
            citations=citations,
        )
        self.references.append(Reference.of(finding, package.origin if package else ""))
