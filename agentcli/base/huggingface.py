"""Resumable downloads from Hugging Face. Its own client restarts an interrupted file."""

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Struct

from agentcli.base.errors import ServiceError, UsageError
from agentcli.base.feedback import Feedback
from agentcli.base.http import CutOffError, Http, StallWatch, host_of

ByteCount = Annotated[int, msgspec.Meta(ge=-1, le=2**62)]
_PLAIN_FILE_NAME = re.compile(r"\w[\w.-]*", re.ASCII)
_SILENCE_SECONDS = 300
_LEAST_PROGRESS_BYTES = 100_000  # within _SILENCE_SECONDS
_RESUME = "Run again to resume the download."


class _LargeFile(Struct):
    oid: str


class _Entry(Struct):
    path: str
    size: ByteCount = 0
    lfs: _LargeFile | None = None


class Repository:
    """A model repository on Hugging Face, whose files are downloaded into `folder`."""

    def __init__(self, http: Http, name: str, folder: Path, feedback: Feedback) -> None:
        self._http = http
        self._name = name
        self._folder = folder
        self._feedback = feedback
        self._hub = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
        token = os.environ.get("HF_TOKEN", "").strip()
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    def download(self, *suffixes: str) -> dict[Path, str]:
        """Download the top-level files with these suffixes. Return each path with its digest."""
        return {
            self._folder / entry.path: self._download(entry)
            for entry in self._listing()
            if entry.path.endswith(suffixes) and _PLAIN_FILE_NAME.fullmatch(entry.path)
        }

    def download_one_of_each(self, *choices: Sequence[str]) -> None:
        """From each list of paths, download the first one that the repository has."""
        listed = {entry.path: entry for entry in self._listing("?recursive=true")}
        paths = [next((name for name in names if name in listed), names[-1]) for names in choices]
        if missing := [path for path in paths if path not in listed]:
            raise UsageError(f"{self._name} has no {missing[0]}.", "Choose another model.")
        for path in paths:
            (self._folder / path).parent.mkdir(parents=True, exist_ok=True)
            self._download(listed[path])

    def _listing(self, query: str = "") -> list[_Entry]:
        url = f"{self._hub}/api/models/{self._name}/tree/main{query}"
        response = self._http.fetch(url, headers=self._headers, follow_redirects=True, retries=2)
        self._check(response.status)
        try:
            return msgspec.json.decode(response.body, type=list[_Entry])
        except (ValueError, RecursionError) as error:
            raise ServiceError("Hugging Face sent no file list.", "Check the network.") from error

    def _download(self, entry: _Entry) -> str:
        path = self._folder / entry.path
        path.touch()
        if not entry.lfs or path.stat().st_size != entry.size:  # No hash, so no reuse.
            self._transfer(entry, path, path.stat().st_size if entry.lfs else 0)
        self._feedback.status(f"Checking {entry.path}")
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        if entry.lfs and digest != entry.lfs.oid:
            path.unlink()
            raise ServiceError(f"{entry.path} arrived damaged.", "Run again to fetch it anew.")
        return f"sha256:{digest}"

    def _transfer(self, entry: _Entry, path: Path, offset: int) -> None:
        url = f"{self._hub}/{self._name}/resolve/main/{entry.path}"
        headers = self._headers | ({"Range": f"bytes={offset}-"} if 0 < offset < entry.size else {})
        try:
            with self._http.stream(
                "GET", url, headers=headers, follow_redirects=True, read_seconds=_SILENCE_SECONDS
            ) as response:
                self._check(response.status_code)
                watch = StallWatch(host_of(url), _SILENCE_SECONDS)
                with path.open("ab" if response.status_code == 206 else "wb") as file:
                    for chunk in watch.over(response.iter_bytes()):
                        file.write(chunk)
                        watch.note(file.tell() // _LEAST_PROGRESS_BYTES)
                        if file.tell() > entry.size:
                            raise ServiceError(f"{entry.path} is larger than listed.", _RESUME)
                        self._feedback.status(f"Downloading {entry.path}", file.tell(), entry.size)
        except CutOffError as error:
            raise ServiceError(error.message, _RESUME) from error
        if path.stat().st_size < entry.size:  # A small file has no hash to show this.
            raise ServiceError(f"{entry.path} is smaller than listed.", _RESUME)

    def _check(self, status: int) -> None:
        if status >= 300:
            hint = "Check the name; a gated model needs HF_TOKEN." if status < 429 else _RESUME
            raise ServiceError(f"Hugging Face answered HTTP {status} for {self._name}.", hint)
