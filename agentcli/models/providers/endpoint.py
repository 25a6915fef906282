"""A service that takes JSON and streams server-sent events, as OpenAI's and Anthropic's do."""

import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import httpx
import msgspec
from httpx_sse import EventSource, SSEError

from agentcli.base.config.load import Config
from agentcli.base.errors import ServiceError, UsageError
from agentcli.base.http import (
    CutOffError,
    Http,
    RefusalError,
    StallWatch,
    host_of,
    is_web_address,
    read_body,
    remote_host,
)
from agentcli.base.keys import Key, read_key
from agentcli.base.text import MEGABYTE
from agentcli.models.providers.base import BrokenReplyError
from agentcli.models.setup.models import is_cloud_name

T = TypeVar("T")
MAX_STREAM_BYTES = 30 * MEGABYTE
_BODY_SECONDS = 30
_UNAVAILABLE_STATUSES = (401, 429, 502, 503, 504)


class Endpoint:
    """The HTTP client for one model service. It turns failures into errors with hints."""

    def __init__(
        self, http: Http, url: str, key: Key, headers: dict[str, str], timeout: float
    ) -> None:
        if not is_web_address(url):
            raise UsageError("base_url is not an address.", "Write it like http://localhost:8000.")
        self.url = url
        self.host = host_of(url)
        self._http = http
        self._key = key
        self._headers = headers
        self._timeout = timeout

    def place_of(self, model: str) -> str:
        """Return where a question to this model goes, or "" if it stays on this machine."""
        return remote_host(self.url) or ("Ollama's cloud" if is_cloud_name(model) else "")

    def get(self, url: str, shape: type[T], query: dict[str, Any] | None = None) -> T | None:
        """Fetch and decode an optional JSON page. Return None if it is missing or malformed.

        A server that lacks the page may still answer questions. A `query` is sent by POST.
        """
        method = "POST" if query else "GET"
        page = self._http.fetch(url, method=method, json=query, headers=self._headers, retries=2)
        if page.status in _UNAVAILABLE_STATUSES:
            raise self._refusal(page.status, page.headers, _error_reason(page.body))
        with suppress(ValueError, RecursionError):
            return msgspec.json.decode(page.body, type=shape) if page.status == 200 else None
        return None

    def events(self, path: str, body: dict[str, Any], shape: type[T]) -> Generator[T | None]:
        """Post `body` and yield each decoded event, or None for `[DONE]`.

        Closing the generator cancels the request.
        """
        url = f"{self.url}/{path}"
        try:
            with self._request("POST", url, json=body, read_seconds=self._timeout) as response:
                watch = StallWatch(self.host, self._timeout)
                for data in self._event_data(response, watch):
                    event = None if data == "[DONE]" else self._read(data, shape, response)
                    yield event
                    watch.note(event)
        except CutOffError as error:
            raise BrokenReplyError(error.message, error.hint) from error

    def _event_data(self, response: httpx.Response, watch: StallWatch) -> Iterator[str]:
        """Yield the data of each event, within limits of size and time.

        Without the limits, httpx_sse would read an endless line, or a server's pings, for ever.
        """

        def bounded() -> Iterator[bytes]:
            bytes_left = MAX_STREAM_BYTES
            for chunk in watch.over(response.iter_bytes()):
                if (bytes_left := bytes_left - len(chunk)) < 0:
                    raise BrokenReplyError(f"The reply of {self.host} has no end.", "Try again.")
                yield chunk

        headers = {"content-type": response.headers.get("content-type", "")}
        try:
            for event in EventSource(
                httpx.Response(200, headers=headers, content=bounded())
            ).iter_sse():
                if event.data and event.event != "ping":
                    yield event.data
        except SSEError:
            reason = _error_reason(_body(response))
            raise (
                self._refusal(response.status_code, response.headers, reason)
                if reason
                else self._not_a_reply()
            ) from None

    def _read(self, data: str, shape: type[T], response: httpx.Response) -> T:
        if '"error"' in data and (reason := _error_reason(data.encode())):
            raise self._refusal(response.status_code, response.headers, reason)
        try:
            return msgspec.json.decode(data, type=shape)
        except (ValueError, RecursionError) as error:
            raise self._not_a_reply() from error

    @contextmanager
    def _request(self, method: str, url: str, **options: Any) -> Iterator[httpx.Response]:
        with self._http.stream(method, url, headers=self._headers, **options) as response:
            if not response.is_success:
                raise self._refusal(
                    response.status_code, response.headers, _error_reason(_body(response))
                )
            yield response

    def _refusal(self, status: int, headers: Mapping[str, str], reason: str) -> RefusalError:
        hint = "Try again later; `agent doctor` checks the set-up."
        if status in (401, 403):
            hint = self._key.hint
        elif "insufficient_quota" in reason:
            hint = "Add credit to the account, or use another provider."
        elif status == 404 and "model" in reason:
            hint = "Name another model with --model, or with `model` in the provider's settings."
        elif 300 <= status < 400 or status in (404, 405):
            hint = "Check base_url."
        elif status in (400, 422):
            hint = "Check the provider's settings, or use another model."
        return RefusalError(self.host, status, headers, self._key.redact_from(reason), hint)

    def _not_a_reply(self) -> ServiceError:
        return ServiceError(
            f"{self.host} sent something that is not a model's reply.",
            "Check the provider's base_url and type.",
        )


def key_for(config: Config, is_official: bool) -> Key:
    """Read the API key of the chosen provider.

    A vendor's usual key variable is the default only at that vendor's official address.
    """
    settings = config.provider
    variable = settings.api_key_env or (f"{settings.type.upper()}_API_KEY" if is_official else "")
    is_needed = variable and (is_official or config.is_set("api_key_env"))
    return read_key(variable, f"The provider {config.settings.provider}" if is_needed else "")


def _body(response: httpx.Response) -> bytes:
    return read_body(response, MAX_STREAM_BYTES, time.monotonic() + _BODY_SECONDS)


def _error_reason(body: bytes) -> str:
    """Return the message in a JSON error of any common shape, or "" if there is none."""
    try:
        document = msgspec.json.decode(body, type=dict[str, Any] | tuple[dict[str, Any]])
    except (ValueError, RecursionError):
        return ""
    document = document if isinstance(document, dict) else document[0]  # Gemini sends a list.
    error = (
        document
        if "error" in (document.get("object"), document.get("type")) and "error" not in document
        else document.get("error")
    )
    if not isinstance(error, dict):
        return str(error or document.get("detail") or "")
    kinds = (error.get(name) for name in ("code", "type"))
    kind = next((value for value in kinds if value and isinstance(value, str)), "")
    return f"{str(error.get('message') or 'it failed').rstrip('.')}{kind and f' ({kind})'}"
