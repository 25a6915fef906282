"""Files from Hugging Face, through its own client and so with the user's token and cache."""

import hashlib
import os
import re
import shutil
import time
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Struct

from agentcli.base.errors import ServiceError, UsageError
from agentcli.base.extras import require_extra
from agentcli.base.feedback import Feedback
from agentcli.base.http import MAX_STREAM_SECONDS, Http
from agentcli.base.paths import cache_dir
from agentcli.base.text import MEGABYTE, one_line, redact
from agentcli.base.threads import Task

T = TypeVar("T")
ByteCount = Annotated[int, msgspec.Meta(ge=-1, le=2**62)]
REPOSITORY_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
SILENCE_SECONDS = 300
_PLAIN_PATH = re.compile(r"(?:\w[\w.-]*/)*\w[\w.-]*", re.ASCII)
_POLL_SECONDS = 0.2
_AGAIN = "Run again; the files that are complete are kept."


class NoSuchRepositoryError(ServiceError):
    """The repository does not exist, or the user may not read it."""


class _LargeFile(Struct):
    oid: str


class Entry(Struct):
    """One file of a repository."""

    path: str
    size: ByteCount = 0
    lfs: _LargeFile | None = None


class Download(Struct, frozen=True):
    path: Path
    digest: str  # as `sha256:HEX`


