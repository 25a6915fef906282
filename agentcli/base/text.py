"""Turns bytes and text from outside into text that is safe to use and to show."""

import json
import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import IO, Any, TypeVar

from agentcli.base.errors import UsageError
from agentcli.base.regex import lazy_regex
from agentcli.base.threads import Task

T = TypeVar("T")
UNSPACED = "[\u3040-\u9fff]+"  # Chinese or Japanese, which put no spaces between words
MEGABYTE = 1024 * 1024
MAX_FILE_BYTES = 10 * MEGABYTE
MAX_KEY_PARTS = 100
PIPE_WRITER_SECONDS = 5

_TERMINAL_CODES = lazy_regex(
    r"\x1b\[[0-?]*[ -/]*[@-~]"  # colours and cursor moves
    r"|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # titles, links and the clipboard
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_UNDECODED_BYTE = lazy_regex(r"[\udc80-\udcff]")  # as Python holds one in a file's name
_KEY_PART = r"""\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+"""
_LOG_CODES = bytes.maketrans(b"\a\b\f\x1b", b"    ")  # A coloured log is still text.
_URL_CREDENTIALS = lazy_regex(r"(?<=://)(?:[^/\s]+|[^/\s:]+:(?!\d+/)\S*)@")


def decode(data: bytes, name: str) -> str:
    """Decode what a person saved or piped, in any common encoding, with `\\n` for line ends."""
    return with_plain_line_ends(data.decode(encoding_of(data, name), "replace"))


def encoding_of(data: bytes, name: str) -> str:
    """Return the encoding that the bytes declare or suggest. Raise if they are not text."""
    if not (encoding := _remembered_encodings()(data)):
        raise UsageError(f"{name} is binary, not text.", "Give a text file.")
    return encoding


@cache
def _remembered_encodings() -> Callable[[bytes], str]:
    from agentcli.base.memo import Memo

    return Memo("encodings-1", _detect)  # Loading chardet would be a quarter of a short run.


def _detect(data: bytes) -> str:
    from chardet import detect

    return detect(data.translate(_LOG_CODES), max_bytes=MAX_FILE_BYTES)["encoding"] or ""


def read_text(path: Path, name: str = "") -> str:
    """Read a text file in any common encoding. `name` is what error messages call it."""
    name = name or str(path)
    return decode(read_bytes(path, name), name)


def read_utf8(path: Path) -> str:
    """Read a file that no person saves, such as a package's metadata. Its format is UTF-8."""
    return with_plain_line_ends(read_bytes(path, str(path)).decode("utf-8-sig", "replace"))


def read_bytes(path: Path, name: str) -> bytes:
    """Read a file or a named pipe. Raise `UsageError` if it is unreadable or too large."""
    try:
        with _open(path, name) as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        hint = "Check its permissions." if isinstance(error, PermissionError) else "Check the path."
        raise UsageError(f"Cannot read {name}: {error.strerror}.", hint) from error
    check_size(len(data), name)
    return data


def _open(path: Path, name: str) -> IO[bytes]:
    if not path.is_fifo():
        return path.open("rb")
    try:
        return Task(lambda: path.open("rb")).result(PIPE_WRITER_SECONDS)
    except TimeoutError:
        cause = f"{name} is a pipe that nothing writes to."
        raise UsageError(cause, "Start its writer first.") from None


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    text = read_text(path)
    if re.search(f"(?:{_KEY_PART}){{{MAX_KEY_PARTS}}}", text):  # tomllib is quadratic in them.
        raise UsageError(f"{path} is nested too deeply.", "Flatten it.")
    return _parsed(tomllib.loads, text, path, "TOML")


def read_json(path: Path) -> dict[str, Any]:
    return json_object(read_text(path), path)


def json_object(text: str, path: Path) -> dict[str, Any]:
    document = _parsed(json.loads, text, path, "JSON")
    if not isinstance(document, dict):
        raise UsageError(f"{path} does not hold a JSON object.", "Check that it is the right file.")
    return document


def _parsed(parse: Callable[[str], T], text: str, path: Path, language: str) -> T:
    try:
        return parse(text)
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply.", "Flatten it.") from None
    except ValueError as error:
        hint = "Correct that line."
        if "\xa0" in text:  # Text copied from a web page has them, and they cannot be seen.
            hint += " The file has no-break spaces, which do not count as spaces."
        raise UsageError(f"{path} is not valid {language}: {error}.", hint) from error


def check_size(size: int, name: str) -> None:
    """Raise `UsageError` if `size` is over the limit for one file."""
    if size > MAX_FILE_BYTES:
        limit = MAX_FILE_BYTES // MEGABYTE
        raise UsageError(f"{name} is larger than {limit} MB.", "Give only the part that matters.")


def printable(text: str) -> str:
    """Remove terminal control codes, and show undecodable bytes as hex escapes."""
    text = _UNDECODED_BYTE.sub(lambda byte: f"\\x{ord(byte[0]) & 0xFF:x}", text)
    return _TERMINAL_CODES.sub("", text)


def redact(text: str) -> str:
    """Remove the user name and password from every URL in the text."""
    return _URL_CREDENTIALS.sub("", text)


def one_line(text: str, width: int = 200) -> str:
    """Collapse all whitespace to single spaces, and cut the text to `width` characters."""
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1] + "…"


def listed(names: Sequence[str], limit: int) -> str:
    """Join names with commas. Past the limit, only count them, as in "a, b and 3 more"."""
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def numbered(lines: Sequence[str], start: int, stop: int) -> str:
    """Join a slice of the lines, each after its number."""
    return "\n".join(f"{at}: {line}" for at, line in enumerate(lines[start:stop], start + 1))


def duration(seconds: float) -> str:
    """Describe a time in its largest whole unit, such as "3 hours"."""
    for unit, length in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return plural(int(seconds // length), unit)
    return plural(max(int(seconds), 0), "second")


def plural(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 day" or "2 days"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
