"""A command-line coding agent for people who run their own models.

Only the names in `__all__` are public. Every submodule is private and may change.
"""

from typing import TYPE_CHECKING

from agentcli.base.errors import AgentError, NotFoundError, ServiceError, UsageError
from agentcli.base.version import __version__

__all__ = [
    "AgentError",
    "Answer",
    "CodeReport",
    "Doc",
    "Example",
    "Finding",
    "Fix",
    "NotFoundError",
    "PackageVerdict",
    "PackageWarning",
    "Repair",
    "Run",
    "ServiceError",
    "Source",
    "Step",
    "UsageError",
    "__version__",
    "ask",
    "check_code",
    "check_package",
    "search_docs",
]

if TYPE_CHECKING:
    from agentcli.frontends.api.functions import ask, check_code, check_package, search_docs
    from agentcli.frontends.api.results import (
        Answer,
        CodeReport,
        Doc,
        Example,
        Finding,
        Fix,
        PackageVerdict,
        PackageWarning,
        Repair,
        Run,
        Source,
        Step,
    )
else:

    def __getattr__(name: str) -> object:
        """Import a public name at its first use, so that the command line starts quickly."""
        if name not in __all__:
            raise AttributeError(f"module 'agentcli' has no attribute {name!r}")
        from agentcli.frontends.api import functions, results

        return getattr(results if name[0].isupper() else functions, name)

    def __dir__() -> list[str]:
        return __all__
