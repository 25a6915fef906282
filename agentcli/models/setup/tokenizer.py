"""Corrects the name of an imported model's pre-tokenizer.

Ollama's import knows only a few pre-tokenizers and calls the rest "default". That one splits ` *`
and `'s` differently from how the model was trained. The model then garbles text that it copies.
Its own answers also come back as different tokens, which the server must process again.
"""

import json
import os
import re
import struct
from collections.abc import Iterator
from pathlib import Path

from agentcli.base.text import MEGABYTE
from agentcli.models.setup.api import ModelInfo

_KEY = "tokenizer.ggml.pre"
_NAMES = {("ByteLevel",): "gpt-2", ("Digits", "ByteLevel"): "smollm"}  # llama.cpp's names
_USUAL_FLAGS = ("use_regex", "individual_digits")
_HEADER_BYTES = 32 * MEGABYTE
_ALIGNMENT = 32
_STRING = 8  # its number among GGUF's types
_ENTRY_COUNT = slice(16, 24)


def unknown_to_ollama(tokenizer: Path) -> str:
    """Return llama.cpp's name for a tokenizer.json's pre-tokenizer, or "" if it has none."""
    try:
        declared = json.loads(tokenizer.read_bytes())["pre_tokenizer"]
        steps = declared.get("pretokenizers", [declared])
        is_usual = all(step.get(flag, True) for step in steps for flag in _USUAL_FLAGS)
        return _NAMES.get(tuple(step["type"] for step in steps), "") if is_usual else ""
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return ""  # It has another kind of tokenizer, or Ollama will say what is wrong with it.


def misnamed_weights(info: ModelInfo) -> Path | None:
    """Return the model's GGUF file if its pre-tokenizer is "default" and we can read the file."""
    found = re.search(r"^FROM (.*sha256-[0-9a-f]{64})$", info.modelfile, re.MULTILINE)
    is_misnamed = (info.model_info or {}).get(_KEY) == "default"
    return Path(found[1]) if found and is_misnamed and os.access(found[1], os.R_OK) else None


def renamed(weights: Path, name: str) -> Iterator[bytes]:
    """Yield the bytes of the GGUF file, with its pre-tokenizer's name set to `name`.

    The header is padded to grow by a multiple of the alignment, so no tensor offset changes.
    """
    old, new = _entry(_KEY, "default"), _entry(_KEY, name)
    growth = len(new + _entry("agentcli.padding", "")) - len(old)
    new += _entry("agentcli.padding", " " * (-growth % _ALIGNMENT))
    with weights.open("rb") as file:
        header = bytearray(file.read(_HEADER_BYTES))
        if old in header:
            header[_ENTRY_COUNT] = struct.pack(
                "<Q", struct.unpack("<Q", header[_ENTRY_COUNT])[0] + 1
            )
        yield bytes(header).replace(old, new, 1)
        while chunk := file.read(4 * MEGABYTE):
            yield chunk


def _entry(key: str, value: str) -> bytes:
    """Encode a string entry of a GGUF header."""
    layout = f"<Q{len(key)}sIQ{len(value)}s"
    return struct.pack(layout, len(key), key.encode(), _STRING, len(value), value.encode())
