"""Tells by its path what a file of a release is for."""

from typing import Literal

from agentcli.base.regex import lazy_regex

Role = Literal["readme", "guide", "migration", "changelog", "example", "test"]
MARKDOWN = (".md", ".mdx", ".markdown")
_PROSE = (*MARKDOWN, ".rst", ".txt")
_READMES = {f"readme{suffix}" for suffix in _PROSE}
_CODE = (".py", ".js", ".mjs", ".cjs", ".ts", ".mts")

_IGNORED = lazy_regex(
    r"(?:^|/)(?:\.|node_modules/|_(?:build|static|templates?|themes?|ext|vendor)/|vendor/|blog/"
    r"|fixtures?/|locales?/|i18n/|benchmarks?/|scripts/|internals/)|\.d\.[cm]?ts$"
    r"|(?:^|/)(?:licen[cs]e|copying|authors|credits|contribut|code.of.conduct|requirements"
    r"|sponsor|spelling|llms|robots|conf\.py)[^/]*$"
)
_TRANSLATION = lazy_regex(r"docs?/(?!en|js|ts|py|db|io|ui|ci|os)[a-z]{2}(?:[-_][a-z]{2,4})?/")
_GUIDES = lazy_regex(r"(?:^|/)(?:docs?|documentation|guides?|manual|website)/")
_MIGRATION = lazy_regex(r"migrati(?:ng|on(?:[-_.]?guide|[-_]v?\d|\.))|upgrad(?:ing|e[-_.])")
_CHANGELOG = lazy_regex(
    r"(?:^|/)(?:change[-_]?log|changes|history|news|releases?|release[-_]?notes|whats[-_]?new"
    r"|deprecations)(?:[-_]?[v\d][^/]*)?(?:\.\w+$|/)"
)
_EXAMPLES = lazy_regex(r"(?:^|/)(?:examples?|samples?|demos?|docs?_src)/")
_TEST = lazy_regex(r"(?:^|/)tests?(?:_[^/]*)?\.py$|_test\.py$|\.(?:test|spec)\.\w+$")


def role_of(path: str) -> Role | None:
    """Return `None` for a file that teaches nothing, such as a module or a licence."""
    path = path.lower()
    if not path.endswith((*_PROSE, *_CODE)) or _IGNORED.search(path) or _TRANSLATION.search(path):
        return None
    is_guide = _GUIDES.search(path)
    if path.endswith(_CODE):
        if _TEST.search(path):
            return "test"
        return "example" if is_guide or _EXAMPLES.search(path) else None
    if not is_guide and "/" in path:
        return None
    if _MIGRATION.search(path):
        return "migration"
    if _CHANGELOG.search(path):
        return "changelog"
    if is_guide:
        return "guide"
    return "readme" if path in _READMES else None


def is_markdown(path: str) -> bool:
    return path.lower().endswith(MARKDOWN)
