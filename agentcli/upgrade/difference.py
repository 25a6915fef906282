"""An upgrade's report: the outcomes at the new versions, less those at the old."""

from collections.abc import Iterator, Mapping, Sequence

from agentcli.apis.moves import Move
from agentcli.check.findings import Finding
from agentcli.check.references import Reference, Report
from agentcli.registries.spec import Ecosystem

_ALWAYS_WRONG = "It looks wrong with the old version too; see `agent check`."


def difference(
    old: Sequence[Reference], new: Sequence[Reference], moved: Mapping[str, Move]
) -> list[Reference]:
    """Return one document's references that the move concerns. Our own blind spots cancel."""
    before = {(each.span, each.finding.kind): each.finding for each in old if each.finding}
    is_concerned = any(package_of(reference) in moved for reference in (*old, *new))

    def concerned() -> Iterator[Reference]:
        yield from (reference for reference in old if reference.has_failed)
        yield from _lost_modules(old, new, moved)
        for reference in new:
            finding, path = reference.finding, reference.path
            earlier = finding and before.get((finding.span, finding.kind))
            if finding and finding.kind == "syntax":
                yield Reference.failed(path, path, finding.message, finding.span)
            elif finding and earlier and finding.severity in ("warning", earlier.severity):
                if finding.severity == "error" and package_of(reference) in moved:
                    yield Reference(path, finding.span, finding.name, "unknown", "", _ALWAYS_WRONG)
            elif finding:
                if finding.kind != "not-installed":
                    yield reference
            elif (
                reference.has_failed
                or package_of(reference) in moved
                or (is_concerned and reference.reason)
            ):
                yield reference

    return list(dict.fromkeys(concerned()))


def _lost_modules(
    old: Sequence[Reference], new: Sequence[Reference], moved: Mapping[str, Move]
) -> Iterator[Reference]:
    """Warn of a module that the new release lacks. One of its dependencies may have taken it over.

    The new side finds such a module only in the installed release, or not at all.
    """
    owners = {each.span: moved.get(package_of(each)) for each in old if each.outcome == "ok"}
    seen = set()
    for reference in new:
        move, top = owners.get(reference.span), reference.name.partition(".")[0]
        if not move or move.ecosystem is not Ecosystem.PYPI or move.is_of_runtime or top in seen:
            continue
        origin, kind = f"{move.name} {move.new}", reference.finding and reference.finding.kind
        if kind == "not-installed" or (
            package_of(reference) == move.name and reference.origin != origin
        ):
            seen.add(top)
            message = f"{top} came with {move.name} {move.old}, and is not in {move.new}."
            finding = Finding(
                reference.path, reference.span, top, "missing-module", "warning", message
            )
            yield Reference.of(finding, origin)


def package_of(reference: Reference) -> str:
    return reference.origin.partition(" ")[0]


def causes(report: Report) -> list[list[Finding]]:
    """Group the findings that say the same thing. Errors come first, and then the commonest."""
    groups: dict[tuple[str, str], list[Finding]] = {}
    for finding in report.findings:
        groups.setdefault((finding.severity, finding.message), []).append(finding)
    return sorted(groups.values(), key=lambda group: (group[0].severity != "error", -len(group)))
