"""Judges the `use` paths of a document."""

import re
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.grammars import faults_in
from agentcli.base.markdown import CodeBlock
from agentcli.check.documents import Document
from agentcli.check.findings import Finding
from agentcli.check.packages import check_packages
from agentcli.check.references import Reference
from agentcli.check.spans import Span
from agentcli.languages.common.snippet import Snippet
from agentcli.languages.rust.crates import STANDARD, Crate, table_at
from agentcli.languages.rust.paths import Found, Paths
from agentcli.languages.rust.uses import Use, uses_in
from agentcli.registries.checker import PackageChecker
from agentcli.registries.spec import Ecosystem, PackageSpec

_USES = "(use_declaration argument: (_) @it) (extern_crate_declaration name: (_) @it)"
_STARTS_USE = re.compile(r"\s*(?:pub\S* )?use ")
_LOCAL = re.compile(r"\b(?:mod|as) (\w+)")


@dataclass(frozen=True)
class Judge:
    paths: Paths
    packages: PackageChecker
    folder: Path

    def references(self, document: Document, blocks: list[CodeBlock]) -> list[Reference]:
        snippet, is_page = Snippet(document, blocks, ".rs"), document.format != "source"
        user = self.paths.crates.around(document.path.parent if document.path else self.folder)
        uses = [use for node in snippet.find(_USES) for use in uses_in(node) if use.parts]
        own_name = str(table_at(user.manifest, "package").get("name")).replace("-", "_")
        local = {"crate", "self", "super", own_name, *_LOCAL.findall(snippet.text)}
        local |= {use.name for use in uses if use.path[0] != use.name}
        start, limit = (
            Span(blocks[0].line, 0, blocks[0].line, 0),
            "Only its `use` paths are checked.",
        )
        found, undeclared = [Reference(document.name, start, "rust code", "unknown", "", limit)], []
        for use in (use for use in uses if use.path[0] not in local and use.path[0][:1].islower()):
            name, span = use.path[0], snippet.span_of(use.parts[0])
            is_known = name in STANDARD or name in user.dependencies
            if (is_known or is_page) and (crate := self.paths.crates.used_by(user, name)):
                found.append(self._judged(snippet, use, crate))
            elif is_known or is_page:
                fix = "rustup component add rust-src" if name in STANDARD else "cargo fetch"
                reason = f"Its source is not on this machine. `{fix}` may get it."
                found.append(Reference(document.name, span, name, "unknown", reason=reason))
                with suppress(UsageError):
                    undeclared += (
                        [] if is_known else [(span.line, PackageSpec(Ecosystem.CRATES, name))]
                    )
        found += () if is_page else _unparsed_uses(snippet)
        return found + check_packages(self.packages, document, undeclared, is_install=False)

    def _judged(self, snippet: Snippet, use: Use, crate: Crate) -> Reference:
        path, found = snippet.document.name, Found([self.paths.root(crate)])
        name, span = "::".join(use.path), snippet.span_of(use.parts[-1])
        for depth, part in enumerate(use.path[1:], 1):
            owners, found = found.items, self.paths.follow(found, [part])
            if found.items:
                continue
            name, span = "::".join(use.path[: depth + 1]), snippet.span_of(use.parts[depth])
            if not found.is_sure or _is_conditional(snippet, use):
                reason = "A macro, a condition or a crate that is not here may supply it."
                return Reference(path, span, name, "unknown", reason=reason)
            similar = get_close_matches(part, list(self.paths.public_names(owners[0].inner)))
            message = f"{name} is not in {crate.origin}."
            finding = Finding(path, span, name, "missing-name", "error", message, tuple(similar))
            return Reference.of(finding, crate.origin)
        if all(item.deprecation for item in found.items):
            message = f"{name} is deprecated in {crate.origin}: {found.items[0].deprecation}"
            return Reference.of(
                Finding(path, span, name, "deprecated", "warning", message), crate.origin
            )
        return Reference(path, span, name, "ok", crate.origin)


def _unparsed_uses(snippet: Snippet) -> list[Reference]:
    """Other faults hide nothing that is checked, and may only be syntax that the grammar lacks."""
    document = snippet.document
    for span in map(snippet.span_of, faults_in(snippet.tree)):
        if any(map(_STARTS_USE.match, document.lines[span.line - 1 : span.end_line])):
            reason = f"It does not parse at line {span.line}."
            return [Reference.failed(document.name, document.name, reason, span)]
    return []


def _is_conditional(snippet: Snippet, use: Use) -> bool:
    """Code under `cfg` may be for another version or another compiler."""
    node = use.parts[0].parent
    while node:
        before = node.prev_named_sibling
        if before and re.match(r"#\[cfg\((?!test\))", snippet.written(before)):
            return True
        node = node.parent
    return False
