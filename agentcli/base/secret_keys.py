"""Finds keys and tokens by their shape, with the rules of gitleaks.

The `secretscreen` package carries those rules as a data file.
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

from agentcli.base.cache import Cache

Span = tuple[int, int]
MAX_KEY_LENGTH = 8000
_BLOCK = 64_000  # A rule reads only the blocks that have one of its keywords.
_CATCH_ALL = "generic-api-key"  # It goes by a variable's name, so it needs its exceptions.
# These take more than linear time. `secret_values` finds the same secrets.
_REPLACED = ("private-key", "curl-auth-header", "curl-auth-user")
# These parts of gitleaks' patterns are slow, or miss a key that a comma or a bracket follows.
_ANY_PREFIX = r"[\w.-]{0,50}?"
_QUOTE_OR_SPACE = r"""(?:[\x60'"\s;]|\\[nr]|$)"""
_ENDING = r"(?![\w(\[-])"
_FULL_STOP = re.compile(r"\.(?!\S)")
_CLASS_NAME = re.compile(r"(?:[a-z]+\d*\.)?(?:[A-Z]+[a-z]?\d+)+(?:[A-Z][a-z]{2,}){2,}")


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


def service_keys(text: str) -> Iterator[Span]:
    """Find the keys of well-known services."""
    return _matches(text, [rule for rule in _rules() if rule.id != _CATCH_ALL])


def random_values(text: str) -> Iterator[Span]:
    """Find random-looking values that follow a name such as `api_key`."""
    return _matches(text, [rule for rule in _rules() if rule.id == _CATCH_ALL])


def entropy(text: str) -> float:
    """Return Shannon's entropy of the text, in bits for each character."""
    shares = (count / len(text) for count in Counter(text).values())
    return -sum(share * math.log2(share) for share in shares)


def _matches(text: str, rules: list[_Rule]) -> Iterator[Span]:
    for start in range(0, len(text), _BLOCK):
        end = start + _BLOCK + MAX_KEY_LENGTH
        # One keyword is "s.", which would load the patterns for nearly every sentence.
        lowered = _FULL_STOP.sub("", text[start:end].lower())
        for rule in rules:
            if any(keyword in lowered for keyword in rule.keywords):
                yield from _matches_of(rule, text, start, end)


def _matches_of(rule: _Rule, text: str, start: int, end: int) -> Iterator[Span]:
    import regex

    pattern = rule.regex.replace(_ANY_PREFIX, "").replace(_QUOTE_OR_SPACE, _ENDING)
    for found in regex.finditer(pattern, text, pos=start, endpos=end):
        groups = (number for number, part in enumerate(found.groups(), 1) if part)
        group = rule.secret_group or next(groups, 0)
        if len(found[group]) < 8:  # only a part of it
            group = 0
        if found.start() < start + _BLOCK and _is_secret(rule, found[group], found[0]):
            yield found.span(group)


def _is_secret(rule: _Rule, secret: str, match: str) -> bool:
    import regex

    if entropy(secret) < rule.entropy:
        return False
    if rule.id != _CATCH_ALL:
        return True
    is_keyword_argument, lowered = "=" in secret.rstrip("="), secret.lower()
    return not (is_keyword_argument or _CLASS_NAME.fullmatch(secret)) and not any(
        any(
            regex.search(pattern, secret if exception.regex_target == "secret" else match)
            for pattern in exception.regexes
        )
        or any(word in lowered for word in exception.stopwords)
        for exception in rule.allowlists
        if not exception.paths
    )


@cache
def _rules() -> list[_Rule]:
    package = find_spec("secretscreen")
    assert package and package.origin, "It is a dependency."
    data = Path(package.origin).with_name("gitleaks.toml").read_bytes()
    stored = Cache("secret-rules-1")  # Every question needs them, and TOML is slow to parse.
    if not (rules := stored.load(data, list[_Rule])):
        stored.store(data, rules := msgspec.toml.decode(data, type=_Rules).rules)
    return [rule for rule in rules if rule.regex and not rule.path and rule.id not in _REPLACED]
