"""Replaces the keys and passwords in a text with placeholders. Lines stay in place.

A file that may be edited has a `Mask`, which numbers its secrets from 1 and puts them back. In any
other text the number comes from the secret, so it is never taken for one of a file's.
"""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.keys import Key
from agentcli.base.secret_keys import Span, random_values, service_keys
from agentcli.base.secret_values import passwords, private_keys, url_logins, values_of_secret_file

Finders = tuple[Callable[[str], Iterable[Span]], ...]
KEYS: Finders = (service_keys, private_keys)  # Nothing else has their shape.
ALL: Finders = (*KEYS, random_values, passwords)
SECRET_FILE: Finders = (*ALL, values_of_secret_file)

PLACEHOLDER = re.compile(r"HIDDEN_SECRET_\d+_")
_PLACEHOLDER_OR_SLIP = re.compile(r"HIDDEN_SECRET_\d*_?")
_BEFORE_KEY = re.compile(r"\x1b\[[\d;]*m|\\[nrt]")  # They would join its first word.
_WORD = re.compile(r"""[^\s"'`,;:=@/()\[\]{}]{8,}""")
_REMEMBERED_TEXTS = 2000
_SALT = os.urandom(16)  # Without it, a number would confirm a guess at a password.


@dataclass(frozen=True)
class Redactor:
    """Hides secrets for good."""

    allowed: Collection[str] = ()  # the secrets that the user lets through
    keys: Collection[Key] = ()  # our own, which are hidden whatever they look like
    names_keys: bool = False  # It writes a key's variable, which an edit would not refuse.
    finders: Finders = ALL

    def hide(self, text: str) -> str:
        for key in self.keys:
            label = f"[{key.variable}]" if self.names_keys else _placeholder_of(key.value)
            text = text.replace(key.value, label)
        return _replaced(text, self.finders, self.allowed, _placeholder_of)

    def for_role(self, role: object) -> "Redactor":
        """A model cannot know a password of the user's, so those in its own code are examples."""
        return replace(self, finders=KEYS) if role == "assistant" else self

    def remembering(self) -> Callable[[object, str], str]:
        """Return a function that hides a text by its role. Each step repeats the earlier texts."""
        return lru_cache(_REMEMBERED_TEXTS)(lambda role, text: self.for_role(role).hide(text))


class Mask:
    """Replaces the secrets of one file with numbered placeholders, and can put them back."""

    def __init__(self, others: "Masks | None" = None) -> None:
        self._others = Masks() if others is None else others
        self._secrets: dict[str, str] = {}  # by placeholder
        self._placeholders: dict[str, str] = {}  # by secret
        self._uses: Counter[str] = Counter()

    def hide(self, text: str) -> str:
        for own in _PLACEHOLDER_OR_SLIP.findall(text):
            self._secrets.setdefault(own, own)
        hidden = _replaced(text, ALL, self._others.allowed, self._number)
        self._uses = Counter(PLACEHOLDER.findall(hidden))
        return hidden

    def reveal(self, text: str) -> str:
        """Put the secrets back. Raise `UsageError` for a placeholder that may be another file's."""
        secrets = self._others.typed | self._secrets
        for placeholder, uses in Counter(_PLACEHOLDER_OR_SLIP.findall(text)).items():
            meanings = {mask._secrets.get(placeholder) for mask in self._others.values()} - {None}
            is_unclear = len(meanings) > 1 and uses > self._uses[placeholder]
            if is_unclear or placeholder not in secrets:
                raise UsageError(
                    "A hidden secret can only stay in the file that it is in.",
                    "Leave its placeholder as it is, or read the secret from the environment.",
                )
        return _PLACEHOLDER_OR_SLIP.sub(lambda found: secrets[found[0]], text)

    def _number(self, secret: str) -> str:
        if secret not in self._placeholders:
            number = len(self._secrets) + 1
            while (placeholder := f"HIDDEN_SECRET_{number}_") in self._secrets:
                number += 1
            self._placeholders[secret], self._secrets[placeholder] = placeholder, secret
        return self._placeholders[secret]


class Masks(dict[Path, Mask]):
    """The mask of each file, and the secrets of the question, which may go into any file."""

    def __init__(self, allowed: Collection[str] = ()) -> None:
        self.allowed = allowed
        self.typed: dict[str, str] = {}  # by placeholder

    def __missing__(self, path: Path) -> Mask:
        return self.setdefault(path, Mask(self))

    def hide_typed(self, question: str) -> str:
        self.typed |= {_placeholder_of(secret): secret for secret in secrets_in(question)}
        return Redactor(self.allowed).hide(question)

    def reveal_typed(self, text: str) -> str:
        return PLACEHOLDER.sub(lambda found: self.typed.get(found[0], found[0]), text)


def hide_secrets(text: str) -> str:
    """Return the text with a placeholder for each secret."""
    return Redactor().hide(text)


def starred(text: str) -> str:
    """Return the text as the user is shown it, with stars for keys and the passwords of URLs."""
    return _replaced(text, (*KEYS, url_logins), (), lambda _: "***")


def secrets_in(text: str, finders: Finders = ALL) -> set[str]:
    return {text[start:end] for start, end in _spans(text, finders)}


def _placeholder_of(secret: str) -> str:
    digest = hashlib.blake2s(secret.encode(errors="replace"), key=_SALT, digest_size=4).digest()
    return f"HIDDEN_SECRET_{10**6 + int.from_bytes(digest) % (9 * 10**6)}_"


def _replaced(
    text: str, finders: Finders, allowed: Collection[str], placeholder: Callable[[str], str]
) -> str:
    parts, position = [], 0
    for start, end in _spans(text, finders):
        if (secret := text[start:end]) not in allowed:
            parts += [text[position:start], placeholder(secret)]
            position = end
    return "".join(parts) + text[position:]


def _spans(text: str, finders: Finders) -> Iterator[Span]:
    """Yield the places of the secrets, in order. None overlaps another, or has a line break."""
    plain = _BEFORE_KEY.sub(lambda code: " " * len(code[0]), text)
    found = [span for find in finders for span in find(plain)]
    # A password that is known from one line is also hidden where nothing else gives it away.
    if repeatable := {text[slice(*span)] for span in found if _has_digit(text[slice(*span)])}:
        found += (word.span() for word in _WORD.finditer(plain) if word[0] in repeatable)
    merged: list[Span] = []
    for start, end in sorted(found):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    for start, end in merged:
        for line in re.finditer(r"\S(?:[^\r\n]*\S)?", text[start:end]):
            if not PLACEHOLDER.search(line[0]):
                yield start + line.start(), start + line.end()


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
