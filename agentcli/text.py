"""Turning outside bytes and text into text that is safe to use and to show."""

import json
import re
from pathlib import Path
from typing import Any

from agentcli.errors import UsageError

MEGABYTE = 1024 * 1024
MAX_FILE_BYTES = 10 * MEGABYTE

_TERMINAL_CODES = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]"  # colours and cursor moves
    r"|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # titles, links and the clipboard
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_LOG_CODES = bytes.maketrans(b"\a\b\f\x1b", b"    ")  # A coloured log is still text.
_URL_CREDENTIALS = re.compile(r"(?<=://)(?:[^/\s]+|[^/\s:]+:(?!\d+/)\S*)@")


def decode(data: bytes, name: str) -> str:
    """The text of a file in any ordinary encoding, with `\\n` line ends."""
    return with_plain_line_ends(data.decode(encoding_of(data, name), "replace"))


def encoding_of(data: bytes, name: str) -> str:
    from chardet import detect

    encoding = detect(data.translate(_LOG_CODES), max_bytes=MAX_FILE_BYTES)["encoding"]
    if encoding is None:
        raise UsageError(f"{name} is binary, not text.", "Give a text file.")
    return encoding


def read_text(path: Path, name: str = "") -> str:
    name = name or str(path)
    return decode(read_bytes(path, name), name)


def read_unicode(path: Path) -> str:
    """For settings and code, which are UTF-8, -16 or -32. It saves `decode`'s 100 ms."""
    data = read_bytes(path, str(path))
    return with_plain_line_ends(data.decode(json.detect_encoding(data), "replace"))


def read_bytes(path: Path, name: str) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {name}: {error.strerror}.", "Check the path.") from error
    check_size(len(data), name)
    return data


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(read_unicode(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}.", "Correct that line.") from error


def read_json(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(read_unicode(path))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON: {error}.", "Correct that line.") from error
    if not isinstance(document, dict):
        raise UsageError(f"{path} does not hold a JSON object.", "Check that it is the right file.")
    return document


def check_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        limit = MAX_FILE_BYTES // MEGABYTE
        raise UsageError(f"{name} is larger than {limit} MB.", "Give only the part that matters.")


def printable(text: str) -> str:
    """Drops what a terminal would obey rather than show."""
    return _TERMINAL_CODES.sub("", text)


def redact(text: str) -> str:
    """Drops the user name and password of every URL in the text."""
    return _URL_CREDENTIALS.sub("", text)


def one_line(text: str, width: int = 200) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1] + "…"


def duration(seconds: float) -> str:
    for unit, length in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return plural(int(seconds // length), unit)
    return plural(max(int(seconds), 0), "second")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
