"""The checks behind `agent doctor`."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from agentcli.agent.tools.base import Context
from agentcli.base.config.load import DEFAULT, Config
from agentcli.base.errors import AgentError, UsageError
from agentcli.base.feedback import Feedback
from agentcli.base.http import Http, host_of
from agentcli.base.paths import cache_dir, data_dir
from agentcli.base.text import one_line
from agentcli.frontends.wiring.providers import ollama_url, open_provider
from agentcli.models.providers.base import Provider
from agentcli.models.providers.ollama import OllamaProvider
from agentcli.models.setup import server
from agentcli.models.setup.api import Ollama
from agentcli.models.setup.models import RECOMMENDED, find_model
from agentcli.project.environments.installed import Environments
from agentcli.project.sandbox.empty import require_confinement
from agentcli.project.sandbox.isolation import NotInstalledError
from agentcli.registries.checker import PackageChecker
from agentcli.registries.fetcher import Fetcher
from agentcli.registries.spec import Ecosystem, PackageSpec
from agentcli.sources.documents import models as embedding_models
from agentcli.sources.web.search import WebSearch

_FIRST_RUN = "`agent ask` offers to download it."


@dataclass(frozen=True)
class Check:
    """One line of the report of `agent doctor`."""

    name: str
    status: Literal["ok", "warning", "error"]
    message: str
    hint: str = ""


def checkup(config: Config, http: Http, context: Context, offline: bool) -> Iterator[Check]:
    """Yield the result of each check as soon as it is known."""
    origins = [origin for origin in dict.fromkeys(config.origins.values()) if origin != DEFAULT]
    yield Check("Settings", "ok", ", ".join(origins) or "the defaults")
    yield _storage()
    yield _python(context.project.environments)
    is_ollama = config.provider.type == "ollama"
    try:
        yield from (_ollama if is_ollama else _provider)(config, http, context)
    except AgentError as error:
        yield Check("Ollama" if is_ollama else "Model", "error", error.message, error.hint)
    yield _sandbox(context)
    if not offline:
        fetcher = Fetcher(http, revalidate=True, retries=0)
        packages = PackageChecker(config.settings.packages, fetcher, context.project)
        yield _registry(packages, PackageSpec(Ecosystem.PYPI, "pip"))
        yield _registry(packages, PackageSpec(Ecosystem.NPM, "semver"))
    yield _search(context, http, offline)
    yield from _documents(context)


def _storage() -> Check:
    try:
        for folder in (cache_dir(), data_dir()):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        message = f"cannot write to {folder}: {error.strerror}"
        return Check("Storage", "warning", message, "Set AGENTCLI_HOME to a writable folder.")
    return Check("Storage", "ok", f"{data_dir()} and {cache_dir()}")


def _ollama(config: Config, http: Http, context: Context) -> Iterator[Check]:
    url = ollama_url(config)
    ollama = server.client(http, config.provider, url)
    if ollama.is_running():
        stop_hint = "; `agent stop` ends it" if not url and server.own_server() else ""
        yield Check("Ollama", "ok", f"{ollama.version()} at {host_of(ollama.url)}{stop_hint}")
        yield from _model(ollama, config, context.feedback)
    elif url:
        raise server.not_answering(url)
    elif binary := server.find_binary(config.project_file.parent):
        yield Check("Ollama", "warning", f"{binary} is not running", "`agent ask` starts it.")
    else:
        yield Check("Ollama", "error", "not installed", _FIRST_RUN)


def _model(ollama: Ollama, config: Config, feedback: Feedback) -> Iterator[Check]:
    model = find_model(ollama, config.model)
    if model is None:
        yield Check("Model", "error", f"{config.model or RECOMMENDED} is missing", _FIRST_RUN)
    elif not model.can("completion"):
        yield Check("Model", "error", f"{model.name} cannot chat", "Choose a chat model.")
    else:
        provider = OllamaProvider(ollama, model, config.provider, feedback)
        calls = "native" if model.can("tools") and config.provider.native_tools else "prompted"
        place = ", in Ollama's cloud" if model.is_cloud else ""
        yield Check(
            "Model", "ok", f"{model.name}: {provider.window:,} tokens, {calls} tool calls{place}"
        )
        yield _rewinding(provider)


def _provider(config: Config, http: Http, context: Context) -> Iterator[Check]:
    provider = open_provider(config, http, context.feedback)
    message = f"{provider.model}: {provider.window:,} tokens, through {config.settings.provider}"
    if not (models := provider.models()):
        yield Check("Model", "warning", f"{message}, which lists no models", "Check base_url.")
    elif not any(name.startswith(provider.model) for name in models):
        hint = f"It has {one_line(', '.join(models))}"
        yield Check("Model", "warning", f"{message}, which does not list it", hint)
    else:
        yield Check("Model", "ok", message)
    yield _rewinding(provider)


def _rewinding(provider: Provider) -> Check:
    if provider.profile.can_prefill and not provider.profile.is_small:
        return Check("Repairs", "ok", "the model is capable, so it is told its errors")
    if provider.profile.can_prefill:
        return Check("Repairs", "ok", "an answer can be rewound to a wrong name")
    return Check("Repairs", "ok", "an answer cannot be rewound, so names are replaced in place")


def _sandbox(context: Context) -> Check:
    try:
        require_confinement(context.project.root)
        runtime = context.languages.of_ecosystem(Ecosystem.PYPI).runtime
        if runtime and (sandbox := runtime.empty_sandbox()):
            # These modules read files of the system's.
            code = runtime.code_of("```python\nimport mimetypes, ssl\nmimetypes.init()\n```")
            if (trial := runtime.run_script(sandbox, code, "")).status != "ran":
                message = f"Python does not work in it: {one_line(trial.output)}"
                return Check("Sandbox", "warning", message, "Name another with --python.")
        return Check("Sandbox", "ok", "it runs code, and keeps your files from it")
    except NotInstalledError:
        hint = "`agent ask --run` offers to download it."
        return Check("Sandbox", "warning", "bubblewrap is not installed", hint)
    except UsageError as error:
        return Check("Sandbox", "warning", error.message, error.hint)


def _python(environments: Environments) -> Check:
    if environments.python is None:
        return Check("Python", "warning", "no environment found", "Name one with --python.")
    return Check("Python", "ok", str(environments.python))


def _registry(packages: PackageChecker, spec: PackageSpec) -> Check:
    """Check a registry by asking it for a package that is known to exist."""
    name = spec.ecosystem.label
    try:
        found = packages.find(spec)
    except AgentError as error:
        return Check(name, "warning", error.message, error.hint)
    answers = f"{host_of(found.index.url) or found.index.url} answers"
    if found.package is None:  # A wrong path answers 404 too, and so makes every package missing.
        hint = "Check its address, unless it holds only private packages."
        return Check(name, "warning", f"{answers}, but has no {spec.name}", hint)
    return Check(name, "ok", answers)


def _search(context: Context, http: Http, offline: bool) -> Check:
    if offline or not context.settings.search.is_on:
        return Check("Web search", "ok", "off")
    try:
        WebSearch(context.settings.search, http, cached=False).search("python documentation")
    except AgentError as error:
        hint = error.hint or "AGENTCLI_WEB_SEARCH=off skips it."
        return Check("Web search", "warning", error.message, hint)
    return Check("Web search", "ok", context.settings.search.backend)


def _documents(context: Context) -> Iterator[Check]:
    if not context.documents:
        return
    if (model := context.settings.documents.model) == embedding_models.OFF:
        yield Check("Documents", "ok", "searched by keyword")
        return
    try:
        yield Check("Documents", "ok", f"searched with {embedding_models.load(model).name}")
    except AgentError as error:
        yield Check("Documents", "warning", error.message, error.hint)
