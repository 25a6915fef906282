"""Texts to unit vectors, with a sentence-transformers model in ONNX form. It needs the extra."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from agentcli.base.errors import UsageError
from agentcli.base.text import one_line

MAX_TOKENS = 256
MAX_THREADS = 8
_PROBE = "Which of these few words tell one model from another?"
_SAME_MODEL_SIMILARITY = 0.99
_STORED_TYPE = "<f2"
_FATAL_ONLY = 4  # We word its errors ourselves.


class Embedder:
    def __init__(self, name: str, weights: Path, tokenizer: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Else, once imported, it reports to Microsoft.
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        self.name = name
        options = onnxruntime.SessionOptions()
        options.log_severity_level = _FATAL_ONLY
        options.intra_op_num_threads = 1
        try:
            self._tokenizer = Tokenizer.from_file(tokenizer).compile()
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            self.fingerprint = self.embed([_PROBE])[0]
        except Exception as error:  # Both libraries raise plain `Exception`s.
            raise UsageError(
                f"The model in {tokenizer.parent} cannot be loaded: {one_line(str(error))}",
                "Replace that folder, or change `model` under [documents].",
            ) from error

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        """A text to a core: on a CPU a batch is no faster, and a busy core would hold up all."""
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS)) as pool:
            return [it.astype(_STORED_TYPE).tobytes() for it in pool.map(self._vector, texts)]

    def made(self, fingerprint: bytes) -> bool:
        """A model is known by what it makes of one sentence, whatever its name or place."""
        return (
            len(fingerprint) == len(self.fingerprint)
            and similarities(self.fingerprint, [fingerprint])[0] >= _SAME_MODEL_SIMILARITY
        )

    def _vector(self, text: str) -> NDArray[np.float32]:
        tokens = self._tokenizer.encode(text, padding=None, truncation=Truncation(MAX_TOKENS))
        ids = np.array([tokens.ids or [0]], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        by_token = self._session.run(None, {name: inputs[name] for name in self._inputs})[0]
        mean: NDArray[np.float32] = by_token[0].mean(axis=0)
        return mean / (np.linalg.norm(mean) or 1)

    @cached_property
    def _inputs(self) -> list[str]:
        return [each.name for each in self._session.get_inputs()]


def similarities(query: bytes, vectors: Sequence[bytes]) -> list[float]:
    matrix = np.frombuffer(b"".join(vectors), _STORED_TYPE).reshape(len(vectors), -1)
    scores = matrix.astype(np.float32) @ np.frombuffer(query, _STORED_TYPE).astype(np.float32)
    return list(scores.tolist())
