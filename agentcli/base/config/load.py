"""Merges the settings in order: defaults, the user's file, the project's, environment, flags."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from msgspec import structs

from agentcli.base.config.file import Key, Values, check_value, read_settings, to_settings
from agentcli.base.config.project import restrict_project_values
from agentcli.base.config.schema import BUILT_IN_PROVIDERS, ProviderSettings, Settings
from agentcli.base.errors import UsageError
from agentcli.base.paths import PROJECT_SETTINGS, config_dir, expanded, project_root

DEFAULT = "default"
_OFF_WORDS = {"off", "0", "false", "no"}
_FLAG_KEYS = {
    "model": ("model",),
    "provider": ("provider",),
    "max_steps": ("agent", "max_steps"),
    "effort": ("agent", "effort"),
    "mode": ("agent", "mode"),
    "db": ("database", "path"),
    "trial": ("run", "trial"),
    "save": ("sessions", "save"),
}


@dataclass(frozen=True)
class Config:
    """The merged settings, and where each value came from."""

    settings: Settings
    origins: dict[Key, str]  # ordered from the lowest priority to the highest
    user_file: Path
    project_file: Path

    @property
    def provider(self) -> ProviderSettings:
        return self.settings.providers[self.settings.provider]

    @property
    def model(self) -> str:
        return self.settings.model if self._model_key == ("model",) else self.provider.model

    @property
    def model_origin(self) -> str:
        return self.origins.get(self._model_key, DEFAULT)

    def with_agent(self, **values: Any) -> "Config":
        """Return it with other values under `[agent]`."""
        agent = structs.replace(self.settings.agent, **values)
        return replace(self, settings=structs.replace(self.settings, agent=agent))

    def is_set(self, name: str) -> bool:
        """Return whether the user gave a value to this setting of the current provider."""
        return self.origins.get(("providers", self.settings.provider, name), DEFAULT) != DEFAULT

    @property
    def _model_key(self) -> Key:
        """The key that decides the model: top-level or the provider's, whichever has priority."""
        own_key = ("providers", self.settings.provider, "model")
        keys = (own_key,) if self._is_model_for_another_provider() else (("model",), own_key)
        return next((key for key in reversed(self.origins) if key in keys), own_key)

    def _is_model_for_another_provider(self) -> bool:
        """Return whether the model in a settings file is meant for another provider.

        For example, `-p anthropic` must not ask Anthropic for the local model that a file names.
        """
        is_in_a_file = self.origins.get(("model",)) not in ("--model", "AGENTCLI_MODEL")
        is_switched = self.origins.get(("provider",)) in ("--provider", "AGENTCLI_PROVIDER")
        is_anthropic = self.provider.type == "anthropic" and not self.provider.base_url
        return is_in_a_file and is_switched and is_anthropic and "claude" not in self.settings.model


def example_settings() -> Path:
    """Return the commented example. A wheel has it in the package, and a checkout at its top."""
    places = (folder / "config.example.toml" for folder in Path(__file__).parents[2:4])
    return next(filter(Path.exists, places))


def user_settings_path(given: Path | None = None) -> Path:
    named = given or os.environ.get("AGENTCLI_CONFIG")
    return expanded(named) if named else config_dir() / "config.toml"


def load_config(folder: Path, path: Path | None = None, **flags: Any) -> Config:
    """Read the settings in force in `folder`. `path` replaces the user's own file."""
    values: Values = {}
    origins: dict[Key, str] = {}

    def apply(layer: Values, origin: str) -> None:
        for key in sorted(layer, key=len):  # Within one file, the more specific key is stronger.
            values[key] = layer[key]
            origins.pop(key, None)
            origins[key] = origin

    for name, provider in BUILT_IN_PROVIDERS.items():
        apply({("providers", name, key): value for key, value in provider.items()}, DEFAULT)
    user_file = user_settings_path(path)
    if path or os.environ.get("AGENTCLI_CONFIG") or user_file.exists():
        apply(read_settings(user_file), str(user_file))
    project_file = project_root(folder) / PROJECT_SETTINGS
    if project_file.is_file():
        requested = read_settings(project_file)
        permitted = restrict_project_values(requested, to_settings(values), project_file)
        apply(permitted, str(project_file))
    for origin, key, value in (*_from_environment(), *_from_flags(flags)):
        check_value(key, value, origin)
        apply({key: value}, origin)

    settings = to_settings(values)
    if settings.provider not in settings.providers:
        raise UsageError(
            f"{origins['provider',]}: there is no provider named {settings.provider!r}.",
            f"Choose from {', '.join(settings.providers)}, or add it under [providers].",
        )
    return Config(settings, origins, user_file, project_file)


def _from_environment() -> Iterator[tuple[str, Key, Any]]:
    for name in ("model", "provider"):
        if value := os.environ.get(variable := f"AGENTCLI_{name.upper()}", "").strip():
            yield variable, (name,), value
    for name in ("allowed_domains", "blocked_domains"):
        if value := os.environ.get(variable := f"AGENTCLI_{name.upper()}", "").strip():
            yield variable, ("search", name), value.replace(",", " ").split()
    if os.environ.get("AGENTCLI_WEB_SEARCH", "").strip().lower() in _OFF_WORDS:
        yield "AGENTCLI_WEB_SEARCH", ("search", "backend"), "off"


def _from_flags(flags: dict[str, Any]) -> Iterator[tuple[str, Key, Any]]:
    for name, value in flags.items():
        if value is not None:
            yield "--" + name.replace("_", "-"), _FLAG_KEYS[name], value
