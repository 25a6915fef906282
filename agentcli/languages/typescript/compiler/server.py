"""The compiler as a process that answers JSON-RPC. It runs none of the code that it reads."""

import subprocess
import threading
import time
import weakref
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from agentcli.base.errors import ServiceError
from agentcli.base.text import one_line

T = TypeVar("T")

MAX_SECONDS = 300  # for one request


class _Reply(msgspec.Struct):
    result: msgspec.Raw = msgspec.Raw(b"null")
    error: dict[str, Any] | None = None


class _Facts(msgspec.Struct, rename="camel"):
    case_sensitivity: int  # of file names: 0 or 1


class RefusedError(ServiceError):
    """The compiler could not answer one request, and is still running."""


class Server:
    """The process ends with this object. Threads may share it."""

    def __init__(self, program: Path) -> None:
        command = [str(program), "--api", "--async", "--cwd", str(program.parent)]
        hint = f"Delete {program.parent.parent}, and it is fetched again."
        try:
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
        except OSError as error:
            cause = f"TypeScript's compiler does not start: {error.strerror}."
            raise ServiceError(cause, hint) from error
        self.unused: list[int] = []  # snapshots whose memory may be freed
        self._lock = threading.Lock()
        self._asked_at: list[float] = []  # empty while no request waits
        weakref.finalize(self, _stop, self._process)
        threading.Thread(target=_watch, args=(self._process, self._asked_at), daemon=True).start()
        try:
            self.ignores_case = not self.call("initialize", _Facts).case_sensitivity
        except ServiceError as error:
            raise ServiceError("TypeScript's compiler is damaged.", hint) from error

    def call(self, method: str, shape: type[T], **parameters: Any) -> T:
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters or None}
        with self._lock:
            self._asked_at.append(time.monotonic())
            try:
                reply = self._exchange(msgspec.json.encode(request))
            except (OSError, ValueError, IndexError) as error:
                cause = f"TypeScript's compiler stopped, or took over {MAX_SECONDS} s."
                raise ServiceError(cause, "Check fewer files at once.") from error
            finally:
                self._asked_at.clear()
        if reply.error:
            cause = one_line(str(reply.error.get("message")), 120)
            raise RefusedError(f"TypeScript's compiler failed: {cause}.", "Leave the file out.")
        return msgspec.json.decode(reply.result, type=shape)

    def _exchange(self, body: bytes) -> _Reply:
        stdin, stdout = self._process.stdin, self._process.stdout
        assert stdin and stdout, "Both are pipes."
        stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        stdin.flush()
        length = int(stdout.readline().split()[1])
        stdout.readline()
        return msgspec.json.decode(stdout.read(length), type=_Reply)


def _watch(process: subprocess.Popen[bytes], asked_at: list[float]) -> None:
    while process.poll() is None:
        if any(time.monotonic() - start > MAX_SECONDS for start in asked_at):
            process.kill()
        time.sleep(1)


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.communicate()
