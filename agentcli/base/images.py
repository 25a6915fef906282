"""Reads the images that go to a model."""

from base64 import b64encode
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.messages import Image
from agentcli.base.text import MEGABYTE, read_bytes

MAX_BYTES = 5 * MEGABYTE  # the least that any of the services takes
MAX_IMAGES = 10  # of one question
_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_STARTS = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}


def is_image(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def read_image(path: Path, name: str) -> Image:
    return image_of(read_bytes(path, name), name)


def image_of(data: bytes, name: str) -> Image:
    """The content decides the type, since a service refuses one that is declared wrongly."""
    kind = next((kind for start, kind in _STARTS.items() if data.startswith(start)), "")
    if not kind:
        raise UsageError(f"{name} is no PNG, JPEG, GIF or WebP image.", "Save it as one of those.")
    if len(data) > MAX_BYTES:
        raise UsageError(f"{name} is larger than {MAX_BYTES // MEGABYTE} MB.", "Scale it down.")
    return Image(name, f"image/{kind}", b64encode(data).decode())
