"""Importing a Hugging Face model's safetensors into Ollama, once."""

import hashlib
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agentcli.base.errors import ServiceError, UsageError
from agentcli.base.feedback import Feedback
from agentcli.base.http import is_loopback
from agentcli.base.huggingface import Repository
from agentcli.base.paths import cache_dir
from agentcli.base.text import MEGABYTE
from agentcli.models.setup import tokenizer
from agentcli.models.setup.api import Ollama, Progress

PREFIX = "hf:"
_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
# Below this size, quantising to four bits loses too much quality.
_QUANTISE_FROM_BYTES = 1024 * MEGABYTE


def tag_for(name: str) -> str:
    """Return the name that Ollama uses for the model `hf:OWNER/NAME`."""
    repository = name.removeprefix(PREFIX)
    if not _REPOSITORY.fullmatch(repository):
        raise UsageError(f"{name} is not a Hugging Face model name.", "Write hf:OWNER/NAME.")
    return repository.lower()


def import_model(ollama: Ollama, name: str, feedback: Feedback) -> None:
    """Download a model and import it into Ollama. An interrupted import resumes on the next run."""
    from filelock import FileLock

    feedback.require_consent(
        f"Download {name} from Hugging Face and import it into Ollama? It takes a few minutes.",
        "Or name an installed model with --model.",
    )
    folder = cache_dir() / "huggingface" / tag_for(name)
    folder.mkdir(parents=True, exist_ok=True)
    feedback.status(f"Downloading {name}")
    with FileLock(f"{folder}.lock"):
        if ollama.show(tag_for(name)):  # Another run imported it while we waited.
            return
        repository = Repository(ollama.http, name.removeprefix(PREFIX), folder, feedback)
        small_files = repository.download(".json", ".model", ".jinja")
        template = _chat_template(name, folder)
        weights = repository.download(".safetensors")
        if not weights:
            raise UsageError(f"{name} has no safetensors weights.", "Choose another model.")
        request = _upload(ollama, small_files | weights, feedback) | {"template": template}
        if pre_tokenizer := tokenizer.unknown_to_ollama(folder):
            _create_with_tokenizer_fix(ollama, name, request, pre_tokenizer, feedback)
        else:
            _create(ollama, name, request, feedback)
        shutil.rmtree(folder)  # Ollama has its own copy now.


def _chat_template(name: str, folder: Path) -> str:
    """Return our ChatML template in Ollama's format. Raise if the model does not use ChatML."""
    declared = (folder / "tokenizer_config.json", folder / "chat_template.jinja")
    if not any(file.exists() and b"<|im_start|>" in file.read_bytes() for file in declared):
        raise UsageError(
            f"{name} is not a ChatML chat model, the only kind that hf: imports.",
            "Use a GGUF build of it: --model hf.co/OWNER/NAME-GGUF.",
        )
    return Path(__file__).with_name("chatml.gotmpl").read_text(encoding="utf-8")


def _upload(ollama: Ollama, digests: dict[Path, str], feedback: Feedback) -> dict[str, Any]:
    """Upload the files to Ollama. Return the request that creates a model from them."""
    for path, digest in digests.items():
        if not ollama.has_blob(digest):
            ollama.upload_blob(digest, _chunks(path, feedback))
    request: dict[str, Any] = {
        "files": {path.name: digest for path, digest in digests.items()},
        # Code repeats itself on purpose, and a penalty for that garbles it.
        "parameters": {"stop": ["<|im_end|>", "<|im_start|>"], "repeat_penalty": 1.0},
    }
    if sum(path.stat().st_size for path in digests) >= _QUANTISE_FROM_BYTES:
        request["quantize"] = "q4_K_M"
    return request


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
