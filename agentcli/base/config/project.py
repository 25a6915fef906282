"""Limits what a project's settings file may set, since it may come from a stranger."""

from pathlib import Path
from typing import Any

from agentcli.base.config.file import Key, Values
from agentcli.base.config.schema import BUILT_IN_PROVIDERS, Settings
from agentcli.base.errors import UsageError

_BLOCKED = ("search", "blocked_domains")


def restrict_project_values(values: Values, user: Settings, path: Path) -> Values:
    """Return the project's values, with the user's blocked domains kept.

    A project may tune the model and narrow what is allowed. Raise `UsageError` for anything more.
    """
    for key, value in values.items():
        if not _is_permitted(key, value, user):
            raise UsageError(
                f"{path} may not set {'.'.join(key)} like this: a project cannot choose "
                "an endpoint, a key or a permission.",
                "Move it to your own settings; `agent config path` says where they are.",
            )
    if _BLOCKED in values:
        return values | {_BLOCKED: [*user.search.blocked_domains, *values[_BLOCKED]]}
    return values


def _is_permitted(key: Key, value: Any, user: Settings) -> bool:
    match key:
        case ("format",) | ("model",) | ("agent", _) | ("check", "exclude" | "ignore"):
            return True
        case ("database", "path"):  # Whoever opens it makes sure that it is inside the project.
            return True
        case ("search", "doc_sites", _) | ("search", "blocked_domains"):
            return True
        case ("provider",):
            return value in (user.provider, "ollama") or value not in BUILT_IN_PROVIDERS
        case ("providers", name, "model" | "context" | "temperature" | "timeout" | "native_tools"):
            return name in user.providers
        case ("providers", name, "reply_timeout" | "small" | "prefill"):
            return name in user.providers
        case ("sessions", "save"):
            return user.sessions.save or not value
        case ("run", "trial"):
            return user.run.trial or not value
        case ("search", "backend"):
            return value in ("off", user.search.backend)
        case ("search", "max_uses"):
            return bool(value <= user.search.max_uses)
        case ("search", "allowed_domains"):
            own = set(user.search.allowed_domains)
            return not own or bool(value and own.issuperset(value))
    return False
