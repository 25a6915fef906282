"""Choosing a model, and fetching it when it is not there yet."""

import re

from msgspec import Struct

from agentcli.base.errors import ServiceError
from agentcli.base.feedback import Feedback
from agentcli.base.http import RefusalError, remote_host
from agentcli.base.text import listed
from agentcli.models.profile import SMALL_BILLIONS, billions_of
from agentcli.models.setup import huggingface
from agentcli.models.setup.api import InstalledModel, ModelInfo, Ollama, Progress
from agentcli.models.setup.gpu import gpu_bytes

RECOMMENDED = "qwen3:4b-instruct"
FALLBACK = "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct"
MAX_LISTED = 5
# The weights may take this much. The window needs room too, and so do other programs.
_SHARE_OF_RAM, _SHARE_OF_GPU = 0.6, 0.85
_NEEDS_NEWER = re.compile(r"manifest: 412\b|newer version of Ollama")
_NO_SUCH_MODEL = re.compile(r"does not exist|not found|invalid|\b40[014]\b")


class RegistryUnreachableError(ServiceError):
    """Ollama could not reach the registry that it pulls from."""


class Model(Struct, frozen=True):
    """A model that is installed in Ollama."""

    name: str  # as the user knows it
    tag: str  # as Ollama knows it
    info: ModelInfo

    @property
    def is_cloud(self) -> bool:
        return bool(self.info.remote_host) or is_cloud_name(self.tag)

    @property
    def listed_name(self) -> str:
        """Its name in the server's lists, in lower case."""
        name = self.tag.lower().removeprefix("registry.ollama.ai/").removeprefix("library/")
        return name if ":" in name.rpartition("/")[2] else f"{name}:latest"

    @property
    def architecture(self) -> str:
        return str(self._fact("general.architecture") or "")

    @property
    def billions(self) -> float:
        return billions_of(self.name, self._fact("general.parameter_count"))

    @property
    def trained_window(self) -> int:
        """The most tokens that it was trained for, or 0 if that is unknown."""
        tokens = self._fact(f"{self.architecture}.context_length")
        return max(tokens, 0) if isinstance(tokens, int) else 0

    @property
    def adds_start_token(self) -> bool:
        """Whether its tokenizer puts a token before every prompt. Ollama makes LFM2's do so."""
        is_declared = self._fact("tokenizer.ggml.add_bos_token") is True
        return is_declared or self._fact("tokenizer.ggml.pre") == "lfm2"

    def can(self, capability: str) -> bool:
        """Return whether the model has a capability, such as "tools" or "thinking"."""
        return capability in (self.info.capabilities or ["completion"])

    def _fact(self, name: str) -> object:
        return (self.info.model_info or {}).get(name)


def is_cloud_name(name: str) -> bool:
    return name.lower().endswith((":cloud", "-cloud"))


def find_model(ollama: Ollama, name: str) -> Model | None:
    """Return the named model, or the best local one if `name` is "". Never download."""
    if not name:
        return _best_installed(ollama)
    tag = huggingface.tag_for(name) if name.startswith(huggingface.PREFIX) else name
    info = ollama.show(tag)
    return Model(name, tag, info) if info else None


def obtain_model(ollama: Ollama, name: str, feedback: Feedback) -> Model:
    """Return the model as `find_model` does, but download it first if it is missing."""
    if model := find_model(ollama, name):
        return model
    if name.startswith(huggingface.PREFIX):
        huggingface.import_model(ollama, name, feedback)
    elif name:
        others = listed([entry.name for entry in ollama.installed()], MAX_LISTED)
        have = f" You have {others}." if others else ""
        _pull(ollama, name, f"The model {name} is not installed.{have} Download it?", feedback)
    else:
        try:
            question = f"No chat model is installed. Download {RECOMMENDED} (about 2.5 GB)?"
            _pull(ollama, name := RECOMMENDED, question, feedback)
        except RegistryUnreachableError:
            feedback.notice(
                f"Ollama's registry is unreachable. {FALLBACK} can stand in, "
                f"but it is a weaker model than {RECOMMENDED}."
            )
            return obtain_model(ollama, FALLBACK, feedback)
    if model := find_model(ollama, name):
        return model
    raise ServiceError(f"Ollama fetched {name} but does not list it.", "Try again.")


def _pull(ollama: Ollama, name: str, question: str, feedback: Feedback) -> None:
    feedback.require_consent(question, "Or name an installed model with --model.")
    line = Progress()
    try:
        for line in ollama.stream("pull", {"model": name}, Progress):
            feedback.status(f"Downloading {name}", line.completed, line.total)
    except RefusalError as error:
        if error.status == 412 or _NEEDS_NEWER.search(error.reason):
            raise ServiceError(
                f"{name} needs a newer Ollama than {ollama.version()}.",
                "Update Ollama, or name another model with --model.",
            ) from error
        if _NO_SUCH_MODEL.search(error.reason):
            raise ServiceError(
                f"Ollama's registry has no model named {name}.", "See https://ollama.com/library."
            ) from error
        if error.reason.startswith("pull model manifest"):
            raise RegistryUnreachableError(
                f"Cannot download {name}: Ollama's registry is unreachable.",
                f"Check the network, or use --model {FALLBACK}.",
            ) from error
        raise
    if line.status != "success":
        raise ServiceError(f"The download of {name} broke off.", "Run again to resume it.")


def _best_installed(ollama: Ollama) -> Model | None:
    candidates = [
        (entry, model)
        for entry in ollama.installed()
        if not entry.remote_host and not is_cloud_name(entry.name)
        if (model := find_model(ollama, entry.name))
        if model.can("completion") and not (model.can("embedding") or model.is_cloud)
        if "embed" not in entry.name.lower() and "bert" not in entry.details.family
    ]
    if len(candidates) > 1:
        return _strongest(ollama, candidates)
    return candidates[0][1] if candidates else None


def room_for_weights() -> float:
    """Return the bytes that a model may take on this machine."""
    import psutil

    return max(psutil.virtual_memory().total * _SHARE_OF_RAM, gpu_bytes() * _SHARE_OF_GPU)


def _strongest(ollama: Ollama, candidates: list[tuple[InstalledModel, Model]]) -> Model:
    # Another machine's memory is unknown, and loading a second model may push out a team's.
    is_remote = bool(remote_host(ollama.url))
    loaded = ollama.loaded() or {}
    room_on_gpu = 0 if is_remote else gpu_bytes() * _SHARE_OF_GPU
    room = 0 if is_remote else room_for_weights()

    def rank(entry: InstalledModel, model: Model) -> tuple[float, ...]:
        is_loaded = model.listed_name in loaded
        if not (is_remote or is_loaded or entry.size <= room):
            return (False, -entry.size)
        return (
            True,
            is_remote and is_loaded,
            model.can("tools"),
            # This comes next because an editor may keep a tiny model loaded for completions.
            model.billions >= SMALL_BILLIONS or entry.name == RECOMMENDED,
            is_loaded,
            entry.size <= room_on_gpu,
            model.billions,
            entry.size,
        )

    return max(candidates, key=lambda pair: rank(*pair))[1]
