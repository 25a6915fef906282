"""Names a stronger model that this machine could run."""

from agentcli.models.setup.models import room_for_weights

_GIGABYTE = 10**9
# Billions of parameters, and the size in Ollama's library.
_MODELS = {
    "qwen3-coder:30b": (30, 19 * _GIGABYTE),
    "gpt-oss:20b": (20, 14 * _GIGABYTE),
    "qwen3:14b": (14, 9.3 * _GIGABYTE),
    "qwen3:8b": (8, 5.2 * _GIGABYTE),
    "qwen3:4b-instruct": (4, 2.5 * _GIGABYTE),
}


def stronger_than(billions: float) -> str:
    """Return the largest that fits, or "" if that is hardly larger."""
    room = room_for_weights()
    fitting = (
        name for name, (count, size) in _MODELS.items() if size <= room and count > 1.2 * billions
    )
    return next(fitting, "")
