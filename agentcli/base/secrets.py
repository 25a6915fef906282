"""Finds keys and passwords in text, and hides them from a model.

The rules are those of gitleaks, which the `secretscreen` package carries as a data file.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import msgspec
from msgspec import Struct

from agentcli.base.errors import UsageError

MAX_SECONDS = 10  # for one rule on one text
_PLACEHOLDER = re.compile(r"HIDDEN_SECRET_\d+_")
_CATCH_ALL = "generic-api-key"  # It goes by a variable's name, so it needs its exceptions.
# These parts of gitleaks' patterns are slow, or miss a key that a comma or a bracket follows.
_ANY_PREFIX = r"[\w.-]{0,50}?"
_QUOTE_OR_SPACE = r"""(?:[\x60'"\s;]|\\[nr]|$)"""
_ENDING = r"(?![\w(\[-])"


class _Exception(Struct, rename="camel"):
    regexes: list[str] = []
    regex_target: str = "secret"
    stopwords: list[str] = []
    paths: list[str] = []


class _Rule(Struct, rename="camel"):
    id: str
    regex: str = ""
    keywords: list[str] = []
    entropy: float = 0
    secret_group: int = 0
    path: str = ""
    allowlists: list[_Exception] = []


class _Rules(Struct):
    rules: list[_Rule]


_PASSWORD_IN_URL = _Rule(
    "url", r"://[^\s/:@\"']{0,200}:(?![$%{<*])([^\s/@\"'{}]{6,200})@", ["://"], entropy=2.8
)


class Mask:
    """Replaces secrets with numbered placeholders, and can put them back. Lines stay in place."""

    def __init__(self) -> None:
        self._placeholders: dict[str, str] = {}  # by secret

    def hide(self, text: str) -> str:
        parts, position = [], 0
        self._placeholders |= {own: own for own in _PLACEHOLDER.findall(text)}
        for start, end in sorted(_secret_spans(text)):
            if end > position:
                start = max(start, position)
                lines = re.sub(r"\S(?:.*\S)?", self._placeholder_for, text[start:end])
                parts += [text[position:start], lines]
                position = end
        return "".join(parts) + text[position:]

    def reveal(self, text: str) -> str:
        """Put the secrets back. Raise `UsageError` for a placeholder that this mask never gave."""
        secrets = {placeholder: secret for secret, placeholder in self._placeholders.items()}
        if unknown := set(_PLACEHOLDER.findall(text)) - secrets.keys():
            raise UsageError(f"{min(unknown)} stands for a secret of another file.")
        return _PLACEHOLDER.sub(lambda found: secrets[found[0]], text)

    def _placeholder_for(self, secret: re.Match[str]) -> str:
        number = len(self._placeholders) + 1
        while f"HIDDEN_SECRET_{number}_" in self._placeholders:
            number *= 10
        return self._placeholders.setdefault(secret[0], f"HIDDEN_SECRET_{number}_")


def hide_secrets(text: str) -> str:
    """Return the text with a placeholder for each secret."""
    return Mask().hide(text)


def _secret_spans(text: str) -> Iterator[tuple[int, int]]:
    import regex

    lowered = text.lower()
    for rule in _rules():
        if not any(keyword in lowered for keyword in rule.keywords):
            continue
        pattern = rule.regex.replace(_ANY_PREFIX, "").replace(_QUOTE_OR_SPACE, _ENDING)
        try:
            for found in regex.finditer(pattern, text, timeout=MAX_SECONDS):
                groups = (number for number, part in enumerate(found.groups(), 1) if part)
                group = rule.secret_group or next(groups, 0)
                if len(found[group]) < 8 and rule is not _PASSWORD_IN_URL:  # only a part of it
                    group = 0
                if _is_secret(rule, found[group], found[0]):
                    yield found.span(group)
        except TimeoutError:
            cause = f"The search for secrets in that text took more than {MAX_SECONDS} s."
            raise UsageError(cause, "Use a smaller part of it.") from None


def _is_secret(rule: _Rule, secret: str, match: str) -> bool:
    import regex

    if _entropy(secret) < rule.entropy or _PLACEHOLDER.search(secret):
        return False
    if rule.id != _CATCH_ALL:
        return True
    is_keyword_argument = "=" in secret.rstrip("=")  # as in `get(key, default=None)`
    return not is_keyword_argument and not any(
        any(word in secret.lower() for word in exception.stopwords)
        or any(
            regex.search(pattern, secret if exception.regex_target == "secret" else match)
            for pattern in exception.regexes
        )
        for exception in rule.allowlists
        if not exception.paths
    )


def _entropy(text: str) -> float:
    """Return Shannon's entropy of the text, in bits for each character."""
    shares = (count / len(text) for count in Counter(text).values())
    return -sum(share * math.log2(share) for share in shares)


@cache
def _rules() -> list[_Rule]:
    package = find_spec("secretscreen")
    assert package and package.origin, "It is a dependency."
    data = Path(package.origin).with_name("gitleaks.toml").read_bytes()
    listed = msgspec.toml.decode(data, type=_Rules).rules
    return [_PASSWORD_IN_URL, *(rule for rule in listed if rule.regex and not rule.path)]
