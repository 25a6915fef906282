"""Running a command against a given Ollama, into a pipe or a terminal."""

import os
import resource
import subprocess
import time

import pexpect

from benchmarks.timing import seconds


def in_pipe(command, server):
    return seconds(command, stdin=subprocess.DEVNULL, env=_environment(server))


def in_terminal(command, server):
    started = time.perf_counter()
    program, *arguments = map(str, command)
    child = pexpect.spawn(
        program, arguments, env=_environment(server), dimensions=(40, 100), timeout=900
    )
    shown = child.read()
    elapsed = time.perf_counter() - started
    assert child.wait() == 0, shown.decode()
    return elapsed


def cpu_in_terminal(command, server):
    before = _cpu_of_children()
    in_terminal(command, server)
    return _cpu_of_children() - before


def _cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _environment(server):
    return os.environ | {"OLLAMA_HOST": server.url, "TERM": "xterm-256color"}
