"""Shows package verdicts as text or JSON."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from agentcli.base.text import one_line, plural
from agentcli.frontends.ui.screen import Screen
from agentcli.registries.verdict import Status, Verdict

_MARKS = {
    Status.OK: ("✓", "green"),
    Status.WARNING: ("!", "yellow"),
    Status.STDLIB: ("·", "cyan"),
    Status.UNKNOWN: ("?", "magenta"),
    Status.MISSING: ("✗", "red"),
    Status.UNSAFE: ("✗", "bold red"),
}
_INDENT = 10
_MAX_LINKS = 3
_CODES_SHOWN_ONCE = ("unchecked", "extra-index")


class VerdictList:
    """Prints verdicts. A single package is shown in full; with many, each gets a short entry."""

    def __init__(self, screen: Screen, count: int, *, verbose: bool, silent: bool) -> None:
        self._screen = screen
        self._count = count
        self._in_full = (verbose or count == 1) and not screen.quiet
        self._silent = silent

    def follow(self, stream: Iterable[Verdict]) -> list[Verdict]:
        """Show each verdict as it arrives, then a summary. Return all the verdicts."""
        verdicts: list[Verdict] = []
        self._screen.status("Checking")
        for verdict in stream:
            verdicts.append(verdict)
            if not self._silent and not (self._screen.quiet and verdict.status is Status.OK):
                self._show(verdict)
            if len(verdicts) < self._count:
                self._screen.status(f"Checking {len(verdicts) + 1} of {self._count}")
        if not self._silent:
            self._show_summary(verdicts)
        return verdicts

    def _show(self, verdict: Verdict) -> None:
        mark, style = _MARKS[verdict.status]
        versions = [f"latest {verdict.latest}"] if _is_behind(verdict) else []
        versions += [f"installed {verdict.installed}"] if verdict.installed else []
        aside = (f"  ({', '.join(versions)})" if versions else "", "dim")
        label = f"{mark} {verdict.status}".ljust(_INDENT)
        self._screen.result((label, style), (one_line(verdict.title), "bold"), aside)
        reasons = sorted(verdict.warnings, key=lambda reason: -list(Status).index(reason.status))
        for reason in reasons:
            if reason.status is not Status.OK:
                self._screen.indented(_INDENT, reason.message, style)
            elif reason.code == "cached":
                self._screen.indented(_INDENT, reason.message, "dim")
        if verdict.suggestions:
            self._screen.indented(_INDENT, f"Did you mean {' or '.join(verdict.suggestions)}?")
        if self._in_full:
            self._show_facts(verdict)

    def _show_facts(self, verdict: Verdict) -> None:
        released = verdict.released and f"Released {verdict.released}"
        facts = " · ".join(filter(None, [released, verdict.license, verdict.requires]))
        links = list(dict.fromkeys(verdict.links.values()))[:_MAX_LINKS]
        self._screen.indented(_INDENT, verdict.summary or "")
        for line in (facts, verdict.url or "", *links):
            self._screen.indented(_INDENT, one_line(line), "dim")

    def _show_summary(self, verdicts: list[Verdict]) -> None:
        reasons = (reason for verdict in verdicts for reason in verdict.warnings)
        messages = Counter(reason.message for reason in reasons if reason.code in _CODES_SHOWN_ONCE)
        for message, count in messages.items():
            self._screen.notice(
                message + (f" ({plural(count, 'package')})" if self._count > 1 else "")
            )
        if self._count != 1:
            counts = Counter(verdict.status for verdict in verdicts)
            parts = ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])
            self._screen.detail(plural(self._count, "package") + (parts and f": {parts}"))


def _is_behind(verdict: Verdict) -> bool:
    return bool(verdict.version) and verdict.version != verdict.latest


def verdict_json(verdict: Verdict) -> dict[str, Any]:
    return {
        "name": verdict.wanted.name,
        "ecosystem": verdict.wanted.ecosystem,
        "constraint": verdict.wanted.whole_constraint or None,
        "marker": verdict.wanted.marker or None,
        "status": verdict.status,
        "exists": verdict.exists,
        "version": verdict.version,
        "released": verdict.released,
        "latest": verdict.latest,
        "installed": verdict.installed,
        "summary": verdict.summary,
        "license": verdict.license,
        "requires": verdict.requires,
        "url": verdict.url,
        "links": verdict.links,
        "warnings": [
            {"code": warning.code, "message": warning.message} for warning in verdict.warnings
        ],
        "suggestions": verdict.suggestions,
    }
