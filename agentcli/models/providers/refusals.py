"""Classifies a server's refusal by its wording, because servers share no error codes."""

from agentcli.base.errors import AgentError, ServiceError
from agentcli.base.http import RefusalError, retry_after
from agentcli.base.regex import lazy_regex
from agentcli.base.text import duration
from agentcli.models.providers.base import (
    BrokenCallError,
    BrokenReplyError,
    QueueFullError,
    WindowOverflowError,
)

MAX_WAIT_SECONDS = 60

_TEMPORARY_STATUSES = frozenset({408, 409, 429, 500, 502, 503, 504, 529})
_OVERFLOW = lazy_regex(r"context[ _](length|size|window|limit)|prompt is too long|max_model_len")
_BAD_CALL = lazy_regex(
    r"pars(e|ing)|tool call|syntax error|unexpected (end|EOF)|invalid character"
    r"|does not match the expected peg-"  # llama.cpp names its parser, such as peg-native
)
_TEMPORARY_FAULT = lazy_regex(
    r"unexpectedly stopped|while running the model|overloaded|rate.limit"
    r"|api_error|server_error"
)
# Ollama's queue is full; llama.cpp is loading, or its slots have filled the memory that they share.
_NO_ROOM = lazy_regex(r"server busy|Loading model|no slot available|Context size has been exceeded")
_PERMANENT_FAULT = lazy_regex(r"system memory|insufficient_quota")
_NO_TOOLS = lazy_regex(
    r"not support tools|support tool use|--jinja|--enable-auto-tool-choice|--tool-call-parser"
)


def rejects_tools(error: RefusalError) -> bool:
    """Return whether the server says that it does not support native tool calls."""
    return bool(_NO_TOOLS.search(error.reason))


def classify(error: RefusalError) -> AgentError:
    """Return the error that tells the loop what to do: shorten the prompt, retry or give up."""
    if _NO_ROOM.search(error.reason):
        return QueueFullError(error.message, "Try again later, or raise `timeout` to wait longer.")
    if _OVERFLOW.search(error.reason) or error.status == 413:
        return WindowOverflowError(error.message, "Set `context` to the model's real window.")
    if error.status in (200, 500) and _BAD_CALL.search(error.reason):
        return BrokenCallError(error.message, "Try again, or use another model.")
    if not _is_temporary(error):
        return error
    wait = retry_after(error.headers)
    if wait and wait > MAX_WAIT_SECONDS:
        return ServiceError(error.message, f"It asks you to wait {duration(min(wait, 1e9))}.")
    retryable = BrokenReplyError(error.message, error.hint)
    retryable.wait_seconds = wait
    return retryable


def _is_temporary(error: RefusalError) -> bool:
    if advice := error.headers.get("x-should-retry"):
        return bool(advice == "true")
    if _PERMANENT_FAULT.search(error.reason):
        return False
    return error.status in _TEMPORARY_STATUSES or bool(_TEMPORARY_FAULT.search(error.reason))
