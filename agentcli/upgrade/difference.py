"""An upgrade's report: the outcomes at the new versions, less those at the old."""

from collections.abc import Container, Iterator, Sequence
from typing import Literal

from agentcli.apis.moves import Move
from agentcli.check.findings import Finding
from agentcli.check.references import Reference, Report

Status = Literal["safe", "mendable", "needs work"]


def difference(
    old: Sequence[Reference], new: Sequence[Reference], moved: Container[str]
) -> list[Reference]:
    """Return one document's references that the move concerns. Our own blind spots cancel."""
    before = {(each.span, each.finding.kind): each.finding for each in old if each.finding}
    is_concerned = any(package_of(reference) in moved for reference in (*old, *new))

    def concerned() -> Iterator[Reference]:
        yield from (reference for reference in old if reference.has_failed)
        for reference in new:
            finding = reference.finding
            if finding and finding.kind == "syntax":
                reason = f"It cannot be read. {finding.message}"
                yield Reference.failed(reference.path, reference.path, reason, finding.span)
            elif finding:
                earlier = before.get((finding.span, finding.kind))
                if not (earlier or finding.kind == "not-installed"):
                    yield reference
            elif (
                reference.has_failed
                or package_of(reference) in moved
                or (is_concerned and reference.reason)
            ):
                yield reference

    return list(dict.fromkeys(concerned()))


def package_of(reference: Reference) -> str:
    return reference.origin.partition(" ")[0]


def causes(report: Report) -> list[list[Finding]]:
    """Group the findings that say the same thing. Errors come first, and then the commonest."""
    groups: dict[tuple[str, str], list[Finding]] = {}
    for finding in report.findings:
        groups.setdefault((finding.severity, finding.message), []).append(finding)
    return sorted(groups.values(), key=lambda group: (group[0].severity != "error", -len(group)))


def findings_of(move: Move, report: Report) -> list[Finding]:
    references = (each for each in report.references if package_of(each) == move.name)
    return [reference.finding for reference in references if reference.finding]


def status_of(move: Move, report: Report) -> Status:
    """A likely break counts too, since "safe" is a promise."""
    breaks = [finding for finding in findings_of(move, report) if may_break(finding)]
    if not breaks:
        return "safe"
    is_mendable = all(finding.fix and finding.fix.safety == "safe" for finding in breaks)
    return "mendable" if is_mendable else "needs work"


def may_break(finding: Finding) -> bool:
    return finding.kind not in ("deprecated", "changed-default")
