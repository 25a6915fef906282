"""Turns texts into unit vectors with an ONNX model. It needs the `documents` extra."""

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
_FATAL_ONLY = 4  # onnxruntime's log level. We report its errors ourselves.


class Embedder:
    """A loaded sentence-transformers model and its tokenizer."""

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
        """Return a vector for each text, in the form that the index stores.

        Each thread takes one text: on a CPU a batch is no faster, and one busy core would delay it.
        """
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS)) as pool:
            vectors = pool.map(self._vector, texts)
            return [vector.astype(_STORED_TYPE).tobytes() for vector in vectors]

    def made(self, fingerprint: bytes) -> bool:
        """Return whether this is the model that made the fingerprint.

        A fingerprint is the vector of one fixed sentence, so a model's name and path do not matter.
        """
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
        return [model_input.name for model_input in self._session.get_inputs()]


def similarities(query: bytes, vectors: Sequence[bytes]) -> list[float]:
    """Return the cosine similarity of the query to each of the vectors."""
    matrix = np.frombuffer(b"".join(vectors), _STORED_TYPE).reshape(len(vectors), -1)
    scores = matrix.astype(np.float32) @ np.frombuffer(query, _STORED_TYPE).astype(np.float32)
    return list(scores.tolist())
