"""Removes the findings that the user has chosen to ignore: by kind, by comment or by baseline."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec import Struct

from agentcli.base.config.load import Config
from agentcli.base.errors import UsageError
from agentcli.base.feedback import Feedback
from agentcli.base.markdown import CodeBlock
from agentcli.base.text import one_line
from agentcli.check.baseline import Baseline
from agentcli.check.comments import ignore_comments
from agentcli.check.documents import Document
from agentcli.check.findings import KINDS
from agentcli.check.references import Reference

_CHOICES = f"Choose from {', '.join(KINDS)}."


def ignored_kinds(config: Config) -> frozenset[str]:
    """Return the kinds under `[check] ignore`. Raise `UsageError` for an unknown one."""
    kinds = frozenset(kind.lower() for kind in config.settings.check.ignore)
    if unknown := kinds.difference(KINDS):
        origin, kind = config.origins["check", "ignore"], one_line(min(unknown), 60)
        raise UsageError(f"{origin}: check.ignore has the unknown kind {kind!r}.", _CHOICES)
    return kinds


class Ignores(Struct, frozen=True):
    """The user's choices. They are never applied to code that a model wrote."""

    kinds: frozenset[str]
    feedback: Feedback
    baseline: Baseline | None = None

    def apply(
        self, document: Document, commented: Iterable[CodeBlock], references: list[Reference]
    ) -> list[Reference]:
        """Return the references without the ignored findings. `commented` blocks are searched."""
        if not any(reference.finding for reference in references):
            return references
        by_line = self._kinds_by_line(document.name, commented)
        accepted = self.baseline.accepted_in(document) if self.baseline else Counter()

        def is_ignored(reference: Reference) -> bool:
            if not (finding := reference.finding):
                return False
            lines = range(finding.line, finding.span.end_line + 1)
            if finding.kind in self.kinds or any(finding.kind in by_line[line] for line in lines):
                return True
            accepted[finding.kind, finding.name] -= 1
            return accepted[finding.kind, finding.name] >= 0

        return [each.ignored(document.format) if is_ignored(each) else each for each in references]

    def _kinds_by_line(self, path: str, blocks: Iterable[CodeBlock]) -> defaultdict[int, set[str]]:
        by_line: defaultdict[int, set[str]] = defaultdict(set)
        for block in blocks:
            for line, kinds in ignore_comments(block):
                by_line[line].update(KINDS if kinds is None else kinds)
                for kind in sorted(by_line[line].difference(KINDS)):
                    cause = f"{path}:{line}: {one_line(kind, 60)!r} is not a kind of finding."
                    self.feedback.notice(f"{cause} {_CHOICES}", once=True)
        return by_line
