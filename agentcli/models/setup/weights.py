"""Chooses which files of a Hugging Face model to give Ollama, before any large one is fetched."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.feedback import Feedback
from agentcli.base.http import Http
from agentcli.base.huggingface import NoSuchRepositoryError, Repository
from agentcli.base.text import listed

READS_JINJA_FROM = (0, 30)  # From then on, Ollama uses the chat template inside a GGUF file.
CONVERTS_BEFORE = (0, 35)  # From then on, Ollama no longer turns safetensors into GGUF.
CHATML_MARK = "<|im_start|>"
# The best for a laptop comes first.
_QUANTISATIONS = ("q4_k_m", "q4_k_s", "q5_k_m", "q4_0", "q6_k", "q8_0")
_NOT_A_WHOLE_MODEL = re.compile(r"mmproj|imatrix|-\d{5}-of-\d{5}", re.IGNORECASE)
# Of the architectures that Ollama's converter knows, those of models that chat in ChatML.
_CONVERTIBLE = re.compile(r"(?:Llama|Mixtral|Phi3|Qwen2|Qwen3Next|Qwen3_5|Olmo3|Lfm2)(?:Moe)?For")
_SMALL_SUFFIXES = (".json", ".model", ".jinja")


@dataclass(frozen=True)
class Weights:
    """The files to import, and whether Ollama must be given our ChatML template for them."""

    repository: Repository
    paths: list[str]
    needs_template: bool

    @property
    def is_gguf(self) -> bool:
        return self.paths[0].lower().endswith(".gguf")


def choose_weights(
    http: Http, name: str, quantisation: str, version: tuple[int, ...], feedback: Feedback
) -> Weights:
    """Return a ready GGUF if the publisher has one, or else safetensors that Ollama can convert.

    Raise `UsageError` if this `version` of Ollama could not run the model.
    """
    repository = Repository(http, name, feedback)
    twin = Repository(http, f"{name}-GGUF", feedback)  # the usual name of a publisher's own build
    for candidate in (repository, twin):
        with suppress(NoSuchRepositoryError):
            if builds := _gguf_files(candidate):
                return _gguf(candidate, _best_build(name, builds, quantisation), version)
    return _safetensors(repository, quantisation, version)


def _gguf_files(repository: Repository) -> list[str]:
    """Return the GGUF files that each hold a whole model, the smallest first."""
    entries = sorted(repository.files.values(), key=lambda entry: entry.size)
    paths = (entry.path for entry in entries if entry.path.lower().endswith(".gguf"))
    return [path for path in paths if not _NOT_A_WHOLE_MODEL.search(path)]


def _best_build(name: str, builds: list[str], wanted: str) -> str:
    for quantisation in [wanted] if wanted else _QUANTISATIONS:
        in_name = re.compile(rf"(?:^|[-._/]){re.escape(quantisation)}\.gguf$", re.IGNORECASE)
        if path := next(filter(in_name.search, builds), None):
            return path
    if wanted:
        raise UsageError(f"{name} has no {wanted} build.", f"It has {listed(builds, 5)}.")
    return builds[len(builds) // 2]


def _gguf(repository: Repository, path: str, version: tuple[int, ...]) -> Weights:
    if version >= READS_JINJA_FROM:
        return Weights(repository, [path], needs_template=False)
    facts = repository.facts().get("gguf")
    template = str(facts.get("chat_template") or "") if isinstance(facts, dict) else ""
    if template and CHATML_MARK not in template:
        raise UsageError(
            f"This Ollama cannot read the chat template of {repository.name}.",
            f"Update Ollama, or let it fetch the model itself: --model hf.co/{repository.name}.",
        )
    return Weights(repository, [path], needs_template=bool(template))


def _safetensors(repository: Repository, quantisation: str, version: tuple[int, ...]) -> Weights:
    def refuse(reason: str) -> UsageError:
        return UsageError(
            f"{repository.name} has no GGUF build, and {reason}.",
            "Find one among the quantizations on its page, and name that: hf:OWNER/NAME-GGUF.",
        )

    at_top = [path for path in repository.files if "/" not in path]
    small = [path for path in at_top if path.endswith(_SMALL_SUFFIXES)]
    if not (large := [path for path in at_top if path.endswith(".safetensors")]):
        raise refuse("no safetensors weights either")
    if quantisation:
        raise refuse(f"so no {quantisation} build")
    if version >= CONVERTS_BEFORE:
        raise refuse("this Ollama no longer converts safetensors")
    files = {path: repository.download(path).path for path in small}
    architecture = _architecture(files.get("config.json"))
    if architecture and not _CONVERTIBLE.match(architecture):
        raise refuse(f"Ollama cannot convert a {architecture}")
    declared = filter(None, map(files.get, ("tokenizer_config.json", "chat_template.jinja")))
    if not any(CHATML_MARK.encode() in file.read_bytes() for file in declared):
        raise refuse("it is not a ChatML chat model, the only kind that we convert")
    return Weights(repository, small + large, needs_template=True)


def _architecture(config: Path | None) -> str:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return str(json.loads(config.read_bytes())["architectures"][0]) if config else ""
    return ""
