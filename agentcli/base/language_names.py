"""The languages that we know, under the names that people and models give them."""

from typing import Literal

from agentcli.base.errors import UsageError

LanguageName = Literal["python", "javascript", "typescript", "rust"]

_NAMES: dict[LanguageName, tuple[str, ...]] = {
    "python": ("python", "py", "python3", "pypi", "pip"),
    "javascript": ("javascript", "js", "jsx", "mjs", "cjs", "node", "nodejs", "npm"),
    "typescript": ("typescript", "ts", "tsx"),
    "rust": ("rust", "rs", "cargo", "crate", "crates"),
}
LANGUAGES = {name: language for language, names in _NAMES.items() for name in names}


def parse_language(name: str) -> LanguageName:
    if language := LANGUAGES.get(name.strip().lower()):
        return language
    raise UsageError(f"{name!r} is not a known language.", f"Choose from {', '.join(_NAMES)}.")
