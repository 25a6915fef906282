"""Installing conda-forge's build of Ollama into our data folder."""

import shutil
from pathlib import Path

from agentcli.base.errors import ServiceError, UsageError
from agentcli.base.extras import how_to_add
from agentcli.base.feedback import Feedback
from agentcli.base.paths import cache_dir, data_dir
from agentcli.base.text import one_line, redact
from agentcli.base.threads import Task

_MANUAL_INSTALL_HINT = "Install Ollama from https://ollama.com/download"
_FINISHED = ".finished"


def own_binary() -> Path | None:
    """Return the Ollama program that we installed, or None if no install has finished."""
    prefix = data_dir() / "ollama"
    if not (prefix / _FINISHED).exists():
        return None
    places = (prefix / name for name in ("bin/ollama", "bin/ollama.exe", "Library/bin/ollama.exe"))
    return next(filter(Path.exists, places), None)


def install_ollama(feedback: Feedback) -> Path:
    """Ask for consent, install Ollama and return the path of its program."""
    try:
        import rattler  # noqa: F401
    except ImportError:
        hint = f"{_MANUAL_INSTALL_HINT}, or {how_to_add('setup')}."
        raise UsageError("Ollama is not installed.", hint) from None
    prefix = data_dir() / "ollama"
    feedback.require_consent(
        f"Ollama is not installed. Install conda-forge's build into {prefix}?",
        f"{_MANUAL_INSTALL_HINT}.",
    )
    feedback.status("Installing Ollama from conda-forge")
    shutil.rmtree(prefix, ignore_errors=True)  # An interrupted install; its downloads are cached.
    try:
        Task(lambda: _install(prefix)).result()
    except Exception as error:  # rattler's exceptions share no base class.
        cause = one_line(redact(str(error))).rstrip(".")
        raise ServiceError(
            f"Installing Ollama failed: {cause}.", f"{_MANUAL_INSTALL_HINT}."
        ) from error
    (prefix / _FINISHED).touch()
    if binary := own_binary():
        return binary
    raise ServiceError("conda-forge's package holds no Ollama program.", f"{_MANUAL_INSTALL_HINT}.")


def _install(prefix: Path) -> None:
    import asyncio

    from rattler import Gateway, VirtualPackage, install, solve

    cache = cache_dir() / "conda"
    machine = VirtualPackage.detect()
    has_cuda = any(package.into_generic().name.normalized == "__cuda" for package in machine)

    async def solve_and_install() -> None:
        records = await solve(
            ["conda-forge"],
            ["ollama" if has_cuda else "ollama * cpu*"],
            gateway=Gateway(cache_dir=cache / "index"),
            virtual_packages=machine,
        )
        await install(records, prefix, cache_dir=cache / "packages", show_progress=False)

    asyncio.run(solve_and_install())
