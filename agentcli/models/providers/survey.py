"""Asks an OpenAI-compatible server about its models, context window and tool support."""

from dataclasses import dataclass

from msgspec import Struct, field

from agentcli.base.errors import UsageError
from agentcli.models.providers.endpoint import Endpoint

# Ollama's default. It silently cuts a longer prompt, so a guess must not be higher.
UNKNOWN_WINDOW = 4096
_MODELS_IN_A_HINT = 8
_LM_STUDIO = "organization_owner"  # what it gives as every model's owner


class _Size(Struct):
    n_ctx: int = 0


class _Meta(Struct):
    n_params: int = 0


class ModelCard(Struct):
    """One entry in a server's list of models."""

    id: str
    owned_by: str | None = None
    max_model_len: int | None = None  # vLLM's
    context_length: int | None = None  # OpenRouter's
    context_window: int | None = None  # Groq's
    loaded_context_length: int | None = None  # LM Studio's, in its own list
    supported_parameters: list[str] | None = None  # OpenRouter's
    meta: _Meta | None = None  # llama.cpp's

    @property
    def window(self) -> int:
        sizes = (self.loaded_context_length, self.max_model_len, self.context_length)
        return next(filter(None, sizes), self.context_window or 0)


class _Listing(Struct):
    data: list[ModelCard]


class _Template(Struct):
    supports_tools: bool = True


class _Properties(Struct):
    """llama.cpp's /props page. The server silently drops tools that its template cannot use."""

    default_generation_settings: _Size = field(default_factory=_Size)
    chat_template_caps: _Template = field(default_factory=_Template)
    total_slots: int = 1


@dataclass(frozen=True)
class ServerInfo:
    """What a server reports about itself and the chosen model."""

    model: str
    models: list[str]
    software: str
    window: int  # 0 if it does not say
    takes_tools: bool
    parameters: int  # 0 if it does not say
    slots: int  # how many requests it works on at once, as far as it says

    def window_for(self, wanted: int) -> int:
        """Return the smaller of `wanted` and the server's window. A size of 0 means unknown."""
        return min((size for size in (wanted, self.window) if size > 0), default=UNKNOWN_WINDOW)


def survey(endpoint: Endpoint, model: str) -> ServerInfo:
    """Ask the server about itself and `model`. If `model` is "", use the server's only model."""
    cards = list_models(endpoint)
    names = [card.id for card in cards]
    if not model and len(cards) != 1:
        offer = f" It has {', '.join(names[:_MODELS_IN_A_HINT])}." if names else ""
        raise UsageError(
            f"No model is chosen for {endpoint.host}.",
            f"Name one with --model, or with `model` in the provider's settings.{offer}",
        )
    # llama.cpp answers to any name.
    card = next((card for card in cards if card.id == model or len(cards) == 1), ModelCard(model))
    properties, root = _Properties(), endpoint.url.removesuffix("/v1")
    if card.owned_by == "llamacpp":
        properties = endpoint.get(f"{root}/props", _Properties) or properties
    elif card.owned_by == _LM_STUDIO:
        own_list = endpoint.get(f"{root}/api/v0/models", _Listing) or _Listing([])
        card = next((own for own in own_list.data if own.id == card.id), card)
    return ServerInfo(
        model or card.id,
        names,
        card.owned_by or "",
        card.window or properties.default_generation_settings.n_ctx,
        properties.chat_template_caps.supports_tools
        and "tools" in (card.supported_parameters or ["tools"]),
        card.meta.n_params if card.meta else 0,
        properties.total_slots,
    )


def list_models(endpoint: Endpoint) -> list[ModelCard]:
    listing = endpoint.get(f"{endpoint.url}/models", _Listing)
    return listing.data if listing else []
