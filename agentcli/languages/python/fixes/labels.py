"""`f"{np.PINF=}"` prints its own code, so a fix there changes what the program writes."""

import re

from msgspec.structs import replace

from agentcli.check.references import Reference
from agentcli.languages.python.check.program import Program

_ENDS_LABEL = re.compile(r"[^{}]{0,200}(?<![=!<>])= *(?:![rsa])?(?::[^{}]*)?\}")


def minding_labels(references: list[Reference], program: Program) -> list[Reference]:
    """Make each fix inside such a field an unsafe one."""

    def minded(reference: Reference) -> Reference:
        finding, span = reference.finding, reference.span
        if not (finding and finding.fix and finding.fix.safety == "safe"):
            return reference
        line = "".join(program.document.lines[span.end_line - 1 : span.end_line])
        if not _ENDS_LABEL.match(line, span.end_column):
            return reference
        fix = replace(finding.fix, safety="unsafe")
        return replace(reference, finding=replace(finding, fix=fix))

    return list(map(minded, references))
