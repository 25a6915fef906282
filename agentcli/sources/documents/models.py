"""Finding the embedding model: in a folder that the user chose, or from Hugging Face."""

from __future__ import annotations

import shutil
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from agentcli.base.errors import UsageError
from agentcli.base.extras import require_extra
from agentcli.base.feedback import Feedback
from agentcli.base.http import Http
from agentcli.base.huggingface import REPOSITORY_NAME, Repository
from agentcli.base.locks import exclusively
from agentcli.base.paths import cache_dir, expanded

if TYPE_CHECKING:
    from agentcli.sources.documents.embedder import Embedder

OFF = "off"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")  # the fastest first
_TOKENIZER = "tokenizer.json"


def load(name: str) -> Embedder:
    """Load the embedding model from disk. Raise if it is missing; never download it."""
    _require_extra()
    folder = _folder_of(name)
    weights = next((folder / file for file in _WEIGHTS if (folder / file).is_file()), None)
    if weights and (folder / _TOKENIZER).is_file():
        try:
            return _loaded(name, weights, folder / _TOKENIZER, weights.stat().st_mtime_ns)
        except UsageError as error:
            hint = (
                "`agent index` fetches it anew." if REPOSITORY_NAME.fullmatch(name) else error.hint
            )
            raise UsageError(error.message, hint) from error
    if REPOSITORY_NAME.fullmatch(name):
        raise UsageError(f"{name} is not downloaded.", "`agent index` fetches it.")
    raise UsageError(
        f"{name} is no folder with model.onnx and {_TOKENIZER}.",
        "Under [documents], set `model` to such a folder's whole path, or to OWNER/NAME.",
    )


def is_on_disk(name: str) -> bool:
    return (_folder_of(name) / _TOKENIZER).is_file()


def obtain(name: str, http: Http, feedback: Feedback) -> Embedder:
    """Load the embedding model, downloading it first if it is missing or damaged."""
    _require_extra()
    feedback.status(f"Loading {name}")
    if REPOSITORY_NAME.fullmatch(name) and not _can_load(name):
        _download(name, http, feedback)
    return load(name)


def _can_load(name: str) -> bool:
    try:
        load(name)
    except UsageError:
        return False
    return True


@cache
def _loaded(name: str, weights: Path, tokenizer: Path, _version: int) -> Embedder:
    """Load a model once. `_version` is part of the cache key, so a changed file is reloaded."""
    from agentcli.sources.documents.embedder import Embedder

    return Embedder(name, weights, tokenizer)


def _require_extra() -> None:
    require_extra("documents", "Search by meaning", "huggingface_hub", "onnxruntime", "tokenizers")


def _folder_of(name: str) -> Path:
    if REPOSITORY_NAME.fullmatch(name):
        return cache_dir() / "embedders" / name.lower()
    return expanded(name)


def _download(name: str, http: Http, feedback: Feedback) -> None:
    feedback.require_consent(f"Download the embedding model {name} from Hugging Face?", "")
    folder = _folder_of(name)
    partial = folder.with_name(f"{folder.name}.part")
    with exclusively(folder.with_name(f"{folder.name}.lock"), f"fetching {name}", feedback):
        if _can_load(name):  # Another run has fetched it while we waited.
            return
        repository = Repository(http, name, feedback)
        for choices in (_WEIGHTS, [_TOKENIZER]):
            if not (path := next(filter(repository.files.__contains__, choices), None)):
                raise UsageError(f"{name} has no {choices[-1]}.", "Choose another model.")
            # With a copy of our own, a search never has to import Hugging Face's client.
            (partial / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(repository.download(path).path, partial / path)
        shutil.rmtree(folder, ignore_errors=True)  # a damaged copy
        partial.rename(folder)
