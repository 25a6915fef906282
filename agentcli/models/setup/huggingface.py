"""Importing a model from Hugging Face into Ollama, once."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agentcli.base.errors import ServiceError, UsageError
from agentcli.base.feedback import Feedback
from agentcli.base.http import is_loopback
from agentcli.base.huggingface import REPOSITORY_NAME, Download
from agentcli.base.locks import exclusively
from agentcli.base.paths import cache_dir
from agentcli.base.text import MEGABYTE
from agentcli.models.setup import tokenizer
from agentcli.models.setup.api import Ollama, Progress

PREFIX = "hf:"
_NAME = re.compile(rf"{REPOSITORY_NAME.pattern}(?::\w[\w.-]*)?", re.ASCII)
# Below this size, quantising to four bits loses too much quality.
_QUANTISE_FROM_BYTES = 1024 * MEGABYTE


def tag_for(name: str) -> str:
    """Return the name that Ollama uses for the model `hf:OWNER/NAME[:QUANTISATION]`."""
    if not _NAME.fullmatch(tag := name.removeprefix(PREFIX)):
        raise UsageError(f"{name} is not a Hugging Face model name.", "Write hf:OWNER/NAME.")
    return tag.lower()


def import_model(ollama: Ollama, name: str, feedback: Feedback) -> None:
    """Download a model and import it into Ollama."""
    from agentcli.models.setup.weights import choose_weights

    feedback.require_consent(
        f"Download {name} from Hugging Face and import it into Ollama? It takes a few minutes.",
        "Or name an installed model with --model.",
    )
    with exclusively(cache_dir() / "import.lock", "importing a model", feedback):
        if ollama.show(tag_for(name)):  # Another run imported it while we waited.
            return
        feedback.status(f"Downloading {name}")
        repository, _, quantisation = name.removeprefix(PREFIX).partition(":")
        weights = choose_weights(ollama.http, repository, quantisation, ollama.release(), feedback)
        source = weights.repository
        source.require_space(weights.paths)
        files = {Path(path).name: source.download(path) for path in weights.paths}
        request = _upload(ollama, files, feedback) | (_chatml() if weights.needs_template else {})
        size = sum(file.path.stat().st_size for file in files.values())
        if not weights.is_gguf and size >= _QUANTISE_FROM_BYTES:
            request["quantize"] = "q4_K_M"
        declared = files.get("tokenizer.json")
        if pre_tokenizer := declared and tokenizer.unknown_to_ollama(declared.path):
            _create_with_tokenizer_fix(ollama, name, request, pre_tokenizer, feedback)
        else:
            _create(ollama, name, request, feedback)
    if size >= _QUANTISE_FROM_BYTES:
        feedback.notice(
            f"Ollama now has its own copy. The download of {size / 1024 / MEGABYTE:.1f} GB stays "
            f"in {source.cache}, where you may delete it."
        )


def _chatml() -> dict[str, Any]:
    """Return our ChatML template in Ollama's format, with its stop words."""
    template = Path(__file__).with_name("chatml.gotmpl").read_text(encoding="utf-8")
    return {"template": template, "parameters": {"stop": ["<|im_end|>", "<|im_start|>"]}}


def _upload(ollama: Ollama, files: dict[str, Download], feedback: Feedback) -> dict[str, Any]:
    """Upload the files to Ollama. Return the request that creates a model from them."""
    for file in files.values():
        if not ollama.has_blob(file.digest):
            ollama.upload_blob(file.digest, _chunks(file.path, feedback))
    return {"files": {name: file.digest for name, file in files.items()}}


def _create_with_tokenizer_fix(
    ollama: Ollama, name: str, request: dict[str, Any], pre_tokenizer: str, feedback: Feedback
) -> None:
    """Create the model, and correct its pre-tokenizer's name if we can read Ollama's file."""
    # An interruption must not leave an unfixed model under the final name.
    draft = f"{tag_for(name)}:importing"
    _create(ollama, name, request | {"model": draft}, feedback)
    info = ollama.show(draft) if is_loopback(ollama.url) else None  # We need local paths.
    if weights := info and tokenizer.misnamed_weights(info):
        feedback.status(f"Importing {name} (tokenizer)")
        digest = hashlib.sha256()
        for chunk in tokenizer.renamed(weights, pre_tokenizer):
            digest.update(chunk)
        blob = f"sha256:{digest.hexdigest()}"
        ollama.upload_blob(blob, tokenizer.renamed(weights, pre_tokenizer))
        kept = {key: request[key] for key in ("template", "parameters")}
        _create(ollama, name, kept | {"files": {"model.gguf": blob}}, feedback)
    else:
        _create(ollama, name, {"from": draft}, feedback)
    ollama.delete(draft)


def _create(ollama: Ollama, name: str, request: dict[str, Any], feedback: Feedback) -> None:
    line = Progress()
    for line in ollama.stream("create", {"model": tag_for(name)} | request, Progress):
        step = line.status.partition(" ")[0]
        feedback.status(f"Importing {name} ({step})", line.completed, line.total)
    if line.status != "success":
        raise ServiceError(f"The import of {name} broke off.", "Run again to finish it.")


def _chunks(path: Path, feedback: Feedback) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(4 * MEGABYTE):
            feedback.status(f"Handing {path.name} to Ollama", file.tell(), path.stat().st_size)
            yield chunk
