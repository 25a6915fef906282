"""Failures that reach the user as a short message, and the exit codes that scripts rely on."""

from enum import IntEnum


class Exit(IntEnum):
    """The exit codes of the program."""

    OK = 0
    FINDING = 1
    USAGE = 2
    UNKNOWN = 3
    INTERRUPTED = 130


class AgentError(Exception):
    """An error that is shown to the user. `message` names the cause and `hint` names the fix."""

    exit_code = Exit.UNKNOWN

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(f"{message} {hint}".strip())
        self.message = message
        self.hint = hint


class UsageError(AgentError):
    """Bad usage, settings or input."""

    exit_code = Exit.USAGE


class ServiceError(AgentError):
    """A model, registry or site could not be reached, or failed."""


class DeclinedError(ServiceError):
    """The user did not agree to a download or a run, or could not be asked."""


class NotFoundError(AgentError):
    """The thing that the user asked about is known not to exist."""

    exit_code = Exit.FINDING