class Repository:
    """A model repository on Hugging Face."""

    def __init__(self, http: Http, name: str, feedback: Feedback) -> None:
        require_extra("setup", "Hugging Face's client", "huggingface_hub")
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        os.environ.setdefault("HF_HUB_VERBOSITY", "critical")  # Its failures reach the user by us.
        from huggingface_hub import constants

        self.name = name
        self._http = http
        self._feedback = feedback
        self._hub = (os.environ.get("HF_ENDPOINT") or constants.ENDPOINT).rstrip("/")
        self._is_offline = constants.is_offline_mode()
        is_chosen = os.environ.keys() & {"HF_HOME", "HF_HUB_CACHE"}
        is_relocated = os.environ.get("AGENTCLI_HOME") and not is_chosen
        self.cache = cache_dir() / "hub" if is_relocated else Path(constants.HF_HUB_CACHE)

    @cached_property
    def files(self) -> dict[str, Entry]:
        """The repository's files by path. With HF_HUB_OFFLINE, only those in the cache."""
        entries = self._cached_entries() if self._is_offline else self._listed_entries()
        return {entry.path: entry for entry in entries if _PLAIN_PATH.fullmatch(entry.path)}

    def facts(self) -> dict[str, Any]:
        """Return what the Hub knows about the model. It is optional, so a failure gives none."""
        try:
            return {} if self._is_offline else self._get("", dict[str, Any])
        except ServiceError:
            return {}

    def require_space(self, paths: list[str]) -> None:
        """Raise `UsageError` if the disk cannot hold those of the files that are not cached."""
        from huggingface_hub import try_to_load_from_cache

        missing = (
            path for path in paths if not try_to_load_from_cache(self.name, path, self.cache)
        )
        size = sum(self.files[path].size for path in missing)
        self.cache.mkdir(parents=True, exist_ok=True)
        if size > shutil.disk_usage(self.cache).free:
            cause = f"{self.name} needs {size // MEGABYTE:,} MB, which {self.cache} does not have."
            raise UsageError(cause, "Free some space, or set HF_HOME to another disk.")

    def download(self, path: str) -> Download:
        """Return a file from the cache, after fetching it if need be, and check its hash."""
        entry = self.files[path]
        file = self._fetch(entry)
        self._feedback.status(f"Checking {path}")
        with file.open("rb") as opened:
            digest = hashlib.file_digest(opened, "sha256").hexdigest()
        if file.stat().st_size != entry.size or (entry.lfs and digest != entry.lfs.oid):
            file.resolve().unlink()
            raise ServiceError(f"{path} arrived damaged.", "Run again to fetch it anew.")
        return Download(file, f"sha256:{digest}")

    def _listed_entries(self) -> list[Entry]:
        return self._get("/tree/main?recursive=true", list[Entry])

    def _cached_entries(self) -> list[Entry]:
        from huggingface_hub import scan_cache_dir

        cached = scan_cache_dir(self.cache).repos if self.cache.is_dir() else ()
        for repository in cached:
            if repository.repo_id == self.name and (main := repository.refs.get("main")):
                return [
                    Entry(
                        file.file_path.relative_to(main.snapshot_path).as_posix(), file.size_on_disk
                    )
                    for file in main.files
                ]
        cause = f"{self.name} is not in Hugging Face's cache."
        raise NoSuchRepositoryError(cause, "Unset HF_HUB_OFFLINE to download it.")

    def _get(self, page: str, shape: type[T]) -> T:
        """Fetch a page of the Hub's API. Its own client puts no limit on a page's size or time."""
        from huggingface_hub import get_token

        headers = {"Authorization": f"Bearer {token}"} if (token := get_token()) else {}
        url = f"{self._hub}/api/models/{self.name}{page}"
        response = self._http.fetch(url, headers=headers, follow_redirects=True, retries=2)
        if response.status >= 300:
            raise self._refusal(response.status)
        try:
            return msgspec.json.decode(response.body, type=shape)
        except (ValueError, RecursionError) as error:
            raise ServiceError("Hugging Face sent no file list.", "Check the network.") from error

    def _fetch(self, entry: Entry) -> Path:
        """Download on another thread, so that this one can show progress and keep the time."""
        from huggingface_hub import hf_hub_download

        progress = _Progress(entry)
        task = Task(
            lambda: hf_hub_download(
                self.name,
                entry.path,
                endpoint=self._hub,
                cache_dir=self.cache,
                tqdm_class=progress.as_bar(),
            )
        )
        try:
            while not task.wait(_POLL_SECONDS):
                self._feedback.status(f"Downloading {entry.path}", progress.done, entry.size)
                progress.require_life()
        finally:
            progress.is_abandoned = True
        try:
            return Path(task.result())
        except ServiceError:
            raise
        except Exception as error:  # They come from the client, its HTTP library or its Rust part.
            reply = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
            if reply is not None and reply.status_code >= 300:
                raise self._refusal(reply.status_code) from error
            cause = one_line(redact(str(error) or type(error).__name__)).rstrip(".")
            raise ServiceError(f"The download of {entry.path} failed: {cause}.", _AGAIN) from error

    def _refusal(self, status: int) -> ServiceError:
        cause = f"Hugging Face answered HTTP {status} for {self.name}."
        if status >= 429:
            return ServiceError(cause, _AGAIN)
        hint = "Check the name. For a gated model, accept its terms and run `hf auth login`."
        return NoSuchRepositoryError(cause, hint)


class _Progress:
    """Follows one download through the client's progress bar."""

    def __init__(self, entry: Entry) -> None:
        self.done = 0
        self.is_abandoned = False
        self._entry = entry
        self._started = self._changed = time.monotonic()

    def require_life(self) -> None:
        now = time.monotonic()
        if now - self._changed > SILENCE_SECONDS or now - self._started > MAX_STREAM_SECONDS:
            raise ServiceError(f"The download of {self._entry.path} has stalled.", _AGAIN)

    def as_bar(self) -> Any:
        from huggingface_hub.utils.tqdm import tqdm

        progress = self

        class Bar(tqdm):
            def __init__(self, **options: Any) -> None:
                super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]

            def update(self, count: int = 1) -> None:
                progress.advance(count)

            def update_transfer(self, _count: int) -> None:
                progress.advance(0)

            def set_transfer_postfix_str(self, *_: Any, **__: Any) -> None:
                pass

        return Bar

    def advance(self, count: int) -> None:
        self.done, self._changed = self.done + count, time.monotonic()
        if self.is_abandoned or self.done > self._entry.size:
            raise ServiceError(f"{self._entry.path} is larger than listed.", _AGAIN)
